"""Tag the threads in files, folders or archives."""

import argparse
import gc
import logging
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from sa_hf.cli import options
from sa_hf.errors import InputError
from sa_hf.output import WRITERS, destination
from sa_hf.output.filters import filter_rows, resolve_labels
from sa_hf.readers import read_threads
from sa_hf.rows import Row

logger = logging.getLogger(__name__)


def _probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="write here and not to standard output")
    parser.add_argument("--format", choices=WRITERS, help="default: OUT's extension, else text")
    parser.add_argument("--only", type=options.comma_list, metavar="ACTS", help="keep these, as in Question,Suggestion")
    parser.add_argument("--min-score", type=_probability, metavar="P", help="keep sentences scored at least this")
    parser.add_argument("--unanswered", action="store_true", help="keep questions after which nobody else wrote")
    parser.add_argument("--ray", metavar="ADDRESS", help="tag on this Ray cluster; local starts one")
    options.add_model(parser)
    options.add_reading(parser)


def run(arguments: argparse.Namespace) -> int:
    output: Path | None = arguments.output
    if output:
        options.check_output_file(output, arguments.files)
    extension = output.suffix[1:].lower() if output else ""
    format_name = arguments.format or (extension if extension in WRITERS else "text")
    if format_name == "parquet" and not output and sys.stdout.isatty():
        raise InputError("Parquet is not text: name a file with -o")
    faults = 0

    def report(fault: InputError) -> None:
        nonlocal faults
        faults += 1
        logger.error("error: %s", fault)

    # Reading one thread first answers a bad file without waiting for torch.
    threads = read_threads(arguments.files, arguments.input_format, columns=arguments.columns, on_fault=report)
    first = next(threads, None)
    if first is not None or not faults:
        tagger = options.load_model(arguments)
        gc.freeze()  # Or each full collection would go through all of torch and transformers.
        only = resolve_labels(arguments.only, tagger.labels, arguments.unanswered)
        threads = chain([first] if first else [], threads)
        if arguments.ray:
            from sa_hf.cluster import tag_on_ray

            results = tag_on_ray(tagger, threads, arguments.ray, use_gpus=arguments.device != "cpu")
        else:
            results = tagger.stream(threads)
        results = _with_progress(results, hidden=not output and sys.stdout.isatty())
        with destination(output, format_name) as out:
            WRITERS[format_name](
                (filter_rows(rows, only, arguments.min_score, arguments.unanswered) for rows in results), out
            )
    if faults:
        logger.error("%d %s could not be read", faults, "item" if faults == 1 else "items")
    return 1 if faults else 0


def _with_progress(results: Iterator[list[Row]], hidden: bool) -> Iterator[list[Row]]:
    from tqdm import tqdm

    # A log file gets a line now and then, and a short run gets none.
    delay, interval = (1, 0.2) if sys.stderr.isatty() else (5, 10)
    with tqdm(unit=" rows", unit_scale=True, delay=delay, mininterval=interval, disable=hidden) as bar:
        for rows in results:
            bar.update(len(rows))
            yield rows
