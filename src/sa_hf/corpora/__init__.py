"""The field's corpora, as `datasets` builders with one schema."""

from typing import Any

from datasets import Dataset, DatasetDict, Features, List, Value

from sa_hf.corpora.archives import Archives
from sa_hf.corpora.bc3 import Bc3
from sa_hf.corpora.builder import CorpusBuilder, Folders
from sa_hf.corpora.leda import Leda
from sa_hf.corpora.mrda import Mrda
from sa_hf.corpora.supplied import Qc3, TripAdvisor
from sa_hf.corpora.swda import Swda
from sa_hf.corpora.threads import Threads
from sa_hf.errors import InputError

BUILDERS: dict[str, type[CorpusBuilder]] = {
    builder.NAME: builder for builder in (Threads, Archives, Mrda, Swda, Bc3, Leda, Qc3, TripAdvisor)
}


def load_corpus(
    name: str, config: str | None = None, data_dir: Folders | None = None, *, cache_dir: str | None = None
) -> DatasetDict:
    """A corpus with one conversation a row. Without `data_dir`, it is downloaded from its pinned source."""
    if name not in BUILDERS:
        raise InputError(f"no corpus {name!r}; choose from {', '.join(BUILDERS)}")
    builder = BUILDERS[name](config_name=config, data_dir=data_dir, cache_dir=cache_dir)
    builder.download_and_prepare()
    return builder.as_dataset()


def flatten_corpus(corpus: Dataset | DatasetDict) -> Any:
    """One sentence a row, with the columns thread, source, comment, author, reply_to, text, label and tags."""
    if isinstance(corpus, DatasetDict):
        return DatasetDict({name: flatten_corpus(split) for name, split in corpus.items()})
    names = ("thread", "source", "comment", "author", "reply_to", "text")
    features = dict.fromkeys(names, Value("string"))
    features |= {"label": corpus.features["comments"].feature["acts"].feature, "tags": List(Value("string"))}
    rows = [
        (thread["id"], thread["source"], comment["id"], comment["author"], comment["reply_to"], *sentence)
        for thread in corpus
        for comment in thread["comments"]
        for sentence in zip(comment["sentences"], comment["acts"], comment["tags"], strict=True)
    ]
    columns = {name: [row[index] for row in rows] for index, name in enumerate(features)}
    return Dataset.from_dict(columns, Features(features))
