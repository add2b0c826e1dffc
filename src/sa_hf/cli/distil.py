"""Train a tagger to copy a better, slower one on any archive. Labels that the data already has are kept."""

import argparse

from sa_hf.cli import training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--teacher", default="accurate", help="accurate (the default), a folder or a Hub id")
    training.add_arguments(parser, without={"start", "target"})
    # So much text needs less noise.
    parser.set_defaults(batch_size=128, dropout=0.15, word_dropout=0.05, tune_vectors=True, vector_rate=0.2)
    parser.set_defaults(reversal=0.0, balance=0.0)  # The teacher's scores bring their own.


def run(arguments: argparse.Namespace) -> int:
    return training.run(arguments, teacher=arguments.teacher)
