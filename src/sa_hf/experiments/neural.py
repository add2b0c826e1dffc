"""The recurrent encoders and the CRFs as the paper has them, trained by the one trainer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, product

import torch

from sa_hf.experiments.data import Split
from sa_hf.experiments.lab import Lab, Predictions
from sa_hf.models import GraphCrf, GraphCrfConfig
from sa_hf.text.tokenizer import count_tokens
from sa_hf.training.examples import build_examples, sentences_in, size_of, source_of
from sa_hf.training.settings import Settings
from sa_hf.training.stages import CrfStage, EncoderStage
from sa_hf.training.task import Task
from sa_hf.training.trainer import Trainer

_SMALL = 10_000  # Sentences. Less data needs more epochs of smaller batches.


@dataclass(frozen=True)
class Neural:
    vectors: str | None = "glove"
    cell: str = "lstm"
    bidirectional: bool = True
    target: str | None = None
    reversal: float = 0
    optimizer: str = "adam"
    as_published: bool = True  # If not, with the pooling, word dropout and label balance of `sa-hf train`.

    def predict(self, lab: Lab, split: Split, seed: int) -> Predictions:
        trainer = self.trained(lab, split, seed)
        with torch.no_grad():
            return {
                name: trainer.task.local_scores(trainer.examples(test)).argmax(1).tolist()
                for name, test in split.tests.items()
            }

    def trained(self, lab: Lab, split: Split, seed: int) -> Trainer:
        return _trained(self, lab, split, seed)

    def on_target(self, split: Split) -> Split:
        """What is built on an adapted encoder trains on the target alone."""
        return replace(split, train=[thread for thread in split.train if self.target in (None, source_of(thread))])

    def candidates(self, lab: Lab, split: Split, seed: int) -> Iterator[Settings]:
        is_small = sum(map(size_of, split.train)) < _SMALL
        settings = Settings(
            vectors=self.vectors and str(lab.vector_file(self.vectors)),
            tune_vectors=True,
            max_vocabulary=10_000,
            cell=self.cell,
            bidirectional=self.bidirectional,
            target=self.target,
            reversal=self.reversal,
            optimizer=self.optimizer,
            epochs=2 if lab.quick else 10 if is_small else 3 if self.target else 5,
            batch_size=32 if is_small or self.optimizer == "sgd" else 128,
            seed=seed,
        )
        if self.as_published:
            settings = replace(settings, pooling="final", dropout=0.2, word_dropout=0, balance=0)
        if not lab.grid:
            yield settings
            return
        counts = count_tokens(sentences_in(split.train))
        total = counts.total()
        covered = list(accumulate(count / total for _, count in counts.most_common()))
        for dropout, batch, units, share in product((0, 0.2, 0.4), (16, 32, 64), (100, 150, 200), (0.85, 0.9, 0.95)):
            words = 1 + sum(each < share for each in covered)
            yield replace(
                settings, dropout=dropout, batch_size=batch, hidden_size=units, max_vocabulary=words, epochs=50
            )


@lru_cache(maxsize=1)  # The CRFs that follow an encoder share it.
def _trained(system: Neural, lab: Lab, split: Split, seed: int) -> Trainer:
    def attempts() -> Iterator[tuple[float, Trainer]]:
        for settings in system.candidates(lab, split, seed):
            trainer = Trainer(split.train, split.validation, split.labels, settings)
            yield trainer.fit(EncoderStage(trainer.task)), trainer

    return max(attempts(), key=lambda attempt: attempt[0])[1]


@dataclass(frozen=True)
class Crf:
    encoder: Neural
    structure: str

    @property
    def vectors(self) -> str | None:
        return self.encoder.vectors

    def predict(self, lab: Lab, split: Split, seed: int) -> Predictions:
        trainer = self.encoder.trained(lab, split, seed)
        tagger = trainer.tagger
        config = GraphCrfConfig(
            id2label=tagger.config.id2label, input_size=tagger.config.crf.input_size, structure=self.structure
        )
        tagger.crf = GraphCrf(config).to(tagger.device)
        tagger.crf.node.load_state_dict(tagger.encoder.act_head.state_dict())
        if self.encoder.as_published:
            tagger.crf.position.requires_grad_(False)  # They stay at zero: the paper has no such features.

        train = build_examples(self.encoder.on_target(split).train, trainer.lookup, split.labels, trainer.sources)
        epochs = 1 if lab.quick else 15 if len(train.ids) < _SMALL else 3
        settings = replace(trainer.task.settings, crf_epochs=epochs, crf_sentences=30_000, word_dropout=0.1)
        task = Task(tagger, train, trainer.task.validation, settings)
        trainer.fit(CrfStage(task))
        with torch.no_grad():
            return {
                name: task.marginals(trainer.examples(test)).argmax(1).tolist() for name, test in split.tests.items()
            }
