"""INTRA-ACROSS graphs, built for many threads at once."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sa_hf.errors import InputError
from sa_hf.thread import NO_LINK, Link

MAX_EDGES = 1_000_000
POSITIONS = 12  # First in its comment or not; last or not; in an opening comment, a reply or a lone comment.

Sizes = Sequence[Sequence[int]]
Links = Sequence[Sequence[Link]]
_Range = tuple[np.ndarray, np.ndarray]  # Each sentence's earlier neighbours: (the first, how many).


class Graph(NamedTuple):
    """N sentences and E edges from T threads. Every edge runs from an earlier sentence to a later one."""

    earlier: Tensor  # [E]
    later: Tensor  # [E]
    edge_type: Tensor  # [E]
    edge_weight: Tensor  # [E]
    position: Tensor  # [N]
    thread: Tensor  # [N]
    thread_size: Tensor  # [T]
    has_loops: Tensor  # [T]

    def to(self, device: torch.device) -> "Graph":
        return self if device.type == "cpu" else Graph(*(tensor.to(device) for tensor in self))

    def sum_by_thread(self, node_values: Tensor) -> Tensor:
        """[N] -> [T]"""
        return node_values.new_zeros(len(self.thread_size)).index_add(0, self.thread, node_values)


def count_edge_types(structure: str) -> int:
    """Inside a comment, across comments, along a reply link, and between one author's comments."""
    return {"RT": 3, "RTA": 4}.get(structure.partition("-")[2], 2)


def build_graph(comment_sizes: Sizes, structure: str, links: Links | None = None) -> Graph:
    """Link the sentences of threads, each given as the size and, if known, the `Link` of each of its comments."""
    if len(comment_sizes) == 1 and len(comment_sizes[0]) == 1 and comment_sizes[0][0] <= 32:
        return _lone_comment(comment_sizes[0][0], structure)
    return _build(comment_sizes, structure, links)


@cache
def _lone_comment(size: int, structure: str) -> Graph:
    """Services tag comments one by one, and building so small a graph costs as much as using it."""
    with torch.inference_mode(False):  # Training may use it too.
        return _build([[size]], structure, None)


def _build(comment_sizes: Sizes, structure: str, links: Links | None) -> Graph:
    thread_size = np.array([sum(sizes) for sizes in comment_sizes], dtype=np.int64)
    comment_size = np.fromiter(chain.from_iterable(comment_sizes), np.int64)

    # Everything below has one entry a sentence.
    thread = np.arange(len(thread_size)).repeat(thread_size)
    node = np.arange(len(thread))
    thread_end = thread_size.cumsum()[thread]
    thread_start = thread_end - thread_size[thread]
    comment_end = comment_size.cumsum().repeat(comment_size)
    comment_start = comment_end - comment_size.repeat(comment_size)
    opening_end = comment_end[thread_start]
    is_first, is_reply = node == comment_start, node >= opening_end
    opens_reply = is_first & is_reply

    intra, across = structure.split("-")
    ranges = [(comment_start, node - comment_start) if intra == "FC" else (node - 1, ~is_first & (intra == "LC"))]
    match across:
        case "LC":
            ranges.append((node - 1, opens_reply))
        case "FC":
            ranges.append((thread_start, comment_start - thread_start))
        case "LC1":
            ranges.append((opening_end - 1, opens_reply))
        case "FC1":
            ranges.append((thread_start, (opening_end - thread_start) * is_reply))
        case "RT" | "RTA":
            parent, same_author = _follow_links(comment_sizes, links).repeat(comment_size, 0).T
            ranges += [(opening_end - 1, opens_reply & (parent < 0)), (parent, is_first & (parent >= 0))]
    if across == "RTA":
        # Two edges between one pair would make a loop that counts their evidence twice.
        answered = np.where(parent < 0, opening_end - 1, parent)
        ranges.append((same_author, is_first & (same_author >= 0) & (same_author != answered)))
    neighbours = np.sum([length for _, length in ranges], 0)
    if "FC" in structure:
        _refuse_dense(np.bincount(thread, neighbours), thread_size, structure)

    position = is_first + 2 * (node == comment_end - 1) + 4 * np.where(opening_end == thread_end, 2, is_reply)
    # With at most one earlier neighbour a sentence there is no loop.
    has_loops = np.bincount(thread[neighbours > 1], minlength=len(thread_size)) > 0
    return Graph(*map(torch.from_numpy, (*_edges(ranges), position, thread, thread_size, has_loops)))


def _follow_links(comment_sizes: Sizes, links: Links | None) -> np.ndarray:
    """For each comment: its parent's last sentence, and its author's last one before it. -1 is none."""
    found, end = [], 0
    for sizes, its_links in zip(comment_sizes, links or [()] * len(comment_sizes), strict=True):
        last_of_comment: dict[int | None, int] = {}
        last_of_author: dict[int | None, int] = {}
        for index, (size, link) in enumerate(zip(sizes, its_links or [NO_LINK] * len(sizes), strict=True)):
            found.append((last_of_comment.get(link.parent, -1), last_of_author.get(link.author, -1)))
            end += size
            if size:
                last_of_comment[index] = end - 1
                if link.author is not None:
                    last_of_author[link.author] = end - 1
    return np.array(found, dtype=np.int64).reshape(-1, 2)


def _edges(ranges: list[_Range]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The ends, types and weights of the edges. Each range is a type."""
    count = max(len(ranges[0][0]), 1)
    start, length = (np.concatenate(column, dtype=np.int64) for column in zip(*ranges, strict=True))
    slot = np.arange(len(start)).repeat(length)
    edge_type, later = np.divmod(slot, count)
    earlier = np.arange(len(slot)) + (start - length.cumsum() + length)[slot]
    # A sentence's neighbours of one type on one side weigh at most one edge together,
    # so no number of them can drown its own evidence.
    earlier_slot = edge_type * count + earlier
    crowd = np.maximum(np.bincount(earlier_slot)[earlier_slot], length[slot])
    return earlier, later, edge_type, (1 / crowd).astype(np.float32)


def _refuse_dense(edge_counts: np.ndarray, thread_size: np.ndarray, structure: str) -> None:
    for count, size in zip(edge_counts, thread_size, strict=False):
        if count > max(MAX_EDGES, size):
            raise InputError(
                f"a thread of {size:,} sentences has {int(count):,} edges under {structure}, and the limit "
                f"is {MAX_EDGES:,}. Split the thread, or use a model with LC-LC or LC-LC1, which have none"
            )
