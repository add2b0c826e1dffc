"""The settings saved in a checkpoint's config.json."""

from typing import Any, ClassVar, Literal

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from sa_hf.errors import InputError
from sa_hf.models.belief_propagation import Schedule
from sa_hf.structures import STRUCTURES
from sa_hf.thread import LABELS

FORMAT_VERSION = 2


class VersionedConfig(PreTrainedConfig):
    format_version: int = FORMAT_VERSION
    state_labels: list[int] | None = None  # Each state's label, where fine-tuning has merged or split some.

    @property
    def num_states(self) -> int:
        return len(self.state_labels or self.id2label)

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"this checkpoint has format version {self.format_version}, and this sa_hf reads "
                f"up to {FORMAT_VERSION}. Upgrade sa_hf"
            )
        self.format_version = FORMAT_VERSION  # Older versions only lack keys, whose defaults are what they did.
        labels: dict[int, str] | None = getattr(self, "id2label", None)
        if labels is None and "num_labels" not in kwargs:
            self.id2label = dict(enumerate(LABELS))
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in self.id2label.items()}
        if self.state_labels is not None and set(self.state_labels) != set(self.id2label):
            raise InputError("state_labels must hold the index of every label, and nothing else")


@strict
class SpeechActEncoderConfig(VersionedConfig):
    model_type = "speech-act-encoder"

    backbone: dict[str, Any] | None = None  # A transformer's config. Without one, the encoder is recurrent.
    vocab_size: int = 20_000
    embedding_size: int = 128
    hidden_size: int = 128
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = True
    pooling: Literal["final", "max", "mean"] = "max"
    dropout: float | int = 0.3
    num_domains: int = 0
    domain_hidden_size: int = 100

    @property
    def vector_size(self) -> int:
        if self.backbone:
            return self.backbone["hidden_size"]
        return self.hidden_size * (2 if self.bidirectional else 1)


@strict
class GraphCrfConfig(VersionedConfig):
    model_type = "speech-act-crf"

    input_size: int = 256
    structure: str = "LC-LC1"
    temperature: float | int = 1.0
    damping: float | int = Schedule().damping
    max_iterations: int = Schedule().max_iterations
    tolerance: float | int = Schedule().tolerance

    def __post_init__(self, **kwargs: Any) -> None:
        if self.structure not in STRUCTURES:
            raise InputError(f"unknown structure {self.structure!r}; choose from {', '.join(STRUCTURES)}")
        if not self.temperature > 0:
            raise InputError(f"temperature must be above 0, not {self.temperature}")
        if not 0 <= self.damping < 1:
            raise InputError(f"damping must be at least 0 and below 1, not {self.damping}")
        super().__post_init__(**kwargs)


@strict
class SpeechActTaggerConfig(VersionedConfig):
    """A tagger takes its labels from its encoder."""

    model_type = "speech-act-tagger"
    sub_configs: ClassVar = {"encoder": SpeechActEncoderConfig, "crf": GraphCrfConfig}

    encoder: Any = None
    crf: Any = None

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.encoder, SpeechActEncoderConfig):
            self.encoder = SpeechActEncoderConfig(**{"id2label": self.id2label, **(self.encoder or {})})
        self.id2label = self.encoder.id2label
        if not isinstance(self.crf, GraphCrfConfig):
            fitting = {"input_size": self.encoder.vector_size, "id2label": self.id2label}
            self.crf = GraphCrfConfig(**fitting | (self.crf or {}))
        if (self.crf.input_size, self.crf.id2label) != (self.encoder.vector_size, self.id2label):
            raise InputError("the CRF's input_size and labels must be the encoder's vector_size and labels")
        super().__post_init__(**kwargs)
