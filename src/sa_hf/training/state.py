"""Naming saved state after what made it, so that a run resumes only from its own."""

import hashlib
import json
from typing import Any

from safetensors.torch import save
from torch import nn


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]


def weights_digest(model: nn.Module) -> str:
    return hashlib.sha256(save({name: value.contiguous() for name, value in model.state_dict().items()})).hexdigest()
