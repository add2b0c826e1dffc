"""Speech-act tagging for forum, e-mail and issue threads."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from sa_hf.corpora import flatten_corpus, load_corpus
    from sa_hf.errors import InputError
    from sa_hf.models import (
        GraphCrf,
        GraphCrfConfig,
        SpeechActEncoder,
        SpeechActEncoderConfig,
        SpeechActTagger,
        SpeechActTaggerConfig,
    )
    from sa_hf.pipelines import pipeline
    from sa_hf.readers import read_threads

__version__ = "0.2.0"
__all__ = [
    "DEFAULT_CHECKPOINT",
    "GraphCrf",
    "GraphCrfConfig",
    "InputError",
    "SpeechActEncoder",
    "SpeechActEncoderConfig",
    "SpeechActTagger",
    "SpeechActTaggerConfig",
    "flatten_corpus",
    "load_corpus",
    "pipeline",
    "read_threads",
]

DEFAULT_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "fast")

_HOMES = {
    "InputError": "errors",
    "flatten_corpus": "corpora",
    "load_corpus": "corpora",
    "pipeline": "pipelines",
    "read_threads": "readers",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sa_hf' has no attribute {name!r}")
    return getattr(import_module(f"sa_hf.{_HOMES.get(name, 'models')}"), name)


def __dir__() -> list[str]:
    return __all__


# Each of these modules registers its classes when imported. Waiting for transformers
# keeps torch out of `--help` and the readers.
register_post_import_hook(lambda _: import_module("sa_hf.models"), "transformers")
register_post_import_hook(lambda _: import_module("sa_hf.pipelines"), "transformers.pipelines")
