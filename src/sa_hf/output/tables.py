"""Rows for programs and spreadsheets."""

import csv
import json
from collections.abc import Iterable
from typing import TextIO

from sa_hf.output.safety import spreadsheet_cell
from sa_hf.rows import Row

COLUMNS = [name for name in Row.__annotations__ if name != "scores"]


def write_jsonl(threads: Iterable[list[Row]], out: TextIO) -> None:
    for rows in threads:
        out.write("".join([json.dumps(row) + "\n" for row in rows]))


def write_csv(threads: Iterable[list[Row]], out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for rows in threads:
        # Most of a thread's cells repeat from row to row.
        cells = {
            cell: spreadsheet_cell(cell) for cell in {c for row in rows for c in row.values() if isinstance(c, str)}
        }
        writer.writerows([cells.get(cell, cell) for cell in map(row.get, COLUMNS)] for row in rows)  # type: ignore[call-overload]
