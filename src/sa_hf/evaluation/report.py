"""Evaluating a tagger, and the table that `sa-hf evaluate` prints."""

from collections import defaultdict
from typing import Any, NamedTuple

from sa_hf.errors import InputError
from sa_hf.evaluation.scores import calibration_error, score
from sa_hf.evaluation.significance import ROUNDS, randomisation_test
from sa_hf.tagging import Tagger
from sa_hf.thread import Thread


class _Answer(NamedTuple):
    source: str | None
    truth: int
    label: int
    score: float


def evaluate_tagger(tagger: Tagger, threads: list[Thread], rival: Tagger | None = None) -> dict[str, Any]:
    """The figures on the labelled sentences, the same under `per_source`, and a `rival`'s under `against`."""
    labels = tagger.labels
    if rival and set(rival.labels) != set(labels):
        raise InputError(f"the two models have different labels: {', '.join(labels)} and {', '.join(rival.labels)}")
    answers = _answers(tagger, threads, labels)
    if not answers:
        raise InputError("there are no labelled sentences to score")

    def compute(chosen: list[_Answer]) -> dict[str, Any]:
        _, truth, predicted, scores = zip(*chosen, strict=True)
        return score(truth, predicted, labels) | {"calibration_error": calibration_error(truth, predicted, scores)}

    by_source = defaultdict(list)
    for answer in answers:
        by_source[answer.source].append(answer)
    figures = compute(answers)
    figures["per_source"] = {source: compute(its) for source, its in by_source.items() if source}
    if rival:
        theirs = _answers(rival, threads, labels)
        first, second = ([answer.label for answer in each] for each in (answers, theirs))
        figures["against"] = compute(theirs) | {
            "p": randomisation_test([each.truth for each in answers], first, second, labels)
        }
    return figures


def _answers(tagger: Tagger, threads: list[Thread], labels: list[str]) -> list[_Answer]:
    index, answers = {label: position for position, label in enumerate(labels)}, []
    for thread, rows in zip(threads, tagger.stream(threads), strict=True):
        acts = (act for comment in thread["comments"] for act in comment["acts"])
        for act, row in zip(acts, rows, strict=True):
            if act and row["label"] and row["score"]:
                answers.append(_Answer(thread.get("source"), index[act], index[row["label"]], row["score"]))
    return answers


def format_report(figures: dict[str, Any]) -> str:
    labels, against = figures["labels"], figures.get("against")
    groups = [("All", figures), *sorted(figures["per_source"].items())]
    tables: list[list[list[Any]]] = [
        [["", "Accuracy", "Macro-F1", "Sentences", "Calibration error"]]
        + [
            [name, each["accuracy"], each["macro_f1"], each["sentences"], f"{each['calibration_error']:.3f}"]
            for name, each in groups
        ],
        [["", "Precision", "Recall", "F1", "Sentences"]]
        + [[label, *each.values()] for label, each in figures["per_class"].items()],
        [["True \\ predicted", *labels]]
        + [[label, *row] for label, row in zip(labels, figures["confusion"], strict=True)],
    ]
    if against:
        tables.append(
            [["", "This model", "The other", f"p ({ROUNDS:,} rounds)"]]
            + [
                [name, figures[key], against[key], f"{against['p'][key]:.4f}"]
                for name, key in (("Accuracy", "accuracy"), ("Macro-F1", "macro_f1"))
            ]
        )
    return "\n\n".join(map(_aligned, tables))


def _aligned(table: list[list[Any]]) -> str:
    cells = [[f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells)
