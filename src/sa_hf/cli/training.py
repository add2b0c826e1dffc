"""What `train` and `distil` share."""

import argparse
import logging
import re
import shlex
from collections.abc import Container, Sequence
from dataclasses import fields
from pathlib import Path

from sa_hf.cli import options
from sa_hf.errors import InputError
from sa_hf.training.settings import STATE_FOLDER, UNLABELLED_SOURCE, Settings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser, without: Container[str] = ()) -> None:
    options.add_labelled_data(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the checkpoint's folder")
    parser.add_argument("--overwrite", action="store_true", help="replace a checkpoint that is already there")
    parser.add_argument(
        "--validation", nargs="+", default=[], metavar="FILE", help="default: DATA's own, else a tenth of it"
    )
    parser.add_argument("--terms", default="not stated", help="for the card: the terms of your own data")
    parser.add_argument("--labelled-by", choices=("people", "model"), help="for the card: who labelled your own data")
    parser.add_argument("--push-to-hub", metavar="REPO", help="upload the result, as in user/name")
    options.add_public(parser)
    group = parser.add_argument_group("model and training")
    for setting in (setting for setting in fields(Settings) if setting.name not in without):
        details, default = setting.metadata, setting.default
        flag = details.get("flag", f"--{setting.name.replace('_', '-')}")
        help = details["help"] + ("" if default is None else " (default: %(default)s)")
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, default=default, help=help)
        else:
            kind = details.get("kind", str) if default is None else type(default)
            group.add_argument(
                flag, dest=setting.name, type=kind, default=default, choices=details.get("choices"), help=help
            )


def run(
    arguments: argparse.Namespace,
    labels: list[str] | None = None,
    unlabelled: Sequence[str] = (),
    teacher: str | None = None,
) -> int:
    settings = Settings(
        **{each.name: getattr(arguments, each.name) for each in fields(Settings) if each.name in arguments}
    )
    output: Path = arguments.output
    is_taken = any((output / name).exists() for name in ("config.json", "model.safetensors", "README.md"))
    if is_taken and not arguments.overwrite and not (output / STATE_FOLDER).exists():
        raise InputError(
            f"{output} already holds a checkpoint or a README.md; choose another folder, or add --overwrite"
        )
    if output.is_file():
        raise InputError(f"{output} is a file; -o takes a folder")
    if unlabelled and (settings.target or not settings.reversal):
        raise InputError(
            "--unlabelled is the target of gradient reversal, so it can't go with --target or --reversal 0"
        )

    from sa_hf.corpora.builder import Provenance
    from sa_hf.hub.push import check_can_push, push_checkpoint
    from sa_hf.training.run import CardFacts, run_training, shareable

    if arguments.push_to_hub:
        check_can_push(arguments.push_to_hub)
    data = options.labelled_data(arguments)
    for name in arguments.data:
        data.add(name, "train", trust_file_name=len(arguments.data) > 1)
    for name in arguments.validation:
        data.add(name, "validation", trust_file_name=False)
    for name in unlabelled:
        data.add_unlabelled(name, UNLABELLED_SOURCE)

    data_name = ", ".join(map(shareable, arguments.data))
    labelled_by = {"people": "people", "model": "a model"}.get(
        arguments.labelled_by, "a model" if teacher else "not stated"
    )
    words = ["".join(map(shareable, filter(None, re.split(r"^(--[\w-]+=)", word)))) for word in arguments.argv]
    facts = CardFacts(data_name, Provenance(data_name, arguments.terms, labelled_by), shlex.join(["sa-hf", *words]))
    if run_training(data, output, settings, facts, labels, teacher):
        logger.info("saved in %s", output)
        if arguments.push_to_hub:
            logger.info("pushed to %s", push_checkpoint(str(output), arguments.push_to_hub, arguments.public))
    return 0
