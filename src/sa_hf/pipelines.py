"""The `speech-act-tagging` pipeline. Importing this module registers the task."""

from os import PathLike
from typing import Any

from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from sa_hf import DEFAULT_CHECKPOINT
from sa_hf.errors import InputError
from sa_hf.loading import load_checkpoint
from sa_hf.models import SpeechActTagger
from sa_hf.tagging import Tagger, choose_device

TASK = "speech-act-tagging"


def pipeline(model: str | PathLike[str] = "fast", *, device: Any = None, **options: Any) -> "SpeechActPipeline":
    """A tagger from a bundled checkpoint ("fast" or "accurate"), a folder or a Hub id.

    `device` defaults to a GPU where there is one. `options` are `revision`, `token`, `cache_dir` and
    `local_files_only` for the Hub, and `top_k` and `batch_size` as defaults for every call.
    """
    defaults = {name: options.pop(name) for name in ("top_k", "batch_size") if name in options}
    device = choose_device(device)
    tagger, tokenizer = load_checkpoint(model, **options)
    return SpeechActPipeline(model=tagger, tokenizer=tokenizer, task=TASK, device=device, **defaults)


class SpeechActPipeline(Tagger, Pipeline):
    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: SpeechActTagger, tokenizer: Any, **kwargs: Any) -> None:
        if not isinstance(model, SpeechActTagger):
            raise InputError(f"{TASK} needs a SpeechActTagger, and {model.name_or_path} is a {type(model).__name__}")
        Pipeline.__init__(self, model, tokenizer, **kwargs)
        Tagger.__init__(self, model, tokenizer)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """Tag a thread or string (giving its rows), a list of them (a list of results) or any other
        iterable (a lazy iterator of results).

        `top_k` adds `scores` for that many labels, or for all if None. `batch_size` counts threads;
        by default a batch holds a few thousand sentences.
        """
        if unknown := options.keys() - {"top_k"}:
            raise TypeError(f"unknown option {min(unknown)!r}; the options are top_k and batch_size")
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        return self.tag(inputs, batch_size or self._batch_size, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if "top_k" not in options:
            return {}, {}, {}
        if options["top_k"] is not None and options["top_k"] < 1:
            raise ValueError("top_k must be at least 1, or None for every label")
        return {}, {}, {"top_k": options["top_k"] or self.model.config.num_labels}

    def save_pretrained(self, save_directory: str | PathLike[str], **kwargs: Any) -> None:
        # The base class would also save this file, and loading would then demand `trust_remote_code`.
        self.save(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **kwargs: Any) -> Any:
        """Upload the model and its tokenizer. A new repository is private unless `private=False`."""
        return super().push_to_hub(repo_id, private=private is not False, **kwargs)


PIPELINE_REGISTRY.register_pipeline(
    TASK, SpeechActPipeline, pt_model=AutoModel, default={"model": (DEFAULT_CHECKPOINT, "main")}, type="text"
)
