"""Opening a checkpoint, with a plain message for each way that can fail."""

from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError, StrictDataclassError
from transformers import AutoModel, AutoTokenizer, PreTrainedConfig
from transformers.utils.logging import get_verbosity, set_tqdm_hook, set_verbosity, set_verbosity_error

from sa_hf import DEFAULT_CHECKPOINT
from sa_hf.errors import InputError
from sa_hf.models import SpeechActTagger, SpeechActTaggerConfig

BUNDLED = {name: str(Path(DEFAULT_CHECKPOINT).with_name(name)) for name in ("fast", "accurate")}


def load_checkpoint(model: str | PathLike[str], **hub_options: Any) -> tuple[SpeechActTagger, Any]:
    """The tagger and tokenizer of a bundled name, a folder or a Hub id."""
    name = BUNDLED.get(model, model) if isinstance(model, str) else str(model)
    is_local = Path(name).exists()
    if not is_local and (name.count("/") != 1 or name.startswith((".", "/"))):
        raise InputError(f"no model {name!r}: give a folder, a Hub id like user/name, or one of: {', '.join(BUNDLED)}")
    if is_local and not Path(name, "config.json").is_file():
        raise InputError(f"{name} is not a checkpoint: it should be a folder with a config.json")
    # These weights load in an instant, and a progress bar for that is noise.
    hook = set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        settings, _ = PreTrainedConfig.get_config_dict(name, **hub_options)
        if (model_type := settings.get("model_type")) != SpeechActTaggerConfig.model_type:
            raise InputError(f"{name} is not an sa_hf tagger: its model type is {model_type!r}")
        tagger = SpeechActTagger.from_pretrained(name, **hub_options)
        return tagger, _load_tokenizer(name, tagger, hub_options)
    except (OSError, RuntimeError, HFValidationError, StrictDataclassError) as error:
        raise InputError(f"can't load {name}: {error}") from error
    finally:
        set_tqdm_hook(hook)


def load_transformer(name: str) -> tuple[Any, Any]:
    """A pretrained text encoder and its tokenizer, from a Hub id or a folder."""
    verbosity = get_verbosity()
    set_verbosity_error()  # It would list the pretraining head that we leave behind.
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        safe = {"use_safetensors": True, "trust_remote_code": False, "attn_implementation": "eager"}
        model, info = AutoModel.from_pretrained(name, dtype="float32", output_loading_info=True, **safe)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"can't load {name}: {error}") from error
    finally:
        set_verbosity(verbosity)
    if missing := sorted(key for key in info["missing_keys"] if "pooler" not in key):
        raise InputError(f"{name} lacks some of its weights, such as {missing[0]}")
    return model, tokenizer


def _load_tokenizer(name: str, tagger: SpeechActTagger, hub_options: dict[str, Any]) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, config=tagger.config, trust_remote_code=False, **hub_options)
    except (ValueError, KeyError) as error:
        raise InputError(f"{name}: its tokenizer.json is missing or damaged") from error
    if len(tokenizer) != tagger.config.encoder.vocab_size:
        raise InputError(f"{name}: its tokenizer doesn't belong to its weights")
    return tokenizer
