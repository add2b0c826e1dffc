"""Writing a checkpoint folder: small, and whole or not at all."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sa_hf.models import SpeechActTagger


def _stored_weights(tagger: SpeechActTagger, quantise: bool) -> dict[str, Tensor]:
    """Word vectors and transformers are nearly all of the size, and need few bits. Loading widens them again."""
    words = tagger.encoder.get_input_embeddings().weight

    def stored_type(name: str, weight: Tensor) -> torch.dtype:
        if weight is words and quantise:
            return torch.float8_e4m3fn
        if name.startswith("encoder.backbone.") and weight.is_floating_point():
            return torch.bfloat16
        return torch.float16 if weight is words else weight.dtype

    return {
        name: weight.detach().to(stored_type(name, weight))
        for name, weight in tagger.state_dict(keep_vars=True).items()
    }


def round_as_stored(tagger: SpeechActTagger, quantise: bool) -> None:
    tagger.load_state_dict(_stored_weights(tagger, quantise))


def save_checkpoint(
    tagger: SpeechActTagger,
    tokenizer: Any,
    output: Path,
    quantise: bool = False,
    finish: Callable[[Path], None] = lambda _: None,
) -> None:
    """`finish` may add files to the checkpoint before it is moved into place."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".sa-hf-", dir=output) as folder:
        draft = Path(folder)
        tagger.save_pretrained(draft, state_dict=_stored_weights(tagger, quantise))
        tokenizer.save_pretrained(draft)
        finish(draft)
        # The config goes last: without it, nothing takes the folder for a checkpoint.
        (output / "config.json").unlink(missing_ok=True)
        for file in sorted(draft.iterdir(), key=lambda file: file.name == "config.json"):
            shutil.copymode(draft / "config.json", file)  # safetensors makes its files private.
            file.replace(output / file.name)
