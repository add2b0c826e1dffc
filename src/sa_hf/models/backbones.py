"""Any transformers text encoder, described by plain settings inside our own config."""

from typing import Any

from transformers import CONFIG_MAPPING, AutoModel, PreTrainedConfig, PreTrainedModel

from sa_hf.errors import InputError


def describe_backbone(config: PreTrainedConfig) -> dict[str, Any]:
    # Some architectures have another name for their width.
    return _architecture(config.model_type, config.to_dict()) | {
        "model_type": config.model_type,
        "hidden_size": config.hidden_size,
    }


def build_backbone(settings: dict[str, Any]) -> PreTrainedModel:
    model_type = str(settings.get("model_type"))
    if model_type not in CONFIG_MAPPING:
        raise InputError(f"this version of transformers has no model of type {model_type!r}")
    config = CONFIG_MAPPING[model_type](**_architecture(model_type, settings))
    # Sentences are too short to gain from fused attention, and on a CPU its backward pass is slow.
    backbone = AutoModel.from_config(config, attn_implementation="eager", trust_remote_code=False)
    if getattr(backbone, "pooler", None) is not None:
        backbone.pooler = None
    return backbone


def _architecture(model_type: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Only the keys that this architecture adds. The general ones can name code to download."""
    own = CONFIG_MAPPING[model_type]().to_dict().keys() - PreTrainedConfig().to_dict().keys()
    return {key: value for key, value in settings.items() if key in own and not key.startswith("_")}
