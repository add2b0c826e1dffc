"""The one training loop: Adam or SGD, early stopping, and resumption after a kill."""

import json
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm.auto import tqdm

from sa_hf.atomic import staged

logger = logging.getLogger(__name__)

# The share of the peak rate, as training goes from 0 to 1.
_SCHEDULES: dict[str, Callable[[float], float]] = {
    "adam": lambda progress: min(30 * progress, 1, 1.5 * (1 - progress)),
    "sgd": lambda progress: (1 + 10 * progress) ** -0.75,
}


class Stage(Protocol):
    name: str
    measure: str  # What `validate` returns.
    model: Any
    epochs: int
    optimizer: str
    rates: list[tuple[nn.Module, float]]  # A weight takes the peak rate of the first module that has it.

    def batches(self) -> list[list[Any]]:
        """One epoch's batches, drawn with the global random generators."""

    def loss(self, model: nn.Module, share: list[Any], batch: list[Any], progress: float) -> Tensor:
        """The part of the batch's loss that is due to `share`, this process's items of it."""

    def validate(self) -> float:
        """Higher is better."""


@dataclass
class _Run:
    """All that is needed to carry on after an epoch."""

    model: nn.Module
    optimizer: torch.optim.Optimizer
    scores: list[float]  # Before training, then after each epoch.
    best_weights: dict[str, Tensor]

    @property
    def stale_epochs(self) -> int:
        # On a tie the later epoch wins: a small validation set often can't tell epochs apart.
        return self.scores[::-1].index(max(self.scores))

    def record(self, score: float) -> None:
        self.scores.append(score)
        if self.stale_epochs == 0:
            self.best_weights = {name: value.clone() for name, value in self.model.state_dict().items()}

    def save(self, path: Path) -> None:
        moments = {f"moments{index}": state for index, state in self.optimizer.state_dict()["state"].items()}
        groups = {"model": self.model.state_dict(), "best": self.best_weights, **moments}
        tensors = {f"{group}/{name}": value for group, values in groups.items() for name, value in values.items()}
        with staged(path) as draft:
            save_file(tensors, draft, {"scores": json.dumps(self.scores)})

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            self.scores = json.loads(file.metadata()["scores"])
            for key in list(file.keys()):
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        self.model.load_state_dict(groups.pop("model"))
        self.best_weights = groups.pop("best")
        moments = {int(group.removeprefix("moments")): state for group, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def fit(stage: Stage, accelerator: Accelerator, state_folder: Path | None, seed: int, patience: int) -> float:
    """Leave `stage.model` with its best weights, and return their validation score."""
    model = accelerator.prepare(stage.model) if accelerator.num_processes > 1 else stage.model
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    run = _Run(stage.model, _optimizer(stage), [], {})
    state_file = state_folder and state_folder / f"{stage.name}.safetensors"
    if state_file and state_file.exists():
        run.load(state_file)
        logger.info("%s: resuming after epoch %d", stage.name, len(run.scores) - 1)
    else:
        run.record(_validate(stage))

    while (epoch := len(run.scores)) <= stage.epochs and run.stale_epochs < patience:
        # Seeding each epoch makes a resumed run equal an unbroken one.
        set_seed((seed * 1009 + epoch) % 2**32)
        batches = stage.batches()
        model.train()
        bar = tqdm(batches, f"{stage.name} {epoch}/{stage.epochs}", leave=False, disable=_hide_bar(accelerator))
        for step, batch in enumerate(bar):
            progress = (epoch - 1 + (step + 0.5) / len(batches)) / stage.epochs
            for group in run.optimizer.param_groups:
                group["lr"] = group["peak"] * _SCHEDULES[stage.optimizer](progress)
            share = batch[accelerator.process_index :: accelerator.num_processes]
            # Gradients are averaged over the processes, and one with no share must still take part.
            weight = accelerator.num_processes if share else 0
            accelerator.backward(stage.loss(model, share or batch, batch, progress) * weight)
            nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
            run.optimizer.step()
            run.optimizer.zero_grad()
        if not all(math.isfinite(parameter.detach().sum()) for parameter in parameters):
            raise FloatingPointError(f"the {stage.name} diverged in epoch {epoch}: lower its learning rate")
        run.record(_validate(stage))
        if accelerator.is_main_process:
            if state_file:
                run.save(state_file)
            logger.info("%s epoch %d: validation %s %.1f", stage.name, epoch, stage.measure, 100 * run.scores[-1])
    if run.stale_epochs == len(run.scores) - 1 and accelerator.is_main_process:
        logger.info("%s: no epoch was better on validation, so the starting weights are kept", stage.name)
    stage.model.load_state_dict(run.best_weights)
    stage.model.eval()
    return max(run.scores)


def _optimizer(stage: Stage) -> torch.optim.Optimizer:
    peak_of = {weight: rate for module, rate in reversed(stage.rates) for weight in module.parameters()}
    groups = [
        {"params": [weight for weight, peak in peak_of.items() if peak == rate and weight.requires_grad], "peak": rate}
        for rate in sorted(set(peak_of.values()))
    ]
    if stage.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, fused=True)
    return torch.optim.Adam(groups, fused=True)


def _hide_bar(accelerator: Accelerator) -> bool | None:
    return None if accelerator.is_local_main_process else True  # None: shown on a terminal only.


@torch.no_grad()
def _validate(stage: Stage) -> float:
    stage.model.eval()
    return stage.validate()
