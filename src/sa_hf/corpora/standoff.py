"""Labels kept apart from their text, and put back only where a checksum agrees.

A sentence is located among its comment's non-blank characters, so re-wrapping can't move it.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from sa_hf.corpora.downloads import DATA

LABELS_FILE = DATA / "threads.labels.jsonl.gz"


class Anchor(NamedTuple):
    start: int
    length: int
    checksum: int
    act: str


@cache
def read_labels() -> list[dict[str, Any]]:
    """For each thread: id, source, split, and comments with id, author, reply_to and anchors."""
    return [json.loads(line) for line in gzip.decompress(LABELS_FILE.read_bytes()).splitlines()]


def checksum(characters: str) -> int:
    return zlib.crc32(characters.encode(errors="replace"))


def fingerprint(sentence: str) -> tuple[int, int]:
    """The length and checksum that the sentence's anchor would have."""
    characters = "".join(sentence.split())
    return len(characters), checksum(characters)


def recover(text: str, anchors: list[Anchor]) -> Iterator[tuple[str, str]]:
    """The (sentence, act) of each anchor that is still found in `text`."""
    offsets = [match.start() for match in re.finditer(r"\S", text)]
    characters = "".join(text.split())
    shift = 0
    for start, length, expected, act in anchors:
        if start + shift < 0 or checksum(characters[start + shift : start + shift + length]) != expected:
            # The text has moved. Follow it only if there is no doubt where to.
            if length < 20:
                continue
            found = [
                at for at in range(len(characters) - length + 1) if checksum(characters[at : at + length]) == expected
            ]
            if len(found) != 1:
                continue
            shift = found[0] - start
        yield " ".join(text[offsets[start + shift] : offsets[start + shift + length - 1] + 1].split()), act
