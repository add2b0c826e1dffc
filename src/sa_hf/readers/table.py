"""Tables with one comment, or one sentence, a row: CSV, TSV, Parquet and JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from sa_hf.errors import InputError
from sa_hf.readers.collector import iso_date
from sa_hf.readers.columns import find_columns, plain_name, require_columns
from sa_hf.readers.delimited import find_header, read_delimited
from sa_hf.readers.job import Job
from sa_hf.readers.peek import Peek
from sa_hf.readers.records import read_records
from sa_hf.readers.sources import Source
from sa_hf.text.lines import UNSPOKEN
from sa_hf.thread import ACTS, Comment, Thread, as_thread

SPANS_FILES = False
_FORMULA_GUARD = re.compile(r"^'(?=\s*[-+=@])")  # What our CSV output adds.
_SENTENCE_BREAK = re.compile(r"[.?!]\s+\w|\S\n+\S")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Fields = dict[str, Any]


def recognises(peek: Peek) -> bool:
    if peek.is_json:
        is_thread = isinstance(peek.record.get("comments"), list)
        return not is_thread and "text" in find_columns(peek.record, peek.columns)
    if peek.suffix in (".csv", ".tsv", ".parquet") or peek.head.startswith(b"PAR1"):
        return True
    found = find_columns(find_header(peek.text.splitlines()[:2] or [""], peek.columns)[2], peek.columns)
    return "text" in found and (len(found) > 1 or bool(peek.columns)) and not peek.is_binary


def read(sources: list[Source], job: Job) -> Iterator[Thread]:
    for source in sources:
        header, rows = _open(source, job)
        if "comments" in header and "text" not in find_columns(header, job.columns):  # A corpus saved as Parquet.
            yield from (as_thread(row, place) for place, row in rows)
            continue
        columns = require_columns(header, job.columns)
        named = {plain_name(column): column for column in header}
        if is_our_output := {"kind", "score"} <= named.keys():
            if "start" in named and plain_name(columns["text"]) == "comment" and "text" not in job.columns:
                raise InputError("these rows have lost their text column")
            columns |= {field: named[field] for field in ("kind", "start") if field in named}
        table = []
        for place, row in rows:
            with job.guard(place):
                table.append(_fields(row, columns, place, is_our_output))
        has_sentences = is_our_output or "label" in job.columns or _holds_sentences(table, columns)
        for identity, members in _group(table, columns, source).items():
            if any(member["text"].strip() for member in members):  # A totals row is no thread.
                yield _thread(identity, _as_written(members) if is_our_output else members, has_sentences)


def _open(source: Source, job: Job) -> tuple[list[str], Iterator[tuple[str, Any]]]:
    peek = Peek(source, job.columns)
    if peek.is_json:
        # A key may be absent from the first rows, as reply_to is from an opening comment.
        records = list(read_records([source], job))
        return list(dict.fromkeys(chain.from_iterable(row for _, row in records if isinstance(row, dict)))), iter(
            records
        )
    if source.suffix != ".parquet" and not peek.head.startswith(b"PAR1"):
        return read_delimited(source, job)
    import pyarrow.parquet  # Slow to import.

    file = pyarrow.parquet.ParquetFile(source.path if source.span is None else source.open())
    rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(1024))
    return file.schema_arrow.names, ((f"{source.name}, row {number}", row) for number, row in enumerate(rows, 1))


def _fields(row: dict[str, Any], columns: dict[str, str], place: str, is_our_output: bool) -> Fields:
    if columns["text"] not in row or isinstance(row[columns["text"]], list | dict):
        raise InputError(f"no text under {columns['text']!r}")
    fields: Fields = {field: _cell(row.get(column)) for field, column in columns.items()}
    if is_our_output:
        fields = {field: _FORMULA_GUARD.sub("", cell) for field, cell in fields.items()}
    fields = {field: cell if field == "text" else cell.strip() or None for field, cell in fields.items()}
    # pandas saves a column of ids that has gaps as 1.0, 2.0, ...
    if re.fullmatch(r"\d+\.0", fields.get("reply_to") or ""):
        fields["reply_to"] = fields["reply_to"][:-2]
    if is_our_output:
        fields["start"] = _number(fields.get("start"))
    return fields | {"origin": fields.get("origin") or place}


def _number(cell: str | None) -> int | None:
    return int(match[1]) if (match := re.fullmatch(r"\s*(\d{1,18})(?:[.,]0+)?\s*", cell or "")) else None


def _as_written(rows: list[Fields]) -> list[Fields]:
    """Our own rows in their first order, though someone has sorted them by score or label to correct them."""
    if any(row["start"] is None or not row.get("comment") for row in rows):
        return rows
    comments = defaultdict(list)
    for row in rows:
        comments[row["comment"]].append(row)
    if any(len({row["start"] for row in members}) < len(members) for members in comments.values()):
        return rows  # Ids repeat, so they can't say what belongs together.
    ordered = [sorted(members, key=itemgetter("start")) for members in comments.values()]
    positions = list(map(_number, comments))
    if set(positions) == set(range(1, len(positions) + 1)):
        ordered.sort(key=lambda members: _number(members[0]["comment"]) or 0)
    return list(chain.from_iterable(ordered))


def _holds_sentences(table: list[Fields], columns: dict[str, str]) -> bool:
    """A column called "tag" or "label" may only give a comment's topic. Then the text still needs splitting."""
    if plain_name(columns["text"]) == "sentence" or plain_name(columns.get("label", "")).endswith("act"):
        return True
    if "label" not in columns:
        return False
    has_acts = sum((fields["label"] or "").title() in ACTS for fields in table) > len(table) / 2
    return has_acts or sum(bool(_SENTENCE_BREAK.search(fields["text"])) for fields in table) <= len(table) / 5


def _cell(value: Any) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, datetime):
        return iso_date(value) or ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _group(table: list[Fields], columns: dict[str, str], source: Source) -> dict[str, list[Fields]]:
    """By the thread column, else reply links, else titles. Failing those, rows with authors are one conversation."""
    threads = defaultdict(list)
    roots = _roots(table) if "reply_to" in columns and "comment" in columns and "thread" not in columns else {}
    identity = source.name
    for fields in table:
        if roots:
            identity = roots.get(fields["comment"]) or fields["origin"]
        elif key := next((key for key in ("thread", "title") if key in columns), None):
            identity = fields[key] or identity  # Spreadsheets leave a repeated cell blank.
        elif "author" not in columns:
            identity = fields.get("comment") or fields["origin"]
        threads[identity].append(fields)
    return threads


def _roots(table: list[Fields]) -> dict[str, str]:
    parents = {fields["comment"]: fields["reply_to"] for fields in table if fields["comment"]}
    roots: dict[str, str] = {}
    for name in parents:
        path: dict[str, None] = {}
        while name not in roots and name not in path and parents.get(name):
            path[name] = None
            name = parents[name]
        roots |= dict.fromkeys([*path, name], roots.get(name, name))
    return roots


def _thread(identity: str, rows: list[Fields], has_sentences: bool) -> Thread:
    def comment_key(position: int) -> object:
        return (has_sentences and (rows[position].get("comment") or rows[position].get("author"))) or position

    comments = []
    for _, positions in groupby(range(len(rows)), comment_key):
        first, *_ = members = [rows[position] for position in positions]
        comment: Comment = {
            "id": first.get("comment"),
            "author": first.get("author"),
            "date": first.get("date"),
            "origin": first["origin"],
            "reply_to": first.get("reply_to"),
        }
        if has_sentences:
            comment["sentences"] = [member["text"] for member in members]
            comment["acts"] = [member.get("label") for member in members]
            if any(member.get("kind") in UNSPOKEN for member in members):
                comment["kinds"] = [member["kind"] for member in members]
        else:
            comment["text"] = first["text"]
        comments.append(comment)
    # Exports are often newest first. Only ISO dates sort without a guess at day and month.
    if all(_ISO_DATE.match(comment["date"] or "") for comment in comments):
        comments.sort(key=lambda comment: iso_date(comment["date"]) or "")
    title, origin = (next(filter(None, (row.get(key) for row in rows)), None) for key in ("title", "source"))
    return {"id": identity, "title": title, "source": origin, "comments": comments}
