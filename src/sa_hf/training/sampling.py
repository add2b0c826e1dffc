"""What goes into each batch of an epoch. All draws use the global random generators."""

import random
from collections.abc import Iterator
from itertools import accumulate, chain, islice

import torch
from torch import Tensor

from sa_hf.batching import batches
from sa_hf.models.base import UNLABELLED
from sa_hf.thread import NO_LINK
from sa_hf.training.examples import Examples, Span

_LONGEST_JOINT_SPAN = 128


def sentence_batches(train: Examples, size: int, adapts: bool, target: int | None) -> list[list[int]]:
    def by_length(rows: list[int], batch_size: int) -> list[list[int]]:
        # Similar lengths waste little on padding.
        return list(batches(sorted(rows, key=lambda row: len(train.ids[row]) + 2 * random.random()), batch_size))

    if target is None:
        # Sentences with no target teach only the domain head.
        groups = by_length(
            _rows(_worth_learning(train) if train.shares is not None else train.has_target | adapts), size
        )
    else:
        # The paper's mix: half from the source, and half from the target, of which half is labelled if any is.
        is_target = train.domains == target
        groups = by_length(_rows(train.has_target & ~is_target), max(size // 2, 1))
        pools = [rows for mask in (is_target & train.has_target, is_target & adapts) if (rows := _rows(mask))]
        for pool in pools:
            share = max(size // 2 // len(pools), 1)
            for group, more in zip(groups, by_length(random.choices(pool, k=share * len(groups)), share), strict=True):
                group += more
    random.shuffle(groups)
    return groups


def _worth_learning(train: Examples) -> Tensor:
    """Most of an archive is easy, so an epoch takes only a fifth of what the teacher is sure of."""
    doubt = 1 - train.targets.amax(1)
    return (train.labels != UNLABELLED) | (torch.rand(len(doubt)) < 0.2 + 4 * doubt)


def _rows(mask: Tensor) -> list[int]:
    return mask.nonzero().flatten().tolist()


def best_labelled(train: Examples, most_sentences: int) -> list[Span]:
    """The threads with the largest share of labels, up to about `most_sentences`."""
    has_target, is_labelled = train.has_target.tolist(), (train.labels != UNLABELLED).tolist()
    usable = [span for span in train.threads if any(has_target[row] for row in span.rows)]
    random.Random(0).shuffle(usable)
    usable.sort(key=lambda span: -sum(is_labelled[row] for row in span.rows) / span.size)
    return next(batches(usable, most_sentences, lambda span: span.size))


def span_batches(threads: list[Span], size: int) -> list[list[Span]]:
    spans = [view for thread in threads for view in _views(thread)]
    random.shuffle(spans)
    return list(batches(spans, size, lambda span: span.size))


def _views(thread: Span) -> Iterator[Span]:
    """Users also bring threads with no authors or links, and comments or sentences by themselves."""
    yield thread if random.random() < 0.85 else thread._replace(links=None)
    start, sizes, _ = thread
    comment = random.choices(range(len(sizes)), sizes)[0]
    lone_comment = Span([*accumulate(sizes, initial=start)][comment], [sizes[comment]])
    yield random.choice([lone_comment, Span(random.choice(thread.rows), [1])])


def joint_batches(train: Examples, size: int, target: int | None) -> list[list[Span]]:
    threads = best_labelled(train, len(train.ids))
    groups = span_batches([piece for thread in threads for piece in _pieces(thread)], size)
    if target is not None:
        pool = [piece for thread in train.threads for piece in _pieces(thread) if train.domains[piece.start] == target]
        endless = chain.from_iterable(iter(lambda: random.choices(pool, k=64), None))
        for group, more in zip(
            groups, islice(batches(endless, size, lambda span: span.size), len(groups)), strict=True
        ):
            group += more
    return groups


def _pieces(thread: Span) -> Iterator[Span]:
    """A long thread in parts, since a step holds the encoder's activations for all of its sentences."""
    if thread.size <= _LONGEST_JOINT_SPAN:
        yield from [thread] if thread.size else []
        return
    comments = [
        (min(size - done, _LONGEST_JOINT_SPAN), NO_LINK._replace(author=link.author))
        for size, link in zip(thread.comment_sizes, thread.links or [], strict=True)
        for done in range(0, size, _LONGEST_JOINT_SPAN)
    ]
    start = thread.start
    for part in batches(comments, _LONGEST_JOINT_SPAN // 2, lambda comment: comment[0]):
        yield (piece := Span(start, [size for size, _ in part], [link for _, link in part]))
        start += piece.size
