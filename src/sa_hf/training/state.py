"""Naming saved state after what made it, so that a run resumes only from its own."""

import hashlib
import json
from typing import Any

from safetensors.torch import save
from torch import nn

from sa_hf.thread import Thread, links_of


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]


def content(threads: list[Thread]) -> list[Any]:
    """All that training reads of these threads. Their origins, which change when a file moves, are left out."""
    return [
        [thread.get("source"), links_of(thread), [(each["sentences"], each["acts"]) for each in thread["comments"]]]
        for thread in threads
    ]


def weights_digest(model: nn.Module) -> str:
    return hashlib.sha256(save({name: value.contiguous() for name, value in model.state_dict().items()})).hexdigest()
