"""Rows of text from CSV and XLSX files, as spreadsheets save them."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

from raadi.errors import UnreadableError
from raadi.readers.text import decode, tidy
from raadi.readers.zipped import check_size

SUFFIXES = frozenset({".csv", ".tsv", ".xlsx"})
MOST_COLUMNS = 1000

_TAB = 10_000_000  # added to the lines of each further tab, which has fewer

Row = tuple[int, list[str]]  # its line, and its cells


def tables(path: Path) -> Iterator[list[Row]]:
    """The non-empty rows of each tab that has any."""
    for table in _workbook(path) if path.suffix.lower() == ".xlsx" else [_delimited(decode(path))]:
        if filled := list(_filled(table)):
            yield filled


def rows(path: Path) -> Iterator[Row]:
    return chain.from_iterable(tables(path))


def place(line: int) -> str:
    tab, own = divmod(line, _TAB)
    return f"line {own} of tab {tab + 1}" if tab else f"line {own}"


def _filled(table: Iterable[Row]) -> Iterator[Row]:
    for line, cells in table:
        cells = list(map(tidy, cells))
        if any(cells[MOST_COLUMNS:]):
            raise UnreadableError(f"{place(line)} has more than the limit of {MOST_COLUMNS:,} columns")
        if any(cells):
            yield line, cells[:MOST_COLUMNS]


def _delimited(text: str) -> Iterator[Row]:
    text = re.sub(r'\A"?sep=.?"?(?=\n)', "", text)  # Excel's hint
    delimiter = max("\t;,|", key=lambda candidate: _regularity(text, candidate))
    # Tab-separated manifests hold sentences that begin with a quotation mark and are not quoted.
    # A quoted cell may hold a line break, but then not every line has all the columns.
    cell = r'[^"\n]' if len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1 else '[^"]'
    quoted = delimiter != "\t" or not re.search(rf'(?m)(?:^|\t)"(?!(?:{cell}|"")*"(?:\t|$))', text)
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


def _workbook(path: Path) -> Iterator[list[Row]]:
    from openpyxl import load_workbook

    try:
        check_size(path)
        with path.open("rb") as file:
            for tab, sheet in enumerate(load_workbook(file, read_only=True, data_only=True).worksheets):
                sheet.reset_dimensions()  # some programs state them wrongly
                numbered = enumerate(sheet.iter_rows(values_only=True), tab * _TAB + 1)
                yield [(line, list(map(_text, row))) for line, row in numbered if any(row)]
    except (BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise UnreadableError("it is not an Excel workbook, or it is damaged or locked") from error


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
