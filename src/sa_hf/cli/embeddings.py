"""Train word vectors on conversations, without their quotes, code and signatures."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from sa_hf.cli import options
from sa_hf.embeddings.options import EPOCHS, EmbeddingOptions
from sa_hf.errors import InputError
from sa_hf.readers import read_threads
from sa_hf.thread import Thread

logger = logging.getLogger(__name__)

_NUMBERS = {
    "size": "width of the vectors",
    "window": "words of context on each side",
    "min_count": "leave out rarer words",
    "max_vocabulary": "most words to keep",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="files, folders, or corpus names (their train splits)")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="word2vec's format: binary, or text if .txt or .vec"
    )
    parser.add_argument("--method", choices=EPOCHS, help="default: %(default)s")
    parser.add_argument(
        "--exclude", nargs="+", default=[], metavar="FILE", help="threads to keep out, known by their text"
    )
    for name, help in _NUMBERS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=options.positive, help=f"{help} (default: %(default)s)")
    parser.add_argument("--epochs", type=options.positive, help="default: 15 for glove, 5 for word2vec")
    parser.add_argument("--seed", type=int, help="default: %(default)s")
    parser.set_defaults(**EmbeddingOptions()._asdict())
    options.add_corpus(parser)
    options.add_reading(parser)


def run(arguments: argparse.Namespace) -> int:
    options.check_output_file(arguments.output, [*arguments.data, *arguments.exclude])

    from sa_hf.corpora import BUILDERS, load_corpus
    from sa_hf.corpora.labelled import named_threads
    from sa_hf.embeddings.training import train_embeddings

    def report(fault: InputError) -> None:
        logger.warning("skipped: %s", fault)

    def threads(name: str) -> Iterator[Thread]:
        if name in BUILDERS and (arguments.data_dir or not Path(name).exists()):
            return named_threads(load_corpus(name, arguments.config, arguments.data_dir)["train"])
        return read_threads(name, arguments.input_format, columns=arguments.columns, on_fault=report)

    streams = list(map(threads, arguments.data))  # A missing file is found before any is read.
    chosen = EmbeddingOptions(*(getattr(arguments, name) for name in EmbeddingOptions._fields))
    exclude = list(read_threads(arguments.exclude))
    train_embeddings((thread for stream in streams for thread in stream), arguments.output, chosen, exclude)
    logger.info("saved in %s", arguments.output)
    return 0
