"""A teacher's probabilities for every sentence, saved as they come so that a stopped run loses little."""

import logging
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from sa_hf.atomic import staged
from sa_hf.batching import batches
from sa_hf.tagging import Tagger
from sa_hf.thread import Thread
from sa_hf.training.examples import size_of
from sa_hf.training.state import content, fingerprint, weights_digest

logger = logging.getLogger(__name__)

_SENTENCES_A_FILE = 50_000


def teacher_scores(teacher: Tagger, threads: list[Thread], folder: Path) -> Tensor:
    """[N, K], for the N sentences of `threads`."""
    weights, parts = weights_digest(teacher.model), []
    groups = list(batches(threads, _SENTENCES_A_FILE, size_of))
    for number, group in enumerate(groups, 1):
        file = folder / f"teacher-{fingerprint([weights, content(group)])}.safetensors"
        if not file.exists():
            with staged(file) as draft:
                save_file({"scores": teacher.marginals(group).contiguous()}, draft)
            logger.info("the teacher has labelled part %d of %d", number, len(groups))
        parts.append(load_file(file)["scores"])
    return torch.cat(parts)
