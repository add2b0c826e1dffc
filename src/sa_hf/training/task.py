"""A tagger with its data: the losses and scores that the stages of training share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from sa_hf.batching import batches
from sa_hf.evaluation.scores import score
from sa_hf.models import SpeechActTagger
from sa_hf.models.base import UNLABELLED
from sa_hf.models.gradients import reversal_schedule
from sa_hf.models.precision import has_fast_bfloat16
from sa_hf.text.tokenizer import UNKNOWN_ID, pad
from sa_hf.training.examples import Examples, Span, rows_of
from sa_hf.training.settings import Settings


@dataclass
class Task:
    tagger: SpeechActTagger
    train: Examples
    validation: Examples
    settings: Settings
    target: int | None = None  # The domain to adapt to.

    @property
    def adapts(self) -> bool:
        return self.tagger.encoder.domain_head is not None

    @cached_property
    def label_offsets(self) -> Tensor:
        """Training with the labels' log frequencies added, and tagging without, favours the rare ones."""
        labels, shares = self.train.labels, self.train.shares
        counts = labels[labels != UNLABELLED].bincount(minlength=self.tagger.config.num_labels)
        return self.settings.balance * (counts if shares is None else shares.sum(0)).clamp(min=1).log().to(self.device)

    @property
    def device(self) -> torch.device:
        return self.tagger.device

    def mixed_precision(self, wanted: bool = True) -> torch.autocast:
        is_on = wanted and self.settings.mixed_precision and has_fast_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16 if is_on else None, is_on)

    def inputs(self, ids: Sequence[list[int]], hide_words: bool) -> tuple[Tensor, Tensor]:
        padded, mask = (torch.from_numpy(array).to(self.device) for array in pad(ids))
        if hide_words and self.tagger.encoder.backbone is None:
            is_hidden = torch.rand(padded.shape, device=self.device) < self.settings.word_dropout
            padded = padded.masked_fill(is_hidden, UNKNOWN_ID)
        return padded, mask

    @torch.no_grad()
    def vectors(self, ids: Sequence[list[int]], hide_words: bool = False) -> Tensor:
        encoder = self.tagger.encoder.eval()
        with self.mixed_precision(encoder.backbone is not None):
            return torch.cat([encoder.encode(*self.inputs(part, hide_words)) for part in batches(ids, 8192)])

    def local_scores(self, examples: Examples) -> Tensor:
        encoder = self.tagger.encoder
        return encoder.label_logits(encoder.act_head(self.vectors(examples.ids)))

    def marginals(self, examples: Examples, vectors: Tensor | None = None, **options: Any) -> Tensor:
        vectors = self.vectors(examples.ids) if vectors is None else vectors
        _, sizes, links = zip(*examples.threads, strict=True)
        return self.tagger.crf(vectors, sizes, links=links, **options).marginals

    def macro_f1(self, scores: Tensor) -> float:
        known = self.validation.labels != UNLABELLED
        names = list(self.tagger.config.id2label.values())
        return score(self.validation.labels[known].tolist(), scores.argmax(1).cpu()[known].tolist(), names)["macro_f1"]

    def encoder_loss(
        self, encoder: nn.Module, rows: list[int], all_rows: list[int], progress: float
    ) -> tuple[Tensor, Tensor]:
        """The part that `rows` have in the loss of `all_rows`, and their vectors."""
        with self.mixed_precision():
            output = encoder(
                *self.inputs([self.train.ids[row] for row in rows], hide_words=True),
                labels=self.train.targets[rows].to(self.device),
                domains=self.train.domains[rows].to(self.device) if self.adapts else None,
                reversal=self.settings.reversal * reversal_schedule(progress),
                label_offsets=self.label_offsets,
            )
        loss = output.act_losses.sum() / max(int(self.has_target[all_rows].sum()), 1)
        return loss + (output.domain_losses.sum() / len(all_rows) if self.adapts else 0), output.vectors

    def crf_loss(self, crf: nn.Module, vectors: Tensor, spans: list[Span], all_spans: list[Span]) -> Tensor:
        """The part that `spans` have in the loss of `all_spans`. Every sentence counts the same."""
        _, sizes, links = zip(*spans, strict=True)
        targets = self.train.targets[rows_of(spans)].to(self.device)
        vectors = nn.functional.dropout(vectors, self.settings.dropout)
        losses = crf(vectors, sizes, targets, self.label_offsets, links).thread_losses
        return losses @ losses.new_tensor([span.size for span in spans]) / sum(span.size for span in all_spans)

    @cached_property
    def has_target(self) -> Tensor:
        return self.train.has_target

    def encoder_rates(self, rate: float) -> list[tuple[nn.Module, float]]:
        encoder = self.tagger.encoder
        words = (
            encoder.get_input_embeddings(),
            rate * (self.settings.vector_rate if self.settings.has_pretrained_vectors else 1),
        )
        if encoder.backbone is None:
            return [words, (encoder, rate)]
        # A transformer's rate is too small for heads that start from nothing.
        return [words, (encoder.backbone, rate), (encoder, 10 * rate)]
