"""Run the paper's experiments. The same command resumes a run that was stopped."""

import argparse
import logging
from pathlib import Path

from sa_hf.errors import InputError
from sa_hf.experiments import NAMES

logger = logging.getLogger(__name__)

_ORIGINALS = ("qc3", "bc3", "ta")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for results.json, tables and plots"
    )
    parser.add_argument("--data-dir", action="append", metavar="DIR", help="the corpora's files; may be repeated")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="everything, too small to mean anything")
    size.add_argument(
        "--grid", action="store_true", help="search the paper's hyperparameters: hundreds of times slower"
    )
    parser.add_argument(
        "--general-vectors",
        default="google-bert/bert-base-uncased",
        metavar="FILE",
        help="word2vec or GloVe vectors (default: the whole-word input embeddings of %(default)s)",
    )
    parser.add_argument(
        "--sentence-encoder",
        default="sentence-transformers/all-MiniLM-L6-v2",
        metavar="MODEL",
        help="stands in for skip-thought (default: %(default)s)",
    )
    for name in _ORIGINALS:
        parser.add_argument(
            f"--{name}", metavar="DIR", help=f"the paper's own {name.upper()} files, in place of its stand-in"
        )


def run(arguments: argparse.Namespace) -> int:
    if unknown := set(arguments.names) - set(NAMES):
        raise InputError(f"no experiment {min(unknown)!r}; choose from {', '.join(NAMES)}")
    if arguments.output.is_file():
        raise InputError(f"{arguments.output} is a file; -o takes a folder")

    from sa_hf.experiments.lab import Lab
    from sa_hf.experiments.run import reproduce

    originals = {name: getattr(arguments, name) for name in _ORIGINALS if getattr(arguments, name)}
    stand_ins = arguments.general_vectors, arguments.sentence_encoder
    reproduce(
        arguments.names or list(NAMES),
        Lab(arguments.output, arguments.data_dir, *stand_ins, originals, arguments.quick, arguments.grid),
    )
    logger.info("the tables are in %s", arguments.output / "results.md")
    return 0
