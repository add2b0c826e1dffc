"""The classifiers that sa_hf is timed against. Each is trained here, and maps sentences to label indices."""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from torch import nn

from sa_hf.batching import batches

Classifier = Callable[[list[str]], list[int]]
tokenize = re.compile(r"\w+|[^\w\s]").findall


class StockBLstm(nn.Module):
    """The paper's encoder as it is usually written."""

    def __init__(self, sentences: list[str]) -> None:
        super().__init__()
        counts = Counter(token for sentence in sentences for token in tokenize(sentence.lower()))
        self.vocabulary = {token: index for index, (token, _) in enumerate(counts.most_common(19_998), 2)}
        self.embedding = nn.Embedding(20_000, 300)
        self.lstm = nn.LSTM(300, 128, bidirectional=True, batch_first=True)
        self.head = nn.Linear(256, 6)

    def logits(self, batch: list[str]) -> torch.Tensor:
        rows = [[self.vocabulary.get(token, 1) for token in tokenize(text.lower())] or [1] for text in batch]
        words = self.embedding(nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True))
        _, (final, _) = self.lstm(nn.utils.rnn.pack_padded_sequence(words, list(map(len, rows)), True, False))
        return self.head(torch.cat(list(final), 1))

    @torch.inference_mode()
    def forward(self, sentences: list[str]) -> list[int]:
        return [label for batch in batches(sentences, 64) for label in self.logits(batch).argmax(1).tolist()]

    def train_epoch(self, sentences: list[str], labels: list[int]) -> None:
        optimizer = torch.optim.Adam(self.parameters(), 2e-3, fused=True)
        for rows in batches(random.sample(range(len(labels)), len(labels)), 64):
            logits = self.logits([sentences[row] for row in rows])
            nn.functional.cross_entropy(logits, torch.tensor([labels[row] for row in rows])).backward()
            optimizer.step()
            optimizer.zero_grad()


def fasttext_trigrams(sentences: list[str], labels: list[int]) -> Classifier:
    import fasttext

    def line(text: str) -> str:
        return " ".join(tokenize(text.lower()))

    with tempfile.TemporaryDirectory() as folder:
        lines = [f"__label__{label} {line(text)}\n" for text, label in zip(sentences, labels, strict=True)]
        (file := Path(folder, "train.txt")).write_text("".join(random.sample(lines, len(lines))), "utf-8")
        model = fasttext.train_supervised(str(file), wordNgrams=3, epoch=10, lr=0.5, dim=50, thread=2, verbose=0)
    return lambda texts: [int(best.rpartition("_")[2]) for [best] in model.predict(list(map(line, texts)))[0]]


def tfidf_svm(sentences: list[str], labels: list[int]) -> Classifier:
    words = TfidfVectorizer(tokenizer=tokenize, token_pattern=None, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2, sublinear_tf=True)
    model = make_pipeline(make_union(words, characters), LinearSVC(C=0.3, class_weight="balanced")).fit(
        sentences, labels
    )
    return lambda texts: model.predict(texts).tolist()


def minilm_pipeline() -> Callable[[list[str]], object]:
    """For timing only: its head is untrained, which costs the same."""
    name = "sentence-transformers/all-MiniLM-L6-v2"
    classify = transformers.pipeline("text-classification", name, device="cpu", model_kwargs={"num_labels": 6})
    return lambda texts: classify(sorted(texts, key=len), batch_size=32, truncation=True, max_length=96)
