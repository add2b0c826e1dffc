"""What each experiment compares. An experiment yields the cells of one table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from sa_hf.experiments.baselines import Baseline
from sa_hf.experiments.data import Split, concatenated, folds, merged, transfer
from sa_hf.experiments.lab import Lab, System
from sa_hf.experiments.neural import Crf, Neural


class Cell(NamedTuple):
    row: str
    column: str
    system: System
    splits: list[Split]  # Several for cross-validation, whose predictions are pooled.
    test: str
    repeated: bool = True  # Over several seeds.


class Experiment(NamedTuple):
    cells: Callable[[Lab], Iterator[Cell]]
    reference: str  # The row that the others are tested against.


BEST = "B-LSTM, conversational GloVe"
_VECTORS = {
    "random": None,
    "general-purpose": "general",
    "conversational word2vec": "word2vec",
    "conversational GloVe": "glove",
}
_PLAIN: dict[str, System] = {
    "MaxEnt, bag of words": Baseline("maxent", "bag"),
    "MLP, bag of words": Baseline("mlp", "bag"),
    **{f"U-LSTM, {name}": Neural(kind, bidirectional=False) for name, kind in _VECTORS.items()},
    **{f"B-LSTM, {name}": Neural(kind) for name, kind in _VECTORS.items()},
}
# The rows that the paper's findings on direction and on embeddings rest on.
_REPEATED = {BEST, "U-LSTM, conversational GloVe", "B-LSTM, random", "B-LSTM, general-purpose"}


def _in_domain(lab: Lab) -> Iterator[Cell]:
    for column, config in (("MRDA, 5 classes", "five"), ("MRDA, 12 classes", "twelve")):
        mrda = [lab.mrda(config)]
        for row, system in _PLAIN.items():
            yield Cell(row, column, system, mrda, "mrda", row in _REPEATED if config == "five" else row == BEST)
        yield Cell(
            "sa_hf's B-LSTM and LC-LC CRF", column, Crf(Neural(as_published=False), "LC-LC"), mrda, "mrda", False
        )
    for name, target in lab.targets.items():
        parts = folds(target, lab.folds)
        for row, system in _PLAIN.items():
            yield Cell(row, name, system, [target], name, row in _REPEATED)
            yield Cell(row, f"{name}, {lab.folds}-fold", system, parts, name, repeated=False)


def _on_concatenation(lab: Lab, systems: dict[str, System]) -> Iterator[Cell]:
    split = concatenated(lab.mrda(), lab.targets)
    for row, system in systems.items():
        yield from (Cell(row, name, system, [split], name, row in _REPEATED) for name in lab.targets)


def _encoders(lab: Lab) -> Iterator[Cell]:
    systems: dict[str, System] = {
        "MaxEnt, concatenated vectors": Baseline("maxent", "concatenated"),
        "MLP, concatenated vectors": Baseline("mlp", "concatenated"),
        "MaxEnt, averaged vectors": Baseline("maxent", "averaged"),
        "SVM, averaged vectors": Baseline("svm", "averaged"),
        "MaxEnt, frozen sentence encoder": Baseline("maxent", lab.sentence_encoder),
        "B-GRU, conversational GloVe": Neural(cell="gru"),
        BEST: Neural(),
    }
    return _on_concatenation(lab, systems)


def _adapted(target: str) -> Neural:
    return Neural(target=target, reversal=1)


def _adaptation(lab: Lab) -> Iterator[Cell]:
    mrda = lab.mrda()
    source_only = [transfer(mrda, lab.targets)]
    for name, target in lab.targets.items():
        both, adapted = [merged(mrda, target)], _adapted(name)
        yield Cell("Transfer", name, Neural(), source_only, name)
        yield Cell("Merge", name, Neural(), both, name)
        yield Cell("Unsupervised adversarial", name, adapted, [merged(mrda, target, 0)], name)
        yield Cell("Semi-supervised adversarial", name, adapted, both, name)
        yield Cell("Its half-target batches, no reversal", name, replace(adapted, reversal=0), both, name)
        yield Cell("Semi-supervised adversarial, SGD", name, replace(adapted, optimizer="sgd"), both, name, False)
        yield Cell("The same, no reversal", name, replace(adapted, optimizer="sgd", reversal=0), both, name, False)


def _label_curve(lab: Lab) -> Iterator[Cell]:
    mrda = lab.mrda()
    for name, target in lab.targets.items():
        for percent in (0, 25, 50, 75, 100):
            yield Cell(
                f"{percent}%", name, _adapted(name), [merged(mrda, target, percent / 100)], name, percent in (0, 100)
            )


def _graphs(lab: Lab) -> Iterator[Cell]:
    mrda = lab.mrda()
    columns = {name: (_adapted(name), merged(mrda, target), target) for name, target in lab.targets.items()}
    columns["threads"] = Neural(), (threads := lab.threads()), threads
    for name, (encoder, split, alone) in columns.items():
        yield Cell("MaxEnt, bag of words", name, Baseline("maxent", "bag"), [alone], name, False)
        yield Cell("B-LSTM", name, encoder, [split], name)
        yield Cell("MaxEnt on its vectors", name, Baseline("maxent", encoder), [split], name, False)
        for structure in ("NO-NO", "LC-NO", "LC-LC", "LC-LC1", "LC-FC1", "FC-LC", "FC-FC"):
            yield Cell(f"CRF {structure}", name, Crf(encoder, structure), [split], name)


EXPERIMENTS = {
    "in-domain": Experiment(_in_domain, BEST),
    "concat": Experiment(lambda lab: _on_concatenation(lab, _PLAIN), BEST),
    "encoders": Experiment(_encoders, BEST),
    "adaptation": Experiment(_adaptation, "Merge"),
    "label-curve": Experiment(_label_curve, "0%"),
    "graphs": Experiment(_graphs, "B-LSTM"),
}
