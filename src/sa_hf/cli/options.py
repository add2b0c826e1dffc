"""Options that several commands take."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sa_hf.errors import InputError
from sa_hf.readers import FORMATS

if TYPE_CHECKING:
    from sa_hf.corpora.labelled import LabelledData
    from sa_hf.tagging import Tagger


def comma_list(text: str) -> list[str]:
    if not (items := list(dict.fromkeys(item.strip() for item in text.split(",") if item.strip()))):
        raise argparse.ArgumentTypeError("expected names separated by commas")
    return items


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def check_output_file(output: Path, inputs: list[str]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; -o takes a file")
    if output.is_file() and any(Path(name).exists() and output.samefile(name) for name in inputs):
        raise InputError(f"{output} is also an input, and would be overwritten")


def _column_mapping(text: str) -> dict[str, str]:
    if not all("=" in pair for pair in comma_list(text)):
        raise argparse.ArgumentTypeError("expected FIELD=COLUMN pairs, as in text=Body,author=From")
    return {field.strip(): column for field, _, column in (pair.partition("=") for pair in comma_list(text))}


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input-format",
        choices=FORMATS,
        metavar="FORMAT",
        help=f"one of {', '.join(FORMATS)} (default: recognised)",
    )
    parser.add_argument(
        "--columns",
        type=_column_mapping,
        metavar="MAP",
        help="a table's columns, as in text=Body,thread=Case",
    )


def add_model(parser: argparse.ArgumentParser, with_device: bool = True) -> None:
    parser.add_argument("--model", default="fast", help="fast (the default), accurate, a folder or a Hub id")
    parser.add_argument("--revision", help="the model's branch, tag or commit on the Hub")
    if with_device:
        parser.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def load_model(arguments: argparse.Namespace) -> "Tagger":
    from sa_hf.tagging import Tagger

    return Tagger.load(arguments.model, arguments.device, revision=arguments.revision)


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", help="the corpus's or Hub dataset's config")
    parser.add_argument(
        "--data-dir",
        action="append",
        metavar="DIR",
        help="the corpus's files; may be repeated (default: download)",
    )


def add_labelled_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="files, a folder, a corpus name or a Hub dataset")
    parser.add_argument("--data-revision", metavar="REVISION", help="the Hub dataset's branch, tag or commit")
    add_corpus(parser)
    add_reading(parser)


def labelled_data(arguments: argparse.Namespace) -> "LabelledData":
    from sa_hf.corpora.labelled import LabelledData

    reading = {"input_format": arguments.input_format, "columns": arguments.columns}
    return LabelledData(arguments.config, arguments.data_dir, arguments.data_revision, **reading)


def add_public(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--public", action="store_true", help="make a new Hub repository public (default: private)")
