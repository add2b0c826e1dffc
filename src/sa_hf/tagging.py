"""From threads to rows."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

import torch
from torch import Tensor

from sa_hf.batching import batches
from sa_hf.errors import InputError
from sa_hf.loading import load_checkpoint
from sa_hf.models import SpeechActTagger
from sa_hf.models.precision import has_fast_bfloat16
from sa_hf.rows import Row, SplitThread, build_rows, split_thread
from sa_hf.text.lines import SENTENCE
from sa_hf.text.tokenizer import lookup_for, pad
from sa_hf.thread import Thread, as_thread, links_of

_CHARACTERS_A_BATCH = 500_000


def choose_device(device: Any) -> torch.device:
    if device is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device="cpu" if device == -1 else device).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"can't use the device {device!r}: {error}") from error


class Tagger:
    """All that the pipeline does. Commands use it directly, since transformers' pipelines are slow to import."""

    def __init__(self, model: SpeechActTagger, tokenizer: Any) -> None:
        self.model, self.tokenizer = model.eval(), tokenizer
        self.labels: list[str] = [model.config.id2label[index] for index in range(model.config.num_labels)]
        self.follows_links = "RT" in model.config.crf.structure
        backbone = model.encoder.backbone
        self.lookup = lookup_for(tokenizer.backend_tokenizer, is_ours=backbone is None)
        if backbone is not None and has_fast_bfloat16(model.device):
            for weight in backbone.parameters():
                weight.data = weight.data.bfloat16()  # As training stores them.

    @staticmethod
    def load(name: str | PathLike[str], device: Any = None, **hub_options: Any) -> "Tagger":
        device = choose_device(device)
        model, tokenizer = load_checkpoint(name, **hub_options)
        return Tagger(model.to(device), tokenizer)

    def save(self, folder: str | PathLike[str], **options: Any) -> None:
        self.model.save_pretrained(folder, **options)
        self.tokenizer.save_pretrained(folder)

    def tag(self, inputs: Any, batch_size: int | None = None, top_k: int = 0) -> Any:
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return next(self.stream([inputs], None, top_k))
        results = self.stream(inputs, batch_size, top_k)
        return list(results) if isinstance(inputs, list) else results

    def stream(self, threads: Iterable[Any], batch_size: int | None = None, top_k: int = 0) -> Iterator[list[Row]]:
        for batch in thread_batches(threads, batch_size):
            with _no_collecting():
                results = self.postprocess(*self._predict(batch), top_k)
            yield from results

    def marginals(self, threads: Iterable[Any]) -> Tensor:
        """Every label's probability for every sentence, [N, K]."""
        return torch.cat([self._predict(batch)[0] for batch in thread_batches(threads)])

    def _predict(self, threads: list[Thread]) -> tuple[Tensor, list[SplitThread]]:
        splits = list(map(split_thread, threads))
        return self._forward(self.preprocess(splits))["marginals"], splits

    def preprocess(self, splits: list[SplitThread]) -> dict[str, Any]:
        ids, mask = pad(self.lookup(sentence for split in splits for sentence in split.sentences))
        device = self.model.device
        return {
            "input_ids": torch.from_numpy(ids).to(device),
            "attention_mask": torch.from_numpy(mask).to(device),
            "comment_sizes": [split.comment_sizes for split in splits],
            "links": [links_of(split.thread) for split in splits] if self.follows_links else None,
        }

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Tensor]:
        with torch.inference_mode():
            return {"marginals": self.model(**inputs).marginals.cpu()}

    def postprocess(self, marginals: Tensor, splits: list[SplitThread], top_k: int = 0) -> list[list[Row]]:
        marginals = marginals.double().round_(decimals=6)  # Further digits are rounding noise.
        scores, best = marginals.max(1)
        predictions = zip(map(self.labels.__getitem__, best.tolist()), scores.tolist(), strict=True)
        results = [build_rows(split, predictions) for split in splits]
        if top_k:
            ranked = marginals.topk(min(top_k, len(self.labels)))
            tables = (
                {self.labels[index]: score for score, index in zip(*pair, strict=True)}
                for pair in zip(ranked.values.tolist(), ranked.indices.tolist(), strict=True)
            )
            for row in (row for rows in results for row in rows):
                row["scores"] = next(tables) if row["kind"] == SENTENCE else None
        return results


@contextmanager
def _no_collecting() -> Iterator[None]:
    """A batch's many small lists make no cycles, but would set off collections that go through all of torch."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def thread_batches(inputs: Iterable[Any], batch_size: int | None = None) -> Iterator[list[Thread]]:
    """Checked threads, by default a few thousand sentences' worth at a time."""
    threads = (as_thread(thread, f"thread {number}") for number, thread in enumerate(inputs, 1))
    return batches(threads, batch_size) if batch_size else batches(threads, _CHARACTERS_A_BATCH, _characters)


def _characters(thread: Thread) -> int:
    """Roughly. Empty threads and comments must count for something, or a stream of them would never end a batch."""
    comments = thread["comments"]
    return 100 + sum(50 + (100 * len(each.get("sentences") or ()) or len(each.get("text") or "")) for each in comments)
