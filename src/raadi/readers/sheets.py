"""Rows of text from CSV and XLSX files, as spreadsheets save them."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

from raadi.errors import UnreadableError
from raadi.readers.text import decode, tidy
from raadi.readers.zipped import check_size

SUFFIXES = frozenset({".csv", ".tsv", ".xlsx"})
MOST_COLUMNS = 1000

Row = tuple[int, list[str]]  # its line, and its cells


def rows(path: Path) -> Iterator[Row]:
    """The non-empty rows, with their line numbers."""
    for line, cells in _workbook(path) if path.suffix.lower() == ".xlsx" else _delimited(decode(path)):
        cells = list(map(tidy, cells))
        if any(cells[MOST_COLUMNS:]):
            raise UnreadableError(f"line {line} has more than the limit of {MOST_COLUMNS:,} columns")
        if any(cells):
            yield line, cells[:MOST_COLUMNS]


def _delimited(text: str) -> Iterator[Row]:
    text = re.sub(r'\A"?sep=.?"?(?=\n)', "", text)  # Excel's hint
    delimiter = max("\t;,|", key=lambda candidate: _regularity(text, candidate))
    # Tab-separated manifests hold sentences that begin with a quotation mark and are not quoted.
    quoted = delimiter != "\t" or not re.search(r'(?m)(?:^|\t)"(?!(?:[^"]|"")*"(?:\t|$))', text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and text.count('"') % 2 and cells[-1].endswith("\n"):
                raise csv.Error("a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(f"line {line}: {error}") from error


def _regularity(text: str, delimiter: str) -> int:
    """A score for a delimiter: high if it splits many of the first rows into the same number of cells."""
    lines = re.sub(r'"[^"\n]*"', "", text[:100_000]).split("\n")
    counts = Counter(line.count(delimiter) for line in islice(lines, 200))
    return max((rows + sum(counts[n] for n in counts if n) for cuts, rows in counts.items() if cuts), default=0)


def _workbook(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        check_size(path)
        with path.open("rb") as file:
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                filled = [
                    (n, list(map(_text, row))) for n, row in enumerate(sheet.iter_rows(values_only=True), 1) if any(row)
                ]
                if filled:
                    yield from filled
                    return
    except (BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise UnreadableError("it is not an Excel workbook, or it is damaged or locked") from error


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
