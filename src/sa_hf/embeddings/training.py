"""From a stream of threads to a file of word vectors."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec

from sa_hf.corpora.overlap import telling_prints
from sa_hf.embeddings.files import write_vectors
from sa_hf.embeddings.glove import count_cooccurrences, fit_glove
from sa_hf.embeddings.options import EPOCHS, EmbeddingOptions
from sa_hf.errors import InputError
from sa_hf.text.segments import sentences_of
from sa_hf.text.tokenizer import build_tokenizer, tokens_of
from sa_hf.thread import OTHER, Thread

logger = logging.getLogger(__name__)


def train_embeddings(
    threads: Iterable[Thread], output: Path, options: EmbeddingOptions, exclude: Sequence[Thread] = ()
) -> None:
    """The text is read once, into a scratch file. Threads that share a long sentence with `exclude` are left out."""
    with tempfile.TemporaryDirectory(prefix="sa-hf-") as scratch:
        corpus = Path(scratch, "tokens.txt")
        counts = _write_tokens(_sentences(threads, exclude), corpus)
        common = {
            word: count for word, count in counts.most_common(options.max_vocabulary) if count >= options.min_count
        }
        if len(common) < 2:
            raise InputError(
                f"too little text: of {counts.total():,} tokens, {len(common)} words occur {options.min_count} times"
            )
        logger.info("%s: %s tokens, %s words", options.method, f"{counts.total():,}", f"{len(common):,}")
        train = _glove if options.method == "glove" else _word2vec
        write_vectors(list(common), train(corpus, common, options, options.epochs or EPOCHS[options.method]), output)


def _sentences(threads: Iterable[Thread], exclude: Sequence[Thread]) -> Iterator[str]:
    def spoken(thread: Thread) -> list[str]:
        pairs = ((sentences_of(comment), comment.get("acts")) for comment in thread["comments"])
        return [text for texts, acts in pairs for index, text in enumerate(texts) if not acts or acts[index] != OTHER]

    held_out = {each for thread in exclude for each in telling_prints({"comments": [{"sentences": spoken(thread)}]})}
    left_out = 0
    for sentences in map(spoken, threads):
        if held_out and held_out & telling_prints({"comments": [{"sentences": sentences}]}):
            left_out += 1
        else:
            yield from sentences
    if exclude:
        logger.info("left out %d threads that share text with the excluded ones", left_out)


def _write_tokens(sentences: Iterable[str], path: Path) -> Counter[str]:
    split = lru_cache(200_000)(partial(tokens_of, build_tokenizer()))
    counts: Counter[str] = Counter()
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            tokens = [token for chunk in sentence.split() for token in split(chunk[:1000])]
            counts.update(tokens)
            file.write(" ".join(tokens) + "\n")
    return counts


def _glove(corpus: Path, counts: dict[str, int], options: EmbeddingOptions, epochs: int) -> np.ndarray:
    index = {word: number for number, word in enumerate(counts)}
    with corpus.open(encoding="utf-8") as file:
        sentences = ([index[word] for word in line.split() if word in index] for line in file)
        cooccurrences = count_cooccurrences(sentences, len(index), options.window)
    return fit_glove(cooccurrences, options.size, epochs, options.seed)


def _word2vec(corpus: Path, counts: dict[str, int], options: EmbeddingOptions, epochs: int) -> np.ndarray:
    workers = torch.get_num_threads()
    model = Word2Vec(
        sg=1, vector_size=options.size, window=options.window, min_count=1, seed=options.seed, workers=workers
    )
    model.build_vocab_from_freq(counts)
    model.train(corpus_file=str(corpus), total_words=sum(counts.values()), epochs=epochs)
    return model.wv[list(counts)]
