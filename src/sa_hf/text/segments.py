"""Cutting a comment into rows: sentences, quotes, code and signatures."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from sa_hf.text.code import mark_fences, mark_unfenced_code
from sa_hf.text.history import mark_history
from sa_hf.text.lines import SENTENCE, Lines
from sa_hf.text.quotes import mark_quotes
from sa_hf.text.sentences import sentence_ends
from sa_hf.text.signatures import mark_signatures
from sa_hf.text.wrapping import unwrapped_lines
from sa_hf.thread import Comment


class Segment(NamedTuple):
    kind: str
    start: int
    end: int
    text: str


def segment_comment(comment: Comment) -> list[Segment]:
    """Split a comment's text. Sentences that came split are kept as they are, as if joined by one space."""
    sentences = comment.get("sentences")
    if sentences is None:
        return segment_text(comment["text"])
    segments, start = [], 0
    for sentence in sentences:
        segments.append(Segment(SENTENCE, start, start + len(sentence), sentence))
        start += len(sentence) + 1
    return segments


def sentences_of(comment: Comment) -> list[str]:
    """What a comment says, without its quotes, code and signature."""
    return [segment.text for segment in segment_comment(comment) if segment.kind == SENTENCE]


def segment_text(text: str) -> list[Segment]:
    """Every non-blank character lies in exactly one of the segments, which are in order."""
    segments = []
    for kind, start, end in _spans(text):
        piece = text[start:end]
        if trimmed := piece.strip():
            start += piece.index(trimmed[0])
            segments.append(Segment(kind, start, start + len(trimmed), trimmed))
    return segments


def _spans(text: str) -> Iterator[tuple[str, int, int]]:
    lines = Lines(text if "\n" in text else text.replace("\r", "\n"))
    if "```" in text or "~~~" in text:
        mark_fences(lines)
    if ">" in text or "|" in text:
        mark_quotes(lines)
    mark_history(lines)
    mark_signatures(lines)
    mark_unfenced_code(lines)
    if lines.kinds.count(SENTENCE) < len(lines):
        _bridge_blank_lines(lines)

    offsets = [0, *accumulate(len(line) + 1 for line in lines.raw)]
    for start, end, kind in lines.runs():
        if kind != SENTENCE:
            yield kind, offsets[start], offsets[end]
            continue
        for top, bottom in lines.paragraphs(start, end):
            for first, last in unwrapped_lines(lines.raw[top:bottom]):
                base = position = offsets[top + first]
                for sentence_end in sentence_ends(text[base : offsets[top + last]]):
                    yield SENTENCE, position, base + sentence_end
                    position = base + sentence_end


def _bridge_blank_lines(lines: Lines) -> None:
    """Keep a quote, a listing or a signature with blank lines in it as one row."""
    for start, end, kind in lines.runs():
        is_gap = kind == SENTENCE and start > 0 and end < len(lines) and not any(lines.text[start:end])
        if is_gap and lines.kinds[start - 1] == lines.kinds[end]:
            lines.mark(start, end, lines.kinds[end])
