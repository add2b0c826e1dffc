"""The paper's preprocessing, as a tokenizer that `tokenizer.json` holds whole."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from sa_hf.batching import batches

PAD, UNKNOWN = "[PAD]", "[UNK]"
UNKNOWN_ID = 1
MAX_TOKENS = 96

Lookup = Callable[[Iterable[str]], list[list[int]]]

# No rule looks across a space: `TokenLookup` depends on that.
_REWRITES = (
    (r"[\x00-\x1f\x7f-\x9f]", " "),
    (r"[\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]", ""),
    (r"[‘’]", "'"),
    (r"[“”]", '"'),
    (r"(?:https?://|\bwww\.)\S*[^\s.,?!:;)\]>\"']", " <url> "),
    (r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+", " <email> "),
    (r"(?<!\w)@[\w-]+", " <user> "),
    (r"(.)\1\K\1+", ""),
    # "+1" is a vote; "<3" and "8)" are emoticons.
    (r"(?!(?:(?<=[+-])(?<!\w.)1|(?<=<)3|(?<!\S)8(?=-?\)))(?![.,:]?\d))\d+(?:[.,:]\d+)*", "0"),
)
_TOKEN = (
    r"<(?:url|email|user)>|(?:[:;=]['-]?[()dp/]|<3|8-?\)|\^_?\^|(?<!\w)[+-]1)(?![\w/])"
    r"|\w+(?:'\w+)?|([^\w\s])\1?"
)
# Most chunks are a word with a mark or two, which the rules above only lower-case. The tokenizer is slow to see that.
_PLAIN_CHUNK = re.compile(r"""(?!.*(.)\1\1)([("`]?)([a-z]+(?:'[a-z]+)?)([)"`]?)([.,?!:;]?)""", re.ASCII | re.IGNORECASE)


def build_tokenizer(words: Iterable[str] = ()) -> Tokenizer:
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys([PAD, UNKNOWN, *words]))}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, UNKNOWN))
    rewrites = [normalizers.Replace(Regex(pattern), replacement) for pattern, replacement in _REWRITES]
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase(), *rewrites])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    return tokenizer


def tokens_of(tokenizer: Tokenizer, text: str) -> list[str]:
    normalised = tokenizer.normalizer.normalize_str(_valid(text))
    return [token for token, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normalised)]


def count_tokens(sentences: Iterable[str]) -> Counter[str]:
    tokenizer = build_tokenizer()
    counts: Counter[str] = Counter()
    for chunk, count in Counter(chain.from_iterable(map(_chunks, sentences))).items():
        for token in tokens_of(tokenizer, chunk):
            counts[token] += count
    return counts


class TokenLookup:
    """Sentences to ids, asking the tokenizer only about space-separated chunks that it hasn't just seen."""

    CAPACITY = 100_000

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.known: dict[str, tuple[int, ...]] = {}
        self.ids = tokenizer.get_vocab()

    def __call__(self, sentences: Iterable[str]) -> list[list[int]]:
        """Every sentence gets at least one id. A very long one keeps its start and its end."""
        if len(self.known) > self.CAPACITY:
            self.known = {}
        known = self.known
        chunked = list(map(_chunks, sentences))
        hard = []
        for chunk in set(chain.from_iterable(chunked)).difference(known):
            if plain := _PLAIN_CHUNK.fullmatch(chunk):
                known[chunk] = tuple([self.ids.get(token.lower(), UNKNOWN_ID) for token in plain.groups()[1:] if token])
            else:
                hard.append(chunk)
        if hard:
            encodings = self.tokenizer.encode_batch_fast(list(map(_valid, hard)), add_special_tokens=False)
            known.update(zip(hard, (tuple(encoding.ids) for encoding in encodings), strict=True))

        return _clipped([token for chunk in chunks for token in known[chunk]] or [UNKNOWN_ID] for chunks in chunked)


def lookup_for(tokenizer: Tokenizer, is_ours: bool) -> Lookup:
    """A transformer's tokenizer may look across spaces, so it gets whole sentences."""

    def whole_sentences(sentences: Iterable[str]) -> list[list[int]]:
        texts = [_valid(" ".join(_chunks(sentence))) for sentence in sentences]
        return _clipped(encoding.ids for part in batches(texts, 4096) for encoding in tokenizer.encode_batch_fast(part))

    if is_ours:
        return TokenLookup(tokenizer)
    tokenizer = bare_copy(tokenizer)
    tokenizer.encode_special_tokens = True  # "[SEP]" in someone's text is just text.
    return whole_sentences


def bare_copy(tokenizer: Tokenizer) -> Tokenizer:
    """Without padding or truncation, which calls through transformers leave switched on."""
    tokenizer = Tokenizer.from_str(tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _clipped(rows: Iterable[list[int]]) -> list[list[int]]:
    tail = MAX_TOKENS // 4
    return [row if len(row) <= MAX_TOKENS else row[: MAX_TOKENS - tail] + row[-tail:] for row in rows]


def pad(rows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The ids padded on the right, and the mask of the real ones: both [N, L]."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.fromiter(chain.from_iterable(rows), np.int64)
    return ids, mask


def _chunks(sentence: str) -> list[str]:
    return (sentence if len(sentence) <= 4_000 else f"{sentence[:3_000]} {sentence[-1_000:]}").split()


def _valid(chunk: str) -> str:
    """JSON can hold half of an emoji, which the tokenizer refuses."""
    return chunk if chunk.isascii() else chunk.encode(errors="ignore").decode()
