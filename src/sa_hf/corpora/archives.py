"""The rest of the archives that `threads` was drawn from."""

import gzip
import json
import logging
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, ClassVar

from sa_hf.corpora.builder import Conversation, CorpusBuilder
from sa_hf.corpora.downloads import DATA
from sa_hf.corpora.overlap import overlap_test, without_repeats
from sa_hf.corpora.raw_sources import LAYOUTS, belongs, post_key, read_source
from sa_hf.corpora.standoff import fingerprint, read_labels
from sa_hf.corpora.threads import Threads
from sa_hf.readers.sources import Source
from sa_hf.text.segments import sentences_of
from sa_hf.thread import LABELS

logger = logging.getLogger(__name__)

LABELS_FILE = DATA / "archives.labels.jsonl.gz"


class Archives(CorpusBuilder):
    """The archives behind `threads`, without any thread of that corpus. For embeddings, adaptation and distillation.

    A thread is left out if it has the id of a message in `threads`, or shares a long sentence with its
    validation or test split. Quotes, code and signatures are removed. Most acts are null. The rest are
    **model-labelled**: sentences that an earlier tagger was unsure of, labelled by a language model
    that followed sa_hf's docs/labels.md. They are no fair sample, so there is only a train split.
    """

    NAME = "archives"
    SOURCES: ClassVar = {source: facts for source, facts in Threads.SOURCES.items() if source != "bc3"}
    LABELS: ClassVar = dict.fromkeys(["default", *SOURCES], LABELS)
    FILES = tuple(pattern for source in SOURCES for pattern in LAYOUTS[source][0])

    @property
    def sources(self) -> list[str]:
        return list(self.SOURCES) if self.variant == "default" else [self.variant]

    def wants(self, path: PurePath) -> bool:
        return any(belongs(path, source) for source in self.sources)

    def wants_archive(self, stem: str) -> bool:
        return any(stem in LAYOUTS[source][1] for source in self.sources)

    def conversations(self, files: list[Source]) -> Iterator[tuple[str, Conversation]]:
        entries = map(json.loads, gzip.decompress(LABELS_FILE.read_bytes()).splitlines())
        acts = {(post, length, checksum): act for post, length, checksum, act in entries}
        for source in self.sources:
            threads = [_split(thread, source, acts) for thread in read_source(source, files)]
            # Qatar Living has some threads under several ids.
            kept = list(without_repeats(_outside_threads(threads, source)))
            logger.info("archives: kept %d of the %d threads of %s", len(kept), len(threads), source)
            yield from (("train", thread) for thread in kept)


def _split(thread: Any, source: str, acts: dict[tuple[str, int, int], str]) -> Conversation:
    for comment in thread["comments"]:
        comment["sentences"] = [" ".join(sentence.split()) for sentence in sentences_of(comment)]
        comment["origin"] = None  # It would name a folder of this machine.
        post = "/".join(post_key(source, thread["id"], comment["id"]))
        comment["acts"] = [acts.get((post, *fingerprint(sentence))) for sentence in comment["sentences"]]
    return thread | {"source": source}


def _outside_threads(threads: list[Conversation], source: str) -> Iterator[Conversation]:
    posts = [(entry, comment) for entry in read_labels() for comment in entry["comments"]]
    ids = {post_key(source, entry["id"], comment["id"]) for entry, comment in posts if entry["source"] == source}
    held_out = {tuple(anchor[1:3]) for entry, post in posts if entry["split"] != "train" for anchor in post["anchors"]}
    overlaps = overlap_test(threads, held_out)
    for thread in threads:
        has_id = any(post_key(source, thread["id"], comment["id"]) in ids for comment in thread["comments"])
        if not has_id and not overlaps(thread):
            yield thread
