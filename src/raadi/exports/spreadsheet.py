"""Rows as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def with_metadata(
    columns: Sequence[str], rows: Sequence[Sequence[object]], metadata: Sequence[Mapping[str, str]]
) -> str:
    """Each row is followed by its file's fields. A cell that would be run as a formula gets an apostrophe before it."""
    names = list(dict.fromkeys(name for fields in metadata for name in fields))
    table: list[list[object]] = [[*columns, *(f"file {name}" if name in columns else name for name in names)]]
    table += [[*row, *(fields.get(name, "") for name in names)] for row, fields in zip(rows, metadata, strict=True)]
    text = io.StringIO()
    cells = ([f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in table)
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(cells)
    return text.getvalue()
