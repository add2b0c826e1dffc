"""Accuracy, F1 and the confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sa_hf.thread import OTHER


def score(references: Sequence[int], predictions: Sequence[int], labels: Sequence[str]) -> dict[str, Any]:
    """Figures from 0 to 1 for label indices. The confusion matrix has a row for each true label.

    Macro-F1 is the mean over the acts that occur, on the sentences whose true label is an act.
    `Other` is no act: predicting it there is a miss, and its own F1 is taken over all sentences.
    """
    confusion = np.zeros((len(labels), len(labels)), dtype=np.int64)
    np.add.at(confusion, (np.asarray(references, dtype=np.int64), np.asarray(predictions, dtype=np.int64)), 1)
    is_act = np.array([label != OTHER for label in labels])
    hits, support = confusion.diagonal(), confusion.sum(1)
    predicted = np.where(is_act, confusion[is_act].sum(0), confusion.sum(0))
    precision, recall = hits / predicted.clip(min=1), hits / support.clip(min=1)
    f1 = 2 * hits / (predicted + support).clip(min=1)
    counted = is_act & (support > 0)
    return {
        "sentences": int(support.sum()),
        "accuracy": float(hits.sum() / max(support.sum(), 1)),
        "macro_f1": float(f1[counted].sum() / max(counted.sum(), 1)),
        "per_class": {
            label: {"precision": float(p), "recall": float(r), "f1": float(f), "support": int(n)}
            for label, p, r, f, n in zip(labels, precision, recall, f1, support, strict=True)
        },
        "labels": list(labels),
        "confusion": confusion.tolist(),
    }


def calibration_error(references: Sequence[int], predictions: Sequence[int], scores: Sequence[float]) -> float:
    """The expected gap between a score and how often such scores are right, over 15 bins of equal width."""
    bins = (np.asarray(scores) * 15).astype(int).clip(max=14)
    return float(np.abs(np.bincount(bins, np.equal(references, predictions) - np.asarray(scores))).sum() / len(bins))
