"""Score a tagger on labelled threads."""

import argparse
import json

from sa_hf.cli import options
from sa_hf.errors import InputError
from sa_hf.output.safety import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_labelled_data(parser)
    parser.add_argument("--split", default="test", help="of a corpus, Hub dataset or folder (default: test)")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--against", metavar="MODEL", help="a second model, and whether the two differ by chance")
    options.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    data = options.labelled_data(arguments)
    for name in arguments.data:
        data.add(name, arguments.split, trust_file_name=False)
    if not data.threads(arguments.split):
        raise InputError(
            f"no threads in the split {arguments.split!r}; the splits are: {', '.join(data.splits) or 'none'}"
        )

    from sa_hf.corpora.checks import conform_labels
    from sa_hf.evaluation.report import evaluate_tagger, format_report

    tagger = options.load_model(arguments)
    conform_labels(data.splits[arguments.split], tagger.labels, "A model can be scored only on its own labels")
    rival = tagger.load(arguments.against, arguments.device) if arguments.against else None
    figures = evaluate_tagger(tagger, data.threads(arguments.split), rival)
    print(json.dumps(figures, indent=2) if arguments.format == "json" else visible(format_report(figures)))
    return 0
