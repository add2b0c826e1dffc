"""Write a checkpoint's sentence encoder and act head as ONNX. The CRF is left out."""

import argparse
from pathlib import Path

from sa_hf.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="as in tagger.onnx")
    options.add_model(parser, with_device=False)


def run(arguments: argparse.Namespace) -> int:
    options.check_output_file(arguments.output, [])

    from sa_hf.export import export_onnx
    from sa_hf.loading import load_checkpoint

    export_onnx(*load_checkpoint(arguments.model, revision=arguments.revision), arguments.output)
    return 0
