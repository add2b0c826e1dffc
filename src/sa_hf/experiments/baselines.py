"""Classifiers from scikit-learn on fixed representations of a sentence."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from sa_hf.evaluation.scores import score
from sa_hf.experiments.data import Split
from sa_hf.experiments.lab import Lab, Predictions
from sa_hf.experiments.neural import Neural
from sa_hf.text.tokenizer import TokenLookup, pad
from sa_hf.training.examples import sentences_in
from sa_hf.training.settings import Settings
from sa_hf.training.trainer import Trainer
from sa_hf.training.vocabulary import build_vocabulary

_CONCATENATED_WORDS = 20  # The paper's 100 would take 3 GB on MRDA, nearly all of it padding.

Featurise = Callable[[list[str]], Any]


@dataclass(frozen=True)
class Baseline:
    classifier: str  # maxent, mlp or svm
    features: str | Neural  # bag, concatenated, averaged, a sentence encoder's name, or a trained encoder

    @property
    def vectors(self) -> str | None:
        if isinstance(self.features, Neural):
            return self.features.vectors
        return "glove" if self.features in ("concatenated", "averaged") else None

    def predict(self, lab: Lab, split: Split, seed: int) -> Predictions:
        featurise = self._featuriser(lab, split, seed)
        if isinstance(self.features, Neural):
            split = self.features.on_target(split)
        train, validation = (featurise(list(sentences_in(threads))) for threads in (split.train, split.validation))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = [
                each.fit(train, split.ids(split.train)) for each in self._candidates(train.shape[0], lab.grid, seed)
            ]
        best = max(
            fitted,
            key=lambda each: score(split.ids(split.validation), each.predict(validation), split.labels)["macro_f1"],
        )
        return {
            name: best.predict(featurise(list(sentences_in(threads)))).tolist() for name, threads in split.tests.items()
        }

    def _candidates(self, rows: int, grid: bool, seed: int) -> Iterator[Any]:
        if self.classifier == "mlp":
            for units, batch in (
                product((100, 150, 200), (16, 32, 64)) if grid else [(100, 32 if rows < 10_000 else 256)]
            ):
                # Stop early or it only learns the training set by heart.
                for epochs in (5, 20) if rows < 10_000 else (3, 8):
                    yield MLPClassifier((units,), batch_size=min(batch, rows), max_iter=epochs, random_state=seed)
        else:
            for strength in (0.1, 1, 10):
                yield (
                    LinearSVC(C=strength / 10, dual=False)
                    if self.classifier == "svm"
                    else LogisticRegression(C=strength)
                )

    def _featuriser(self, lab: Lab, split: Split, seed: int) -> Featurise:
        if isinstance(self.features, Neural):
            return _encoded(self.features.trained(lab, split, seed))
        if self.features not in ("bag", "concatenated", "averaged"):
            return _encoded(Trainer(split.train, split.validation, split.labels, Settings(encoder=self.features)))
        torch.manual_seed(seed)
        settings = Settings(vectors=self.vectors and str(lab.vector_file(self.vectors)))
        tokenizer, vectors = build_vocabulary(sentences_in(split.train), settings)
        lookup = TokenLookup(tokenizer.backend_tokenizer)
        if vectors is None:
            bag = CountVectorizer(analyzer=list, vocabulary=range(len(tokenizer)), binary=True, dtype=np.float32)
            return lambda sentences: bag.transform(lookup(sentences))
        table = vectors.numpy()
        table[0] = 0  # Padding.
        if self.features == "averaged":
            return lambda sentences: np.stack([table[ids].mean(0) for ids in lookup(sentences)])
        filler = [0] * _CONCATENATED_WORDS
        return lambda sentences: table[pad([(ids + filler)[: len(filler)] for ids in lookup(sentences)])[0]].reshape(
            len(sentences), -1
        )


def _encoded(trainer: Trainer) -> Featurise:
    return lambda sentences: trainer.task.vectors(trainer.lookup(sentences)).cpu().numpy()
