"""Train a tagger to copy a better, slower one on any archive. Labels that the data already has are kept."""

import argparse

from sa_hf.cli import training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--teacher", default="accurate", help="accurate (the default), a folder or a Hub id")
    training.add_arguments(parser, without={"start", "target"})
    parser.set_defaults(tune_vectors=True, batch_size=128, reversal=0.0, balance=0.0)


def run(arguments: argparse.Namespace) -> int:
    return training.run(arguments, teacher=arguments.teacher)
