"""A sheet that describes files, a row for each."""

import re
from pathlib import Path
from typing import NamedTuple

from raadi.errors import UnreadableError
from raadi.readers import RECORDINGS, TEXTS, dates, sheets

_FILE = re.compile(r"((audio|media|source|digital|sound) )?(file ?(name)?|path|file ?path)|recording|audio|media")
_WEAK_FILE = re.compile(r"id|identifier|name|tape|item|accession( number)?|reference")
_USUAL = {"speakers": "speaker", "interviewee": "speaker", "lang": "language", "languages": "language"} | dict.fromkeys(
    ("date recorded", "recording date", "recorded", "interview date", "broadcast date", "year"), "date"
)
_HEADER_WITHIN = 30  # rows


class NotMetadataError(UnreadableError):
    def __init__(self, cause: str, is_hits: bool = False) -> None:
        super().__init__(cause)
        self.is_hits = is_hits


class Row(NamedTuple):
    line: int
    file: str
    fields: dict[str, str]


class Sheet(NamedTuple):
    rows: list[Row]
    faults: list[str]  # what is wrong with any date. Such a date is kept as it is written, under another name.
    unread: list[int]  # the first line of each tab that describes no files


def read(path: Path) -> Sheet:
    sheet, refusals = Sheet([], [], []), []
    for table in (tables := list(sheets.tables(path)) or [[]]):
        try:
            rows, faults = _table(table)
        except NotMetadataError as error:
            refusals.append(error)
            sheet.unread.extend(line for line, _ in table[:1])
        else:
            sheet.rows.extend(rows)
            sheet.faults.extend(faults)
    if len(refusals) == len(tables):
        raise refusals[0]
    return sheet


def _table(table: list[sheets.Row]) -> tuple[list[Row], list[str]]:
    if any({"path", "at", "score", "text"} <= set(cells) for _, cells in table[:_HEADER_WITHIN]):
        raise NotMetadataError("it is a list of raadi's hits, and not metadata", is_hits=True)
    header, column = _header(table)
    names = _names(table[header][1])
    rows = []
    for line, cells in table[header + 1 :]:
        named = {names[at] if at < len(names) else f"column {at + 1}": cell for at, cell in enumerate(cells) if cell}
        if cells != table[header][1]:  # a header may be repeated on each page
            rows.append(Row(line, named.pop(names[column], ""), named))
    faults, day_first = [], dates.is_day_first(row.fields.get("date", "") for row in rows)
    for line, _, fields in rows:
        try:
            fields |= {"date": dates.iso(fields["date"], day_first)} if "date" in fields else {}
        except ValueError as error:
            fields["date as written"] = fields.pop("date")
            faults.append(f"{sheets.place(line)}: {error}")
    return rows, faults


def _header(table: list[sheets.Row]) -> tuple[int, int]:
    """Its row, and the column that names files: by its heading, or else by what stands below."""
    top = [[_plain(cell) for cell in cells] for _, cells in table[:_HEADER_WITHIN]]
    headings = [
        (row, column, name)
        for row, names in enumerate(top)
        for column, name in enumerate(names)
        if sum(map(bool, names)) > 1
    ]
    found = [(row, column) for row, column, name in headings if _FILE.fullmatch(name)]
    found += [
        (row - 1, column)
        for row, (_, cells) in enumerate(table[:_HEADER_WITHIN])
        for column, cell in enumerate(cells)
        if f".{cell.rpartition('.')[2].lower()}" in RECORDINGS | TEXTS and "." in cell
    ][:1]
    found += [
        (row, column)
        for row, column, name in headings
        if _WEAK_FILE.fullmatch(name) and {"title", "date"} & {*top[row]}
    ]
    if not found or found[0][0] < 0 or found[0][1] >= len(top[found[0][0]]):
        raise NotMetadataError("it has no header with a column named 'file', as a sheet of metadata needs")
    return found[0]


def _names(cells: list[str]) -> list[str]:
    plain, names = list(map(_plain, cells)), list[str]()
    for at, name in enumerate(plain, 1):
        usual = _USUAL.get(name, name)
        name = usual if usual not in (*plain, *names) else name
        names.append(f"column {at}" if not name else f"{name} {at}" if name in names else name)
    return names


def _plain(heading: str) -> str:
    return " ".join(re.sub(r"^dc(terms)?[.:]|[_\s]+|[:*]+$", " ", heading.casefold()).split())
