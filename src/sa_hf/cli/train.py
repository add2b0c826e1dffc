"""Train a tagger on labelled threads. The same command resumes a run that was stopped."""

import argparse

from sa_hf.cli import options, training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    training.add_arguments(parser)
    parser.add_argument("--labels", type=options.comma_list, help="the tagset (default: the labels that occur)")
    parser.add_argument(
        "--unlabelled", nargs="+", default=[], metavar="ARCHIVE", help="a community to adapt to, by gradient reversal"
    )


def run(arguments: argparse.Namespace) -> int:
    return training.run(arguments, labels=arguments.labels, unlabelled=arguments.unlabelled)
