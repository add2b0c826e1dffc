"""The training settings. Each field is also an option of `sa-hf train`."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from sa_hf.errors import InputError
from sa_hf.structures import STRUCTURES

STATE_FOLDER = ".training"  # Inside the output folder, until the run ends.
UNLABELLED_SOURCE = "unlabelled"


def _setting(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"help": help, **details})


def _by_model(kind: type, help: str, **details: Any) -> Any:
    """A setting whose default depends on the model: see `Settings.completed`."""
    return _setting(None, help, kind=kind, **details)


@dataclass(frozen=True)
class Settings:
    start: str | None = _setting(None, "a checkpoint to fine-tune, with any tagset", flag="--from")
    encoder: str | None = _setting(None, "a Hub model or folder to use as the sentence encoder (default: recurrent)")
    retain: float = _setting(0.0, "share of a transformer's first weights to mix back in", minimum=0, below=1)
    vectors: str | None = _setting(None, "word vectors: a file, a Hub model or a folder (default: random)", of="words")
    tune_vectors: bool = _setting(False, "train pretrained word vectors too; random ones are always trained")
    vector_rate: float = _setting(1.0, "pretrained vectors' learning rate, as a share of the encoder's", minimum=0)
    quantise: bool = _setting(False, "store the word vectors in 8 bits and not 16")
    embedding_size: int = _setting(128, "width of the word vectors; wider ones are reduced", minimum=1, of="words")
    max_vocabulary: int = _setting(25_000, "most words to keep", minimum=1, of="words")
    cell: str = _setting("lstm", "recurrent cell", choices=("lstm", "gru"), of="words")
    bidirectional: bool = _setting(True, "read each sentence both ways", of="words")
    hidden_size: int = _setting(128, "recurrent units each way", minimum=1, of="words")
    pooling: str = _setting("max", "how states become a vector", choices=("final", "max", "mean"), of="words")
    structure: str = _setting("LC-LC1", "the CRF's graph, as INTRA-ACROSS", choices=STRUCTURES, of="crf")
    dropout: float = _setting(0.25, "dropout on word and sentence vectors", minimum=0, below=1)
    word_dropout: float = _setting(0.1, "share of words hidden from a recurrent encoder", minimum=0, below=1)
    reversal: float = _setting(0.1, "final weight of the reversed gradient; 0 turns adaptation off", minimum=0)
    target: str | None = _setting(None, "the source to adapt to, which then fills half of each batch")
    balance: float = _setting(0.25, "favour rare labels: 0 not at all, 1 as if all were equally common", minimum=0)
    epochs: int = _by_model(int, "most epochs for the encoder (default: 12, or 3 for a transformer)", minimum=0)
    crf_epochs: int = _by_model(int, "most epochs for the CRF (default: 4)", minimum=0)
    joint_epochs: int = _by_model(int, "most epochs for both together (default: 0, or 20 with --from)", minimum=0)
    crf_sentences: int = _setting(60_000, "most sentences for the CRF's own step, best labelled first", minimum=1)
    patience: int = _setting(5, "stop after this many epochs without a better validation score", minimum=1)
    batch_size: int = _setting(64, "sentences a step for the encoder", minimum=1)
    optimizer: str = _setting("adam", "sgd has the paper's momentum and decay", choices=("adam", "sgd"))
    learning_rate: float = _by_model(float, "the encoder's peak rate (default: to suit the model)", minimum=0)
    crf_learning_rate: float = _setting(2e-3, "the CRF's peak rate", minimum=0)
    mixed_precision: bool = _setting(True, "compute the encoder in bfloat16 where the hardware has it")
    seed: int = _setting(0, "seed for everything random", minimum=0, below=2**31)

    def __post_init__(self) -> None:
        if self.start and self.encoder:
            raise InputError("give --from or --encoder, not both")
        if self.retain and not self.encoder:
            raise InputError("--retain needs --encoder")
        for setting in fields(self):
            value, details = getattr(self, setting.name), setting.metadata
            if value == setting.default:
                continue
            if "choices" in details and value not in details["choices"]:
                raise InputError(f"{setting.name} must be one of {', '.join(details['choices'])}, not {value!r}")
            if "minimum" in details and not details["minimum"] <= value < details.get("below", float("inf")):
                upper = f" and below {details['below']}" if "below" in details else ""
                raise InputError(f"{setting.name} must be at least {details['minimum']}{upper}, not {value}")
            if (self.start and "of" in details) or (self.encoder and details.get("of") == "words"):
                raise InputError(f"{setting.name} can't be set here: it is fixed by {self.start or self.encoder}")

    @property
    def has_pretrained_vectors(self) -> bool:
        return any((self.start, self.encoder, self.vectors))

    def completed(self, transformer_width: int | None) -> "Settings":
        """With the defaults that depend on the model filled in."""
        # Wider transformers need smaller steps.
        rate = 4e-3 if transformer_width is None else min(1.5e-4 * (384 / transformer_width) ** 2, 1e-3)
        defaults: dict[str, Any] = {
            "epochs": 0 if self.start else 12 if transformer_width is None else 3,
            "crf_epochs": 0 if self.start else 4,
            "joint_epochs": 20 if self.start else 0,
            "learning_rate": 0.01 if self.optimizer == "sgd" else rate,
        }
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})
