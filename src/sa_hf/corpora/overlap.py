"""Knowing a thread by its text, whatever its id."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from sa_hf.corpora.standoff import fingerprint

_TELLING_LENGTH = 40  # Shorter sentences recur by chance.
_STOCK_PHRASE = 5  # A sentence in this many threads comes from a template or a bot.

Prints = set[tuple[int, int]]
Split = TypeVar("Split", bound=Mapping[str, Any])


def telling_prints(thread: Mapping[str, Any]) -> Prints:
    sentences = (sentence for comment in thread["comments"] for sentence in comment["sentences"])
    return {each for each in map(fingerprint, sentences) if each[0] >= _TELLING_LENGTH}


def overlap_test(threads: Iterable[Mapping[str, Any]], held_out: Prints) -> Callable[[Mapping[str, Any]], bool]:
    """Says whether one of `threads` has a sentence of `held_out`, other than a stock phrase."""
    counts = Counter(each for thread in threads for each in telling_prints(thread) & held_out)
    rare = {each for each, count in counts.items() if count < _STOCK_PHRASE}
    return lambda thread: bool(rare and rare & telling_prints(thread))


def without_repeats(threads: Iterable[Split]) -> Iterator[Split]:
    """Drop the threads that say little that is new."""
    seen: Prints = set()
    for thread in threads:
        prints = telling_prints(thread)
        if len(prints & seen) < len(prints) / 2:
            seen |= prints
            yield thread
