"""The approximate randomisation test between two taggers on the same sentences."""

from collections.abc import Sequence

import numpy as np

from sa_hf.thread import OTHER

ROUNDS = 10_000


def randomisation_test(
    references: Sequence[int], first: Sequence[int], second: Sequence[int], labels: Sequence[str], rounds: int = ROUNDS
) -> dict[str, float]:
    """Two-sided p-values for the differences in accuracy and macro-F1.

    Each round tosses a coin for each sentence, and swaps its two answers on heads.
    """
    # Sentences with the same three labels are alike, so a round need only draw how many of them to swap.
    kinds, counts = np.unique(np.array([references, first, second]), axis=1, return_counts=True)
    truth, *answers = np.eye(len(labels))[kinds]  # Each [kinds, K].
    is_act = np.array([label != OTHER for label in labels])
    support = counts @ truth
    counted = is_act & (support > 0)
    # A kind's hits, and its answers on sentences that are acts, side by side.
    ours, theirs = (np.hstack([answer * truth, answer * (truth @ is_act)[:, None]]) for answer in answers)

    def figures(tallies: np.ndarray) -> np.ndarray:
        hits, predicted = np.split(tallies, 2, axis=1)
        f1 = 2 * hits[:, counted] / (predicted + support)[:, counted]
        return np.array([hits.sum(1) / counts.sum(), f1.sum(1) / max(counted.sum(), 1)])

    swapped = np.random.default_rng(0).binomial(counts, 0.5, (rounds + 1, len(counts)))
    swapped[0] = 0  # What was observed counts as one round.
    moved = swapped @ (theirs - ours)
    gaps = np.abs(figures(counts @ ours + moved) - figures(counts @ theirs - moved))
    return dict(zip(("accuracy", "macro_f1"), (gaps >= gaps[:, :1] - 1e-12).mean(1).tolist(), strict=True))
