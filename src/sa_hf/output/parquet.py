"""Rows as Parquet, written a group at a time."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, TextIO

from sa_hf.batching import batches
from sa_hf.output.tables import COLUMNS
from sa_hf.rows import Row

_ROWS_A_GROUP = 32_768


def write_parquet(threads: Iterable[list[Row]], out: TextIO) -> None:
    import pyarrow.parquet  # Slow to import.

    numbers = {"start": pyarrow.int64(), "end": pyarrow.int64(), "score": pyarrow.float64()}
    schema = pyarrow.schema({name: numbers.get(name, pyarrow.large_string()) for name in COLUMNS})
    with pyarrow.parquet.ParquetWriter(out.buffer, schema) as writer:
        for rows in batches(chain.from_iterable(threads), _ROWS_A_GROUP):
            try:
                table = pyarrow.Table.from_pylist(rows, schema)
            except (pyarrow.ArrowTypeError, UnicodeEncodeError):
                cleaned = [
                    {name: cell if name in numbers else _as_text(cell) for name, cell in row.items()} for row in rows
                ]
                table = pyarrow.Table.from_pylist(cleaned, schema)
            writer.write_table(table)


def _as_text(cell: Any) -> str | None:
    """JSON allows numbers as ids, and half of an emoji as text."""
    return None if cell is None else str(cell).encode(errors="replace").decode()
