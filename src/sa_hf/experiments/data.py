"""The paper's data sets, and the ways that its experiments combine them."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sa_hf.batching import batches
from sa_hf.corpora import load_corpus
from sa_hf.corpora.labelled import label_names, named_threads
from sa_hf.thread import ACTS, Thread
from sa_hf.training.examples import acts_in, size_of
from sa_hf.training.state import fingerprint

# Each target's corpus, config and number of sentences.
TARGETS = {
    "qatar_living": ("threads", "qatar_living", 1_565),
    "bc3": ("threads", "bc3", 1_400),
    "discourse_redash": ("threads", "discourse_redash", 3_000),
    "leda": ("leda", None, 3_000),
}
# The target that each of the paper's corpora replaces, and its config.
ORIGINALS = {"qc3": ("qatar_living", None), "bc3": ("bc3", "retagged"), "ta": ("discourse_redash", None)}
_SHARES = {"train": 0.7, "validation": 0.1, "test": 0.2}


@dataclass(frozen=True, eq=False)
class Split:
    """What one model trains on, and the named sets that it is scored on."""

    labels: list[str]
    train: list[Thread]
    validation: list[Thread]
    tests: dict[str, list[Thread]] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return fingerprint([self.labels, self.train, self.validation, self.tests])

    def ids(self, threads: list[Thread]) -> list[int]:
        return [self.labels.index(act) for act in acts_in(threads) if act]


def load_split(
    name: str, corpus: str, config: str | None, data_dir: Any, size: int | None, acts_only: bool = False
) -> Split:
    """With `size`, about that many sentences in whole threads: 70, 10 and 20% from the corpus's own three splits."""
    dataset = load_corpus(corpus, config, data_dir)
    labels = list(ACTS) if acts_only else label_names(dataset["train"].features) or []
    parts = []
    for split, share in _SHARES.items():
        threads = [_only(thread, labels) for thread in named_threads(dataset[split])]
        threads = [thread | {"source": name} if acts_only else thread for thread in threads if thread["comments"]]
        parts.append(threads if size is None else _sample(threads, round(share * size)))
    return Split(labels, parts[0], parts[1], {name: parts[2]})


def load_targets(data_dir: Any, originals: Mapping[str, str], shrink: int) -> dict[str, Split]:
    replaced = {ORIGINALS[corpus][0]: corpus for corpus in originals}
    targets = {}
    for name, (corpus, config, size) in TARGETS.items():
        if original := replaced.get(name):
            name = f"{original} (original)"
            targets[name] = load_split(
                name, original, ORIGINALS[original][1], originals[original], None, acts_only=True
            )
        else:
            targets[name] = load_split(name, corpus, config, data_dir, size // shrink, acts_only=True)
    return targets


def _only(thread: Thread, labels: list[str]) -> Thread:
    comments = []
    for comment in thread["comments"]:
        if kept := [pair for pair in zip(comment["sentences"], comment["acts"], strict=True) if pair[1] in labels]:
            comments.append(comment | {"sentences": [text for text, _ in kept], "acts": [act for _, act in kept]})
    return thread | {"comments": comments}


def _shuffled(threads: list[Thread]) -> list[Thread]:
    return random.Random(0).sample(threads, len(threads))


def _sample(threads: list[Thread], size: int) -> list[Thread]:
    return next(batches(_shuffled(threads), size, size_of))


def folds(target: Split, count: int) -> list[Split]:
    """Cross-validation over all of a target's threads. An eighth of each training part is for validation."""
    [(name, test)] = target.tests.items()
    threads, splits = _shuffled([*target.train, *target.validation, *test]), []
    for fold in range(count):
        rest = [thread for index, thread in enumerate(threads) if index % count != fold]
        cut = max(len(rest) // 8, 1)
        splits.append(Split(target.labels, rest[cut:], rest[:cut], {name: threads[fold::count]}))
    return splits


def concatenated(source: Split, targets: dict[str, Split]) -> Split:
    parts = [source, *targets.values()]
    train, validation = (
        [thread for part in parts for thread in getattr(part, name)] for name in ("train", "validation")
    )
    return Split(source.labels, train, validation, {name: each.tests[name] for name, each in targets.items()})


def transfer(source: Split, targets: dict[str, Split]) -> Split:
    return Split(
        source.labels, source.train, source.validation, {name: each.tests[name] for name, each in targets.items()}
    )


def merged(source: Split, target: Split, labelled_share: float = 1) -> Split:
    """The target's other training threads stay, unlabelled. With no labels at all, validation is on the source."""
    labelled = round(labelled_share * len(target.train))
    hidden: list[Thread] = [
        thread | {"comments": [each | {"acts": [None] * len(each["acts"])} for each in thread["comments"]]}
        for thread in target.train[labelled:]
    ]
    validation = target.validation if labelled_share else source.validation
    return Split(source.labels, [*source.train, *target.train[:labelled], *hidden], validation, target.tests)
