"""The LSTM recurrence for inference on a CPU, tested equal to `torch.nn.LSTM`.

It saves work three ways: a word's input projection is computed once however often the word
occurs, padding is never touched, and each tanh is a sigmoid, which torch computes far faster.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_SENTENCES_A_PASS = 512  # Keeps the gates in the processor's cache.
# oneDNN compiles and keeps a routine for each shape, so shapes should be few.
_ROWS_A_BLOCK = 16
_WORDS_A_BLOCK = 256
_POOL: dict[str, Callable[..., Tensor]] = {"max": Tensor.clamp_min_, "mean": Tensor.add_, "final": Tensor.copy_}


def _linear(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
    """By default torch multiplies with MKL, which on AMD's processors is half as fast as oneDNN."""
    if not torch.backends.mkldnn.is_available() or weight.dtype != torch.float32:
        return lambda rows: nn.functional.linear(rows, weight, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _SENTENCES_A_PASS)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, bias, "none", [], "")


def pooled_states(
    embedding: nn.Embedding, directions: nn.ModuleList, ids: Tensor, lengths: Tensor, pooling: str
) -> Tensor:
    """From `ids`, [D, N, L], each direction's words in its reading order, to sentence vectors, [N, D * H]."""
    is_used = torch.zeros(embedding.num_embeddings, dtype=torch.bool).index_fill_(0, ids[0].flatten(), True)
    used, row_of_word = is_used.nonzero()[:, 0], is_used.cumsum(0) - 1
    words = embedding(_whole_blocks(used, _WORDS_A_BLOCK))
    order = lengths.argsort(descending=True)
    groups = _whole_blocks(order, _ROWS_A_BLOCK).split(_SENTENCES_A_PASS)

    vectors = []
    for lstm, its_ids in zip(directions, ids, strict=True):
        input_weights, hidden_weights, input_bias, hidden_bias = lstm.parameters()
        # tanh(x) = 2 sigmoid(2x) - 1. So the candidate's weights and the cell are doubled, and the state is halved.
        scale = words.new_tensor([1, 1, 2, 1]).repeat_interleave(hidden_weights.shape[1])
        table = _linear(input_weights * scale[:, None], (input_bias + hidden_bias) * scale)(words)  # [W, 4H]
        recur = _linear(2 * hidden_weights * scale[:, None])
        steps = ((row_of_word[its_ids[group, : int(lengths[group[0]])].T], lengths[group]) for group in groups)
        vectors.append(torch.cat([_read(table, recur, *each, pooling) for each in steps]))
    pooled = 2 * torch.cat(vectors, 1)[order.argsort()]
    return pooled / lengths[:, None] if pooling == "mean" else pooled


def _whole_blocks(indices: Tensor, block: int) -> Tensor:
    return torch.cat([indices, indices[-1].expand(-len(indices) % block)])


def _read(table: Tensor, recur: Callable[[Tensor], Tensor], rows: Tensor, lengths: Tensor, pooling: str) -> Tensor:
    """Half the pooled states, [n, H], of sentences that come longest first. `rows`, [L, n], index `table`."""
    hidden = cell = table.new_zeros(len(lengths), table.shape[1] // 4)
    pooled = torch.full_like(cell, -1 if pooling == "max" else 0)
    for step, reading in enumerate((lengths > torch.arange(len(rows))[:, None]).sum(1).tolist()):
        count = reading + -reading % _ROWS_A_BLOCK
        gates = table.index_select(0, rows[step, :count])  # [count, 4H]
        if step:
            gates += recur(hidden[:count])
        write, keep, candidate, show = gates.sigmoid_().chunk(4, 1)
        cell = (keep * cell[:count]).addcmul_(write, candidate, value=4).sub_(write, alpha=2)
        hidden = cell.sigmoid().sub_(0.5).mul_(show)
        _POOL[pooling](pooled[:reading], hidden[:reading])
    return pooled
