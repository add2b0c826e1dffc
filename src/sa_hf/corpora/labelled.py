"""Labelled threads for training and scoring, from files, a corpus name or a Hub dataset."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import datasets
import pyarrow.parquet

from sa_hf.corpora import BUILDERS, load_corpus
from sa_hf.corpora.builder import Provenance, strict_job
from sa_hf.corpora.standoff import read_labels
from sa_hf.errors import InputError
from sa_hf.readers import read_threads
from sa_hf.text.lines import UNSPOKEN
from sa_hf.text.segments import sentences_of
from sa_hf.thread import Thread, as_thread

_SPLIT_NAMES = {"train": "train", "validation": "validation", "valid": "validation", "val": "validation"}
_SPLIT_NAMES |= {"dev": "validation", "test": "test"}


class Placed(NamedTuple):
    place: str
    thread: Thread


class LabelledData:
    """Threads by split, in which every comment has `sentences` and `acts`, and acts are names."""

    def __init__(self, config: str | None, data_dir: list[str] | None, revision: str | None, **reading: Any) -> None:
        self.config, self.data_dir, self.revision, self.reading = config, data_dir, revision, reading
        self.splits: dict[str, list[Placed]] = defaultdict(list)
        self.declared_labels: list[str] = []

    def threads(self, split: str) -> list[Thread]:
        return [thread for _, thread in self.splits.get(split, [])]

    def add(self, name: str, split: str, *, trust_file_name: bool) -> None:
        """Add a file to `split`, or a corpus, dataset or folder to the splits that it has.

        A folder's files go to the splits that they are named after, and so does a file if `trust_file_name`.
        """
        path = Path(name)
        if name in BUILDERS and (self.data_dir or not path.exists()):
            self._add_dataset(name, load_corpus(name, self.config, self.data_dir), is_ours=True)
        elif path.is_dir() and (files := [file for file in sorted(path.iterdir()) if _split_of(file)]):
            for file in files:
                self._add_file(file, _split_of(file) or split)
        elif path.exists() or name == "-":
            self._add_file(path, (trust_file_name and _split_of(path)) or split)
        elif name.count("/") == 1 and not Path(name).parent.is_dir() and path.suffix not in (".jsonl", ".json", ".csv"):
            self._add_dataset(name, self._from_hub(name))
        else:
            raise InputError(f"{name} is not a file, a Hub dataset like user/name, or one of: {', '.join(BUILDERS)}")

    def add_unlabelled(self, name: str, source: str) -> None:
        """Add text for training as one `source`, without any labels that it has."""
        other = LabelledData(self.config, self.data_dir, self.revision, **self.reading)
        other.add(name, "train", trust_file_name=False)
        if not any(comment["sentences"] for thread in other.threads("train") for comment in thread["comments"]):
            raise InputError(f"{name} has no sentences to adapt to")
        for place, thread in other.splits["train"]:
            for comment in thread["comments"]:
                comment["acts"] = [None] * len(comment["sentences"])
            self.splits["train"].append(Placed(place, thread | {"source": source}))

    def _from_hub(self, name: str) -> datasets.DatasetDict:
        try:
            return datasets.load_dataset(name, self.config, revision=self.revision)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{name} is not a file, and can't be loaded from the Hub: {error}") from error

    def _add_file(self, path: Path, split: str) -> None:
        if path.suffix == ".parquet" and "comments" in pyarrow.parquet.read_schema(path).names:
            # Its acts may be numbers, which only the file's features can name.
            self._add_dataset(str(path), {split: datasets.Dataset(pyarrow.parquet.read_table(path))})
            return
        for thread in read_threads(path, on_fault=strict_job().on_fault, **self.reading):
            place = getattr(thread, "place", f"{path}, thread {thread.get('id')}")
            self.splits[split].append(_normalised(thread, place, {}))

    def _add_dataset(self, name: str, dataset: dict[str, datasets.Dataset], is_ours: bool = False) -> None:
        for split, rows in dataset.items():
            names = label_names(rows.features)
            self.declared_labels += [label for label in names or () if label not in self.declared_labels]
            by_index = dict(enumerate(names or ()))
            for number, row in enumerate(rows):
                place = f"{name}, {split} row {number}"
                row |= {"corpus": name} if is_ours else {}
                self.splits[_SPLIT_NAMES.get(split, split)].append(_normalised(as_thread(row, place), place, by_index))


def named_threads(rows: datasets.Dataset) -> Iterator[Thread]:
    """A corpus's threads, one at a time, with acts as names."""
    by_index = dict(enumerate(label_names(rows.features) or ()))
    return (_normalised(row, "", by_index).thread for row in rows)


def has_labels(thread: Thread) -> bool:
    return any(any(comment["acts"]) for comment in thread["comments"])


def _split_of(path: Path) -> str | None:
    return _SPLIT_NAMES.get(path.name.lower().split(".")[0].split("-")[0])


def label_names(features: datasets.Features) -> list[str] | None:
    comment = getattr(features.get("comments"), "feature", {})
    return getattr(getattr(comment.get("acts"), "feature", None), "names", None) if isinstance(comment, dict) else None


def _normalised(thread: Thread, place: str, by_index: dict[Any, str]) -> Placed:
    comments = []
    for number, comment in enumerate(thread["comments"], 1):
        sentences, acts = comment.get("sentences"), comment.get("acts")
        if sentences is None and acts is not None:
            raise InputError(
                f'{place}, comment {number}: "acts" needs "sentences", one for each act, in place of "text"'
            )
        if sentences is None:
            sentences = sentences_of(comment)
        if by_index:
            acts = [by_index.get(act) for act in acts or ()]
        if wrong := [act for act in acts or () if not isinstance(act, str | None)]:
            raise InputError(f"{place}, comment {number}: an act is a label's name or null, not {wrong[0]!r}")
        acts = [(act or "").strip() or None for act in acts or [None] * len(sentences)]
        if isinstance(kinds := comment.get("kinds"), list) and len(kinds) == len(acts):
            # The tagger never sees quotes, so it shouldn't train beside them.
            kept = [act is not None or kind not in UNSPOKEN for act, kind in zip(acts, kinds, strict=True)]
            sentences, acts = list(compress(sentences, kept)), list(compress(acts, kept))
        comments.append(comment | {"sentences": sentences, "acts": acts})
    source = thread.get("source")
    return Placed(place, thread | {"comments": comments, "source": None if source is None else str(source)})


def provenance(threads: list[Thread], otherwise: Provenance) -> dict[str, Provenance]:
    """What is known of each source of these threads."""
    known = {source: facts for builder in BUILDERS.values() for source, facts in builder.SOURCES.items()}
    # Anyone may call their own threads "stack_exchange": only our ids show that they are ours.
    ours = {(entry["source"], entry["id"]) for entry in read_labels()}
    found = {}
    for thread in threads:
        source = thread.get("source") or "unnamed"
        is_known = source in known and (
            source not in BUILDERS["threads"].SOURCES or "corpus" in thread or (source, str(thread.get("id"))) in ours
        )
        if not is_known or source not in found:
            found[source] = known[source] if is_known else otherwise
    return dict(sorted(found.items()))
