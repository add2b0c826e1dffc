"""Making scores mean what they say."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

_TEMPERATURES = torch.logspace(-1.5, 1.5, 121, base=2)
_DOUBT = 5.0  # A few validation sentences, all right by chance, shouldn't make the model certain.


def fit_temperature(marginals: Tensor, labels: Tensor) -> float:
    """What to divide the log marginals, [N, K], by for `labels`, [N], to be likeliest."""
    logits = marginals.clamp(min=1e-30).log()
    losses = torch.stack([cross_entropy(logits / each, labels, reduction="sum") for each in _TEMPERATURES])
    return round(float(_TEMPERATURES[(losses + _DOUBT * _TEMPERATURES.log() ** 2).argmin()]), 3)
