"""Writing results. Each format takes threads' rows one thread at a time."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sa_hf.atomic import staged
from sa_hf.output.page import write_html
from sa_hf.output.parquet import write_parquet
from sa_hf.output.tables import write_csv, write_jsonl
from sa_hf.output.terminal import write_text
from sa_hf.rows import Row

WRITERS: dict[str, Callable[[Iterable[list[Row]], TextIO], None]] = {
    "text": write_text,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "html": write_html,
    "parquet": write_parquet,
}


@contextmanager
def destination(path: Path | None, format_name: str) -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is whole."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()
        return
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if format_name == "csv" else "utf-8"
    with staged(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        yield file
