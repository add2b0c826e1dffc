"""Labelled threads as the tensors that training reads."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from sa_hf.models.base import UNLABELLED
from sa_hf.text.tokenizer import Lookup
from sa_hf.thread import Link, Thread, links_of


class Span(NamedTuple):
    """Consecutive sentences that the CRF sees as one thread."""

    start: int
    comment_sizes: list[int]
    links: list[Link] | None = None

    @property
    def size(self) -> int:
        return sum(self.comment_sizes)

    @property
    def rows(self) -> range:
        return range(self.start, self.start + self.size)


class Examples(NamedTuple):
    """The N sentences of many threads, laid end to end."""

    ids: list[list[int]]
    labels: Tensor  # [N]
    domains: Tensor  # [N]
    threads: list[Span]
    shares: Tensor | None = None  # [N, K]: a teacher's probabilities, where there is no label.

    @property
    def targets(self) -> Tensor:
        return self.labels if self.shares is None else self.shares

    @property
    def has_target(self) -> Tensor:
        return (self.labels != UNLABELLED) | (self.shares is not None)


def rows_of(spans: list[Span]) -> list[int]:
    return [row for span in spans for row in span.rows]


def source_of(thread: Thread) -> str:
    return thread.get("source") or ""


def size_of(thread: Thread) -> int:
    return sum(len(comment["sentences"]) for comment in thread["comments"])


def sentences_in(threads: list[Thread]) -> Iterator[str]:
    return (sentence for thread in threads for comment in thread["comments"] for sentence in comment["sentences"])


def acts_in(threads: list[Thread]) -> Iterator[str | None]:
    return (act for thread in threads for comment in thread["comments"] for act in comment["acts"])


def build_examples(
    threads: list[Thread], lookup: Lookup, labels: list[str], sources: list[str], teacher_scores: Tensor | None = None
) -> Examples:
    spans: list[Span] = []
    domains: list[int] = []
    source_ids = {source: index for index, source in enumerate(sources)}
    for thread in threads:
        sizes = [len(comment["sentences"]) for comment in thread["comments"]]
        spans.append(Span(len(domains), sizes, links_of(thread)))
        domains += [source_ids.get(source_of(thread), UNLABELLED)] * sum(sizes)
    label_ids = {None: UNLABELLED} | {label: index for index, label in enumerate(labels)}
    acts = torch.tensor([label_ids[act] for act in acts_in(threads)], dtype=torch.long)
    if teacher_scores is not None:
        certain = torch.eye(len(labels))[acts.clamp(min=0)]
        teacher_scores = torch.where((acts == UNLABELLED)[:, None], teacher_scores, certain)
    return Examples(lookup(sentences_in(threads)), acts, torch.tensor(domains, dtype=torch.long), spans, teacher_scores)
