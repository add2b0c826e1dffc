"""What each step of training optimises, and how it is scored."""

import torch
from torch import Tensor, nn

from sa_hf.models.base import UNLABELLED
from sa_hf.training import sampling
from sa_hf.training.examples import Span, rows_of
from sa_hf.training.task import Task

_SENTENCES_A_CRF_STEP = 512
_USUAL_ERROR = 0.14
_CLEAR_GAIN = 5.0  # In log-likelihood.


class EncoderStage:
    name, measure = "encoder", "macro-F1"

    def __init__(self, task: Task) -> None:
        self.task, self.model, self.epochs = task, task.tagger.encoder, task.settings.epochs
        self.rates, self.optimizer = task.encoder_rates(task.settings.learning_rate), task.settings.optimizer

    def batches(self) -> list[list[int]]:
        task = self.task
        return sampling.sentence_batches(task.train, task.settings.batch_size, task.adapts, task.target)

    def loss(self, model: nn.Module, share: list[int], batch: list[int], progress: float) -> Tensor:
        return self.task.encoder_loss(model, share, batch, progress)[0]

    def validate(self) -> float:
        return self.task.macro_f1(self.task.local_scores(self.task.validation))


class CrfStage:
    name, measure, optimizer = "crf", "macro-F1", "adam"

    def __init__(self, task: Task) -> None:
        self.task, self.model, self.epochs = task, task.tagger.crf, task.settings.crf_epochs
        self.rates: list[tuple[nn.Module, float]] = [(self.model, task.settings.crf_learning_rate)]
        self.validation_vectors = task.vectors(task.validation.ids)
        self.threads = sampling.best_labelled(task.train, task.settings.crf_sentences)
        self.slot_of_row = {row: slot for slot, row in enumerate(rows_of(self.threads))}
        self.train_vectors = torch.empty(0)

    def batches(self) -> list[list[Span]]:
        # The encoder is too sure of sentences it trained on, which would leave the CRF nothing to learn.
        # Hiding words and features makes it about as unsure as on new text.
        if self.task.tagger.encoder.backbone is None or not len(self.train_vectors):
            ids = [self.task.train.ids[row] for row in self.slot_of_row]
            self.train_vectors = self.task.vectors(ids, hide_words=True)
        return sampling.span_batches(self.threads, _SENTENCES_A_CRF_STEP)

    def loss(self, model: nn.Module, share: list[Span], batch: list[Span], progress: float) -> Tensor:
        return self.task.crf_loss(
            model, self.train_vectors[[self.slot_of_row[row] for row in rows_of(share)]], share, batch
        )

    def validate(self) -> float:
        return self.task.macro_f1(self.task.marginals(self.task.validation, self.validation_vectors))


class _Joined(nn.Module):
    """Distributed training needs one module whose one call uses both models."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task, self.tagger = task, task.tagger

    def forward(self, share: list[Span], batch: list[Span], progress: float) -> Tensor:
        # The act head goes on learning too, so that the encoder still works by itself.
        local_loss, vectors = self.task.encoder_loss(self.tagger.encoder, rows_of(share), rows_of(batch), progress)
        return local_loss + 2 * self.task.crf_loss(self.tagger.crf, vectors, share, batch)


class JointStage:
    """The CRF's gradient, found by belief propagation, flows on into the encoder."""

    name, optimizer = "joint", "adam"

    def __init__(self, task: Task) -> None:
        self.task, self.model, self.epochs = task, _Joined(task), task.settings.joint_epochs
        error, has_every_label = self._starting_fit() if task.settings.start else (0, False)
        # A tagger that is nearly right needs small steps to stay so. One that faces a new task needs large ones.
        boldness = min(max(error / _USUAL_ERROR, 1) ** 2, 8)
        # What adapting gains is in text that validation can't score.
        self.is_nearly_right = has_every_label and error <= _USUAL_ERROR and task.target is None
        self.has_moved = False
        self.rates = task.encoder_rates(boldness * task.settings.learning_rate / 8)
        self.rates.append((task.tagger.crf, boldness * task.settings.crf_learning_rate / 4))
        # On the few threads that fine-tuning can spare, macro-F1 is mostly noise.
        self.measure = "likelihood" if task.settings.start else "macro-F1"

    @torch.no_grad()
    def _starting_fit(self) -> tuple[float, bool]:
        """The share of the training labels that it gets wrong, and whether it gets each of them right somewhere."""
        train = self.task.train
        spans = sampling.best_labelled(train, 4096)
        sample = train._replace(ids=[train.ids[row] for row in rows_of(spans)], threads=spans)
        labels = train.labels[rows_of(spans)]
        is_right, is_known = self.task.marginals(sample).argmax(1).cpu() == labels, labels != UNLABELLED
        return 1 - float(is_right.sum() / is_known.sum()), labels[is_right].unique().equal(labels[is_known].unique())

    def batches(self) -> list[list[Span]]:
        task, self.has_moved = self.task, True
        return sampling.joint_batches(task.train, 2 * task.settings.batch_size, task.target)

    def loss(self, model: nn.Module, share: list[Span], batch: list[Span], progress: float) -> Tensor:
        return model(share, batch, progress)

    def validate(self) -> float:
        task = self.task
        if self.measure == "macro-F1":
            return task.macro_f1(task.marginals(task.validation))
        marginals = task.marginals(task.validation, label_offsets=task.label_offsets).cpu()
        loss = nn.functional.nll_loss(marginals.clamp(min=1e-9).log(), task.validation.labels, reduction="sum")
        # A good tagger gives way only to a clearly better one: a small gain on a few threads is mostly luck.
        loss += _CLEAR_GAIN * (self.is_nearly_right and self.has_moved)
        return float((-loss / (task.validation.labels != UNLABELLED).sum()).exp())
