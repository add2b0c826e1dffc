"""The result format: one row for each sentence, quote, code block or signature."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, NotRequired, TypedDict

from sa_hf.text.lines import SENTENCE
from sa_hf.text.segments import Segment, segment_comment
from sa_hf.thread import Thread


class Row(TypedDict):
    thread: str | None
    title: str | None
    comment: str
    author: str | None
    date: str | None
    origin: str | None
    reply_to: str | None
    kind: str
    start: int
    end: int
    text: str
    label: str | None
    score: float | None
    scores: NotRequired[dict[str, float] | None]


class SplitThread(NamedTuple):
    thread: Thread
    segments: list[list[Segment]]  # For each comment.
    sentences: list[str]
    comment_sizes: list[int]


def split_thread(thread: Thread) -> SplitThread:
    segments = [segment_comment(comment) for comment in thread["comments"]]
    spoken = [[segment.text for segment in comment if segment.kind == SENTENCE] for comment in segments]
    return SplitThread(thread, segments, [text for comment in spoken for text in comment], list(map(len, spoken)))


def build_rows(split: SplitThread, predictions: Iterator[tuple[str, float]]) -> list[Row]:
    """Rows for a thread, taking one (label, score) from `predictions` for each sentence."""
    thread_id, title = plain(split.thread.get("id")), plain(split.thread.get("title"))
    rows: list[Row] = []
    for number, (comment, segments) in enumerate(zip(split.thread["comments"], split.segments, strict=True), 1):
        comment_id, author, date, origin, reply_to = (
            plain(comment.get(key)) for key in ("id", "author", "date", "origin", "reply_to")
        )
        for kind, start, end, text in segments:
            label, score = next(predictions) if kind == SENTENCE else (None, None)
            rows.append(
                {
                    "thread": thread_id,
                    "title": title,
                    "comment": str(number) if comment_id is None else comment_id,
                    "author": author,
                    "date": date,
                    "origin": origin,
                    "reply_to": reply_to,
                    "kind": kind,
                    "start": start,
                    "end": end,
                    "text": text,
                    "label": label,
                    "score": score,
                }
            )
    return rows


def by_comment(rows: list[Row]) -> list[list[Row]]:
    return [list(group) for _, group in groupby(rows, itemgetter("comment", "author", "origin"))]


def plain(value: Any) -> Any:
    """Keep rows fit for JSON: `datasets` turns dates into objects when it loads a file."""
    if value is None or isinstance(value, str | int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
