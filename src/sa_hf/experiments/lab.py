"""What the experiments draw on: data, word vectors, and trials that are already done."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from sa_hf.atomic import staged
from sa_hf.corpora import load_corpus
from sa_hf.corpora.labelled import named_threads
from sa_hf.embeddings.files import write_vectors
from sa_hf.embeddings.options import EmbeddingOptions
from sa_hf.embeddings.training import train_embeddings
from sa_hf.experiments.data import Split, load_split, load_targets
from sa_hf.loading import load_transformer
from sa_hf.training.state import fingerprint

logger = logging.getLogger(__name__)

Predictions = dict[str, list[int]]  # For each test set.


class System(Protocol):
    """A frozen dataclass: its repr names its trials."""

    @property
    def vectors(self) -> str | None: ...

    def predict(self, lab: "Lab", split: Split, seed: int) -> Predictions: ...


@dataclass(eq=False)
class Lab:
    folder: Path
    data_dir: list[str] | None
    general_vectors: str
    sentence_encoder: str
    originals: Mapping[str, str] = field(default_factory=dict)
    quick: bool = False
    grid: bool = False

    def __post_init__(self) -> None:
        self.seeds, self.folds = (1, 2) if self.quick else (3, 5)
        self._digests: dict[str | None, str | None] = {None: None}

    def mrda(self, config: str = "five") -> Split:
        return load_split("mrda", "mrda", config, self.data_dir, 1_000 if self.quick else None)

    def threads(self) -> Split:
        return load_split("threads", "threads", None, self.data_dir, 1_500 if self.quick else None)

    @cached_property
    def targets(self) -> dict[str, Split]:
        return load_targets(self.data_dir, self.originals, shrink=5 if self.quick else 1)

    def vector_file(self, kind: str) -> Path:
        """General-purpose, word2vec or glove vectors, made when first needed."""
        if kind == "general" and Path(self.general_vectors).is_file():
            return Path(self.general_vectors)
        name = f"general-{fingerprint(self.general_vectors)}" if kind == "general" else f"{kind}{'-quick' * self.quick}"
        file = self.folder / "vectors" / f"{name}.bin"
        if file.exists():
            return file
        if kind == "general":
            model, tokenizer = load_transformer(self.general_vectors)
            rows = {word: row for word, row in tokenizer.get_vocab().items() if not word.startswith(("##", "[unused"))}
            words = sorted(rows, key=rows.__getitem__)
            write_vectors(
                words, model.get_input_embeddings().weight.detach().numpy()[[rows[word] for word in words]], file
            )
        elif self.quick:
            train_embeddings(
                self.threads().train + self.mrda().train, file, EmbeddingOptions(kind, size=32, min_count=2)
            )
        else:
            corpora = (load_corpus(name, data_dir=self.data_dir)["train"] for name in ("archives", "mrda", "swda"))
            train_embeddings(chain.from_iterable(map(named_threads, corpora)), file, EmbeddingOptions(kind))
        return file

    def trial(self, system: System, split: Split, seed: int) -> Predictions:
        """Each is saved under a name that covers all it depends on. So a run resumes, and experiments share trials."""
        if system.vectors not in self._digests and system.vectors:
            with self.vector_file(system.vectors).open("rb") as vectors:
                self._digests[system.vectors] = hashlib.file_digest(vectors, "sha256").hexdigest()
        key: list[Any] = [repr(system), split.key, seed, self._digests[system.vectors], self.quick, self.grid]
        file = self.folder / "trials" / f"{fingerprint(key)}.json"
        if not file.exists():
            predictions = system.predict(self, split, seed)
            with staged(file) as draft:
                draft.write_text(json.dumps(predictions))
        return json.loads(file.read_bytes())
