"""Word vectors in word2vec's and GloVe's file formats."""

import gzip
import re
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sa_hf.atomic import staged
from sa_hf.errors import InputError

MAX_WORDS = 500_000  # Such files start with their commonest words.
_NUMBER = re.compile(rb"[-+]?[\d.]+(?:[eE][-+]?\d+)?")


def write_vectors(words: list[str], vectors: np.ndarray, path: Path) -> None:
    """In word2vec's format, since gensim's own is a pickle."""
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(words, vectors)
    for rank, word in enumerate(words):
        keyed.set_vecattr(word, "count", len(words) - rank)  # gensim writes in order of count.
    with staged(path) as draft:
        keyed.save_word2vec_format(str(draft), binary=not {".txt", ".vec"} & set(path.suffixes))


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """The first `MAX_WORDS` words of a word2vec file, binary or text, or a GloVe file. It may be gzipped."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first, second = file.readline(2**20).removeprefix(b"\xef\xbb\xbf"), file.readline(2**20)
            if first.startswith(b"\x80"):
                raise ValueError(
                    "it is a pickle, which could run code. If you trust it, load it with gensim and "
                    "write it again with save_word2vec_format"
                )
            if not (header := re.fullmatch(rb"\s*(\d+) +(\d+)\s*", first)):
                return _read_text(chain([first, second], file), len(first.split()) - 1, first_line=1)
            if not all(map(_NUMBER.fullmatch, second.split()[-int(header[2]) :] or [b""])) or len(second.split()) < 2:
                return _read_binary(path)
            words, vectors = _read_text(chain([second], file), int(header[2]), first_line=2)
            if len(words) < min(int(header[1]), MAX_WORDS):
                raise ValueError(f"it ends after {len(words):,} of its {int(header[1]):,} words")
            return words, vectors
    except (ValueError, EOFError, gzip.BadGzipFile) as error:
        raise InputError(f"can't read word vectors from {path}: {error}") from error


def _read_binary(path: Path) -> tuple[list[str], np.ndarray]:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors.load_word2vec_format(
        str(path.absolute()), binary=True, limit=MAX_WORDS, unicode_errors="replace"
    )
    return list(keyed.key_to_index), keyed.vectors[list(keyed.key_to_index.values())]


def _read_text(lines: Iterable[bytes], width: int, first_line: int) -> tuple[list[str], np.ndarray]:
    """gensim's reader fails on GloVe's larger files, in which some words hold spaces."""
    words, vectors = [], []
    for number, line in islice(enumerate(lines, first_line), MAX_WORDS):
        if line.strip():
            word, *values = line.rsplit(None, width)
            try:
                vectors.append(np.array(values, dtype=np.float32).reshape(max(width, 1)))
            except ValueError:
                raise ValueError(f"line {number} is not a word and {width if width > 0 else 'some'} numbers") from None
            words.append(word.decode(errors="replace"))
    if not words:
        raise ValueError("it is empty")
    return words, np.stack(vectors)
