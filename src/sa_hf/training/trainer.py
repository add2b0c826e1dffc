"""From labelled threads to a trained tagger."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import set_seed
from torch import Tensor, nn

from sa_hf.errors import InputError
from sa_hf.models.base import UNLABELLED
from sa_hf.models.graphs import build_graph
from sa_hf.text.tokenizer import lookup_for
from sa_hf.thread import Thread
from sa_hf.training.calibration import fit_temperature
from sa_hf.training.examples import Examples, build_examples, source_of
from sa_hf.training.loop import Stage, fit
from sa_hf.training.saving import round_as_stored
from sa_hf.training.settings import Settings
from sa_hf.training.stages import CrfStage, EncoderStage, JointStage
from sa_hf.training.starting import start_tagger
from sa_hf.training.state import content, fingerprint, weights_digest
from sa_hf.training.task import Task


class Trainer:
    """Trains `self.tagger` on threads whose comments all have `sentences` and `acts`.

    With a `state_folder`, the same calls resume a killed run. `teacher_scores` has probabilities,
    [N, K], for the training sentences.
    """

    def __init__(
        self,
        train: list[Thread],
        validation: list[Thread],
        labels: list[str],
        settings: Settings,
        state_folder: Path | None = None,
        teacher_scores: Tensor | None = None,
    ) -> None:
        handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
        # `Task` chooses the precision. A launcher's fp16 would scale the loss, and nothing here unscales it.
        is_cpu = not torch.accelerator.is_available()
        self.accelerator = Accelerator(cpu=is_cpu, mixed_precision="no", kwargs_handlers=handlers)
        self.labels, self.sources = labels, sorted(set(map(source_of, train)))
        if settings.target and (settings.target not in self.sources or len(self.sources) < 2):
            raise InputError(
                f"the target must be one of several sources, and they are: {', '.join(map(repr, self.sources))}"
            )
        set_seed(settings.seed)
        tagger, self.tokenizer = start_tagger(train, labels, len(self.sources) if settings.reversal else 0, settings)
        self.tagger: Any = tagger.to(self.accelerator.device)
        self.lookup = lookup_for(self.tokenizer.backend_tokenizer, is_ours=tagger.encoder.backbone is None)

        examples = self.examples(train, teacher_scores), self.examples(validation)
        for name, each in zip(("training", "validation"), examples, strict=True):
            if not each.has_target.any():
                raise InputError(f"the {name} data has no labelled sentence")
            # A thread too dense for the structure should fail now, and not after the encoder has trained.
            build_graph([max(each.threads, key=lambda span: span.size).comment_sizes], tagger.config.crf.structure)

        width = None if tagger.encoder.backbone is None else tagger.config.encoder.vector_size
        target = self.sources.index(settings.target) if settings.target else None
        if target is not None and not examples[0].has_target[examples[0].domains != target].any():
            raise InputError(f"adapting to {settings.target!r} needs labels from another source")
        self.task = Task(tagger, *examples, settings.completed(width), target)
        self.state_folder = state_folder and state_folder / fingerprint(
            [
                content(train),
                content(validation),
                asdict(settings),
                weights_digest(tagger),
                examples[0].targets.sum(0).tolist(),
            ]
        )

    def examples(self, threads: list[Thread], teacher_scores: Tensor | None = None) -> Examples:
        return build_examples(threads, self.lookup, self.labels, self.sources, teacher_scores)

    def fit(self, stage: Stage) -> float:
        return fit(stage, self.accelerator, self.state_folder, self.task.settings.seed, self.task.settings.patience)

    def run(self) -> None:
        task, settings = self.task, self.task.settings
        if settings.epochs:
            with _retaining(self.tagger.encoder.backbone, settings.retain):
                self.fit(EncoderStage(task))
            self.tagger.crf.node.load_state_dict(self.tagger.encoder.act_head.state_dict())
        if settings.crf_epochs:
            self.fit(CrfStage(task))
        if settings.joint_epochs:
            self.fit(JointStage(task))
        round_as_stored(self.tagger.eval(), settings.quantise)
        with torch.no_grad():
            known = task.validation.labels != UNLABELLED
            marginals = task.marginals(task.validation).cpu()
        self.tagger.config.crf.temperature = fit_temperature(marginals[known], task.validation.labels[known])


@contextmanager
def _retaining(backbone: nn.Module | None, share: float) -> Iterator[None]:
    """Going part of the way back to the pretrained weights undoes some of what was learnt by heart."""
    pairs = [(weight, weight.detach().clone()) for weight in backbone.parameters()] if backbone and share else []
    yield
    for weight, first in pairs:
        weight.detach().lerp_(first, share)
