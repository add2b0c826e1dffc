"""Our own model-labelled corpus."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, ClassVar

from sa_hf import thread as thread_format
from sa_hf.corpora.builder import SPLITS, Conversation, CorpusBuilder, Provenance, strict_job
from sa_hf.corpora.downloads import pinned_files
from sa_hf.corpora.raw_sources import LAYOUTS, belongs, post_key, read_posts
from sa_hf.corpora.standoff import read_labels, recover
from sa_hf.errors import InputError
from sa_hf.readers import native
from sa_hf.readers.sources import Source

logger = logging.getLogger(__name__)

_READY_FILES = tuple(f"{split}.jsonl" for split in SPLITS)
_MODEL = "a language model"


class Threads(CorpusBuilder):
    """2,449 forum, e-mail and issue threads from seven communities, split by thread. **Model-labelled.**

    The acts come from a language model that saw each whole thread and followed sa_hf's docs/labels.md.
    sa_hf ships those labels alone, and rebuilds the text from the public sources. A sentence is kept
    only where its checksum matches. `default` has every source; each source is also a config.
    """

    NAME = "threads"
    SOURCES: ClassVar = {
        "qatar_living": Provenance(
            "Qatar Living, from SemEval 2015 and 2016 Task 3", "free for general research use", _MODEL
        ),
        "stack_exchange": Provenance("Stack Exchange data dumps", "CC BY-SA", _MODEL),
        "discourse_redash": Provenance("The Redash forum, from getredash/discourse-archive", "none seen", _MODEL),
        "github_rust": Provenance("Rust's issues, from brson/rust-issue-archive", "none stated", _MODEL),
        "r_lists": Provenance("R mailing lists, from MichaelChirico/r-mailing-list-archive", "none stated", _MODEL),
        "wikipedia_talk": Provenance("Wikipedia disputes, from WikiTactics", "none stated (Wikipedia text)", _MODEL),
        "bc3": Provenance("The text of BC3, Ulrich, Murray and Carenini 2008", "CC BY-SA 3.0", _MODEL),
    }
    LABELS: ClassVar = dict.fromkeys(["default", *SOURCES], thread_format.LABELS)
    FILES = (*_READY_FILES, *(pattern for patterns, _ in LAYOUTS.values() for pattern in patterns))

    @property
    def sources(self) -> list[str]:
        return list(self.SOURCES) if self.variant == "default" else [self.variant]

    @cached_property
    def _pinned_names(self) -> set[str]:
        return {PurePath(file.name).name for file in pinned_files(self.NAME)}

    def wants(self, path: PurePath) -> bool:
        is_pinned = path.name in self._pinned_names
        return path.name in _READY_FILES or (is_pinned and any(belongs(path, source) for source in self.sources))

    def wants_archive(self, stem: str) -> bool:
        return any(stem in LAYOUTS[source][1] for source in self.sources)

    def find_files(self, folders: list[Path]) -> list[Path]:
        files = super().find_files(folders)
        return [path for path in files if path.name in _READY_FILES] or files

    def conversations(self, files: list[Source]) -> Iterator[tuple[str, Conversation]]:
        if ready := [file for file in files if file.inner_name.name in _READY_FILES]:
            for file in ready:
                yield from ((file.inner_name.stem, thread) for thread in self._read_ready(file))
            return
        for source in self.sources:
            posts = read_posts(source, files)
            entries = [entry for entry in read_labels() if entry["source"] == source]
            threads = [(entry["split"], _rebuild(entry, posts)) for entry in entries]
            found = sum(len(comment["acts"]) for _, thread in threads for comment in thread["comments"])
            shipped = sum(len(comment["anchors"]) for entry in entries for comment in entry["comments"])
            if found < shipped:
                logger.warning("threads: found the text of %d of the %d labels of %s", found, shipped, source)
            yield from ((split, thread) for split, thread in threads if thread["comments"])

    def _read_ready(self, file: Source) -> Iterator[Conversation]:
        for thread in native.read([file], strict_job()):
            for number, comment in enumerate(thread["comments"], 1):
                if unknown := set(comment["acts"]) - {None, *thread_format.LABELS}:
                    raise InputError(f"{thread.place}, comment {number}: unknown label {unknown.pop()!r}")
            if self.variant in ("default", thread["source"]):
                yield thread


def _rebuild(entry: dict[str, Any], posts: dict[tuple[str, str], tuple[str | None, str]]) -> Conversation:
    comments, thread_title = [], None
    for comment in entry["comments"]:
        title, text = posts.get(post_key(entry["source"], entry["id"], comment["id"]), (None, ""))
        thread_title = thread_title or title
        if pairs := list(recover(text, comment["anchors"])):
            comments.append(comment | {"sentences": [text for text, _ in pairs], "acts": [act for _, act in pairs]})
    return entry | {"title": thread_title, "comments": comments}
