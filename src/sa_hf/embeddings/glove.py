"""GloVe (Pennington, Socher and Manning 2014), fitted to sparse co-occurrence counts."""

import warnings
from collections.abc import Iterable
from itertools import chain

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from sa_hf.batching import batches

_TOKENS_A_PASS = 1_000_000
_STEPS_AN_EPOCH = 16
_FULL_WEIGHT_COUNT = 100
_RATE = 0.04


def count_cooccurrences(sentences: Iterable[list[int]], vocabulary_size: int, window: int) -> sparse.csr_array:
    """Symmetric counts, in which two words `d` apart in a sentence add `1 / d`."""
    shape = vocabulary_size, vocabulary_size
    counts = sparse.csr_array(shape, dtype=np.float32)
    for group in batches(sentences, _TOKENS_A_PASS, len):
        words = np.fromiter(chain.from_iterable(group), np.int32)
        sentence = np.arange(len(group)).repeat(list(map(len, group)))
        starts = [np.flatnonzero(sentence[:-gap] == sentence[gap:]) for gap in range(1, window + 1)]
        left, gaps = np.concatenate(starts), np.arange(1, window + 1).repeat(list(map(len, starts)))
        counts += sparse.csr_array((1 / gaps.astype(np.float32), (words[left], words[left + gaps])), shape)
    return counts + counts.T


def fit_glove(counts: sparse.csr_array, size: int, epochs: int, seed: int) -> np.ndarray:
    """Minimise the sum of f(count) (w . c + b + b' - log count)^2 with Adam. Returns w + c."""
    generator = torch.Generator().manual_seed(seed)
    vectors = (torch.rand(2, counts.shape[0], size, generator=generator) - 0.5) / size**0.5  # Words, then contexts.
    biases = torch.zeros(2, counts.shape[0])
    optimizer = torch.optim.Adam([vectors, biases], fused=True, eps=1e-2)
    shards = _shards(counts, seed)
    for step in range(steps := epochs * len(shards)):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        vectors.grad, biases.grad = gradients(vectors, biases, shards[step % len(shards)])
        optimizer.step()
    return vectors.sum(0).numpy()


def _shards(counts: sparse.csr_array, seed: int) -> list[sparse.csr_array]:
    shard_of = np.random.default_rng(seed).integers(_STEPS_AN_EPOCH, size=counts.nnz, dtype=np.int8)
    chosen = (np.flatnonzero(shard_of == shard) for shard in range(_STEPS_AN_EPOCH))
    return [
        sparse.csr_array((counts.data[at], counts.indices[at], at.searchsorted(counts.indptr)), counts.shape)
        for at in chosen
    ]


def gradients(vectors: Tensor, biases: Tensor, counts: sparse.csr_array) -> tuple[Tensor, Tensor]:
    """Of half the loss. The counts are symmetric, so an entry serves its row both as a word and as a context."""
    starts, columns = torch.from_numpy(counts.indptr).long(), torch.from_numpy(counts.indices).long()
    rows, values = torch.repeat_interleave(starts.diff()), torch.from_numpy(counts.data)
    weights, goals = (values / _FULL_WEIGHT_COUNT).clamp(max=1) ** 0.75, values.log()
    vector_gradients, bias_gradients = torch.empty_like(vectors), torch.zeros_like(biases)
    for own, other in ((0, 1), (1, 0)):
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse tensors a beta.
            offsets = torch.sparse_csr_tensor(
                starts, columns, biases[own, rows] + biases[other, columns] - goals, counts.shape
            )
        errors = torch.sparse.sampled_addmm(offsets, vectors[own], vectors[other].T).values() * weights
        vector_gradients[own] = embedding_bag(
            columns, vectors[other], starts[:-1], mode="sum", per_sample_weights=errors
        )
        bias_gradients[own].index_add_(0, rows, errors)
    return vector_gradients, bias_gradients
