"""Choosing the words that a new model knows, and their first vectors."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize
from transformers import PreTrainedTokenizerFast

from sa_hf.embeddings.files import read_vectors
from sa_hf.errors import InputError
from sa_hf.loading import load_transformer
from sa_hf.text.tokenizer import MAX_TOKENS, PAD, UNKNOWN, bare_copy, build_tokenizer, count_tokens
from sa_hf.training.settings import Settings

logger = logging.getLogger(__name__)


def build_vocabulary(sentences: Iterable[str], settings: Settings) -> tuple[PreTrainedTokenizerFast, Tensor | None]:
    """A tokenizer and, if `settings.vectors` is given, a vector for each of its ids."""
    counts = count_tokens(sentences)
    # Words seen once stand for the unknown words to come.
    words = [word for word, count in counts.most_common(settings.max_vocabulary) if count > 1]
    vectors = None
    if settings.vectors:
        pretrained = _from_file if Path(settings.vectors).is_file() else _from_transformer
        words, vectors = pretrained(settings.vectors, counts, settings.max_vocabulary)
        vectors = reduce_vectors(
            vectors, torch.tensor([counts[word] for word in [PAD, UNKNOWN, *words]]), settings.embedding_size
        )
    return wrap_tokenizer(build_tokenizer(words), PAD, UNKNOWN), vectors


def wrap_tokenizer(tokenizer: Tokenizer, padding: str, unknown: str | None) -> PreTrainedTokenizerFast:
    return PreTrainedTokenizerFast(
        tokenizer_object=bare_copy(tokenizer),
        pad_token=padding,
        unk_token=unknown,
        model_max_length=MAX_TOKENS,
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,  # "[PAD]" in someone's text is just text.
    )


def _choose_words(known: dict[str, int], counts: Counter[str], limit: int) -> list[str]:
    """Their words join ours, so that other communities' words are known."""
    covered = [count for word, count in counts.items() if word in known]
    if not covered:
        raise InputError("the word vectors have none of the training data's words")
    coverage = 100 * len(covered) / len(counts), 100 * sum(covered) / counts.total()
    logger.info(
        "vocabulary coverage: the vectors have %.1f%% of the distinct words and %.1f%% of the tokens", *coverage
    )
    ours = [word for word, count in counts.most_common() if count >= 4 or word in known]
    theirs = [word for word in sorted(known, key=known.__getitem__) if re.fullmatch("[a-z]+", word)]
    return list(dict.fromkeys(ours + theirs))[:limit]


def _from_file(name: str, counts: Counter[str], limit: int) -> tuple[list[str], Tensor]:
    spellings, array = read_vectors(Path(name))
    if not (table := torch.from_numpy(array)).isfinite().all():
        raise InputError(f"{name} holds values that are not finite numbers")
    # We read lower case. A word that the file has only with capitals takes the commonest such spelling.
    rows = list(enumerate(spellings))[::-1]
    known = {word.lower(): row for row, word in rows} | {word: row for row, word in rows if word.islower()}
    words = _choose_words(known, counts, limit)
    chosen = torch.tensor([known.get(word, -1) for word in [PAD, UNKNOWN, *words]])
    vectors = table[chosen]
    vectors[chosen < 0] = table.mean(0) + table.std() * torch.randn(int((chosen < 0).sum()), table.shape[1])
    return words, vectors


def _from_transformer(name: str, counts: Counter[str], limit: int) -> tuple[list[str], Tensor]:
    """Its input embeddings. A word that it spells in pieces takes their mean."""
    model, pieces = load_transformer(name)
    table = model.get_input_embeddings().weight.detach()
    words = _choose_words(pieces.get_vocab(), counts, limit)
    spellings = pieces([PAD, UNKNOWN, *words], add_special_tokens=False)["input_ids"]
    return words, torch.stack([table[ids].mean(0) if ids else table.mean(0) for ids in spellings])


def reduce_vectors(vectors: Tensor, counts: Tensor, size: int) -> Tensor:
    """Project onto the directions that best separate the commoner words, at the scale of random vectors."""
    vectors = normalize(vectors - vectors.mean(0))
    weighted = vectors * (1 + counts[:, None]) ** 0.25
    vectors = normalize(vectors @ torch.linalg.eigh(weighted.T @ weighted).eigenvectors[:, -size:])
    return vectors * 0.3 * vectors.shape[1] ** 0.5
