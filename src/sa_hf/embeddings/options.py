"""The settings of `sa-hf embeddings`, apart from the trainers so that `--help` is quick."""

from typing import NamedTuple

EPOCHS = {"glove": 15, "word2vec": 5}


class EmbeddingOptions(NamedTuple):
    method: str = "glove"
    size: int = 300
    window: int = 5
    min_count: int = 5
    max_vocabulary: int = 100_000
    epochs: int | None = None
    seed: int = 0
