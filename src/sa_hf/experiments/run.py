"""Running experiments, and turning their predictions into figures."""

import json
import logging
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sa_hf.atomic import staged
from sa_hf.errors import InputError
from sa_hf.evaluation.scores import score
from sa_hf.evaluation.significance import randomisation_test
from sa_hf.experiments.declarations import EXPERIMENTS, Cell
from sa_hf.experiments.lab import Lab
from sa_hf.experiments.report import write_report

logger = logging.getLogger(__name__)


def reproduce(names: list[str], lab: Lab) -> None:
    """Add each experiment to results.json as it ends, beside those that are already there."""
    file = lab.folder / "results.json"

    def read() -> dict[str, Any]:
        try:
            return json.loads(file.read_bytes()) if file.exists() else {}
        except ValueError as error:
            raise InputError(f"{file} is damaged ({error}). Delete it: the trials beside it will rebuild it") from error

    if lab.quick and any(not read().get(name, {"quick": True}).get("quick") for name in names):
        raise InputError(f"{file} holds full results, which --quick would replace; choose another folder")
    for name in names:
        with _quiet_training():
            result = _run(name, lab)
        with staged(file) as draft:
            draft.write_text(json.dumps(results := read() | {name: result}, indent=1))
        write_report(results, lab.folder)


@contextmanager
def _quiet_training() -> Iterator[None]:
    training = logging.getLogger("sa_hf.training")
    training.setLevel(logging.WARNING)
    try:
        yield
    finally:
        training.setLevel(logging.NOTSET)


def _run(name: str, lab: Lab) -> dict[str, Any]:
    cells = list(EXPERIMENTS[name].cells(lab))
    runs: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    # Seed by seed, so that what is built on an encoder follows it.
    trials = [(cell, seed) for seed in range(lab.seeds) for cell in cells if cell.repeated or seed == 0]
    for number, (cell, seed) in enumerate(trials, 1):
        logger.info("%s %d/%d: %s on %s", name, number, len(trials), cell.row, cell.column)
        runs[cell.row, cell.column].append(
            [each for split in cell.splits for each in lab.trial(cell.system, split, seed)[cell.test]]
        )

    reference, table = EXPERIMENTS[name].reference, defaultdict[str, dict[str, Any]](dict)
    for cell in cells:
        table[cell.row][cell.column] = _figures(cell, runs[cell.row, cell.column], runs[reference, cell.column][0])
    stand_ins = {"general_vectors": lab.general_vectors, "sentence_encoder": lab.sentence_encoder}
    return {"quick": lab.quick, "grid": lab.grid, **stand_ins, "reference": reference, "systems": table}


def _figures(cell: Cell, runs: list[list[int]], reference_run: list[int]) -> dict[str, Any]:
    truth, labels = [each for split in cell.splits for each in split.ids(split.tests[cell.test])], cell.splits[0].labels
    scores = [score(truth, run, labels) for run in runs]
    by_seed = [each["macro_f1"] for each in scores]
    return {
        "macro_f1": statistics.mean(by_seed),
        "spread": statistics.stdev(by_seed) if len(by_seed) > 1 else None,
        "by_seed": by_seed,
        "accuracy": statistics.mean(each["accuracy"] for each in scores),
        "p": randomisation_test(truth, runs[0], reference_run, labels),
        **{key: scores[0][key] for key in ("sentences", "labels", "confusion")},
    }
