"""A whole training run: check the data, train, score, and save with a card."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from sa_hf.corpora.builder import Provenance
from sa_hf.corpora.checks import check_disjoint, conform_labels, drop_unlabelled_copies, hold_out, infer_labels
from sa_hf.corpora.labelled import LabelledData, has_labels, provenance
from sa_hf.errors import InputError
from sa_hf.evaluation.report import evaluate_tagger
from sa_hf.hub.cards import model_card
from sa_hf.loading import BUNDLED
from sa_hf.tagging import Tagger
from sa_hf.thread import Thread
from sa_hf.training.distillation import teacher_scores
from sa_hf.training.saving import save_checkpoint
from sa_hf.training.settings import STATE_FOLDER, UNLABELLED_SOURCE, Settings
from sa_hf.training.trainer import Trainer

logger = logging.getLogger(__name__)

MAX_LABELS = 100


class CardFacts(NamedTuple):
    data_name: str
    own_data: Provenance
    command: str


def run_training(
    data: LabelledData,
    output: Path,
    settings: Settings,
    facts: CardFacts,
    labels: list[str] | None = None,
    teacher_name: str | None = None,
) -> bool:
    """Returns whether this is the process that saved the checkpoint."""
    teacher = Tagger.load(teacher_name) if teacher_name else None
    labels = teacher.labels if teacher else labels or data.declared_labels or infer_labels(data.splits["train"])
    check_and_split(data, labels, settings.seed, has_teacher=teacher is not None)
    train, validation = data.threads("train"), data.threads("validation")
    if any(thread["source"] == UNLABELLED_SOURCE for thread in train):
        settings = replace(settings, target=UNLABELLED_SOURCE)

    state_folder = output / STATE_FOLDER
    train_scores = teacher_scores(teacher, train, state_folder) if teacher else None
    if teacher and not any(map(has_labels, validation)):
        _label_as(validation, teacher_scores(teacher, validation, state_folder), labels)
    trainer = Trainer(train, validation, labels, settings, state_folder, train_scores)
    trainer.run()

    def write_card(folder: Path) -> None:
        tagger = Tagger.load(folder)
        scored = {split: data.threads(split) for split in ("validation", "test")}
        results = {split: evaluate_tagger(tagger, each) for split, each in scored.items() if any(map(has_labels, each))}
        name = next((name for name, path in BUNDLED.items() if Path(path) == output.resolve()), shareable(output))
        models = {
            "vectors": settings.vectors,
            "encoder": settings.encoder,
            "start": settings.start,
            "teacher": teacher_name,
        }
        origins = {role: shareable(model) for role, model in models.items() if model}
        sources = provenance(train, facts.own_data)
        card = model_card(name, tagger.model.config, facts.data_name, sources, results, facts.command, origins)
        (folder / "README.md").write_text(card, "utf-8")

    trainer.accelerator.wait_for_everyone()
    if trainer.accelerator.is_main_process:
        save_checkpoint(trainer.tagger, trainer.tokenizer, output, settings.quantise, write_card)
        shutil.rmtree(state_folder, ignore_errors=True)
    return trainer.accelerator.is_main_process


def check_and_split(data: LabelledData, labels: list[str], seed: int, has_teacher: bool) -> None:
    splits = data.splits
    if len(labels) > MAX_LABELS:
        raise InputError(f"there are {len(labels):,} labels, and the limit is {MAX_LABELS}: the CRF weighs every pair")
    advice = "They are the teacher's" if has_teacher else "If it is no mistake, list all your labels with --labels"
    for threads in splits.values():
        conform_labels(threads, labels, advice)
    if dropped := drop_unlabelled_copies(splits):
        logger.info("left out %d unlabelled threads that repeat validation or test text", dropped)
    check_disjoint(splits)
    if not splits["validation"]:
        splits["train"], splits["validation"] = hold_out(splits["train"], seed, needs_labels=not has_teacher)
        drop_unlabelled_copies(splits)
    if len(labels) < 2:
        raise InputError(f"training needs sentences with at least two different labels, and found {len(labels)}")
    logger.info("threads: %s", ", ".join(f"{len(threads):,} {split}" for split, threads in splits.items() if threads))


def _label_as(threads: list[Thread], scores: Tensor, labels: list[str]) -> None:
    best: Iterator[int] = iter(scores.argmax(1).tolist())
    for comment in (comment for thread in threads for comment in thread["comments"]):
        comment["acts"] = [labels[next(best)] for _ in comment["sentences"]]


def shareable(path: str | Path) -> str:
    """A card is published, and an absolute path tells of its owner's machine."""
    return Path(path).name if Path(path).is_absolute() else str(path)
