"""Match the rows of metadata sheets to files. A row stays with its recording when that changes its name."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from raadi.errors import UsageError
from raadi.ingest.metadata import sheet_fields
from raadi.ingest.run import IngestRun, log
from raadi.ingest.ties import Ties
from raadi.language import language_code
from raadi.language.profile import described
from raadi.readers import metadata
from raadi.readers.names import Names
from raadi.readers.sheets import place
from raadi.store.files import Entry
from raadi.store.metadata import Fields, SheetRow

_NAMED = 20  # rows that one message names


def take_sheets(
    run: IngestRun, ties: Ties, found: Collection[str], named: Collection[Path], earlier: Sequence[SheetRow]
) -> None:
    """`earlier` holds the rows as they were before any sheet or file had moved."""
    sheets = [entry for entry in run.entries.values() if entry.kind == "sheet"]
    if not sheets:
        return
    matcher = _Matcher(run, ties, earlier)
    has_new_files = any(entry.recipe is None for entry in run.entries.values())
    for sheet in sheets:
        rows = None
        if sheet.path in found or (has_new_files and run.is_present(sheet.path)):
            with run.attempt(sheet):
                rows = _read(run, sheet, is_found=sheet.path in found, is_named=Path(sheet.path) in named)
        if sheet.path in run.entries:
            matcher.match(sheet, matcher.stored(sheet) if rows is None else rows, report=sheet.path in found)
    for path, fields in sheet_fields(run.catalogue.metadata.sheet_rows()).items():
        with suppress(UsageError):  # a sheet's language counts only if raadi has a profile by that name
            if "language" in fields and (code := _code(fields["language"])):
                run.sheet_languages[path] = code


@cache
def _code(language: str) -> str | None:
    return code if (code := language_code(language)) in described() else None


def _read(run: IngestRun, sheet: Entry, is_found: bool, is_named: bool) -> list[metadata.Row] | None:
    try:
        rows, faults, unread = metadata.read(Path(sheet.path))
    except metadata.NotMetadataError as error:
        if is_named or (sheet.recipe is not None and not error.is_hits):
            raise
        run.skip(sheet.path, str(error))
        return None
    if is_found:
        recipe = {"digest": sheet.digest}
        (run.report.unchanged if recipe == sheet.recipe and not faults else run.report.indexed).append(sheet.path)
        note = None
        if unread:
            note = run.report.unread[sheet.path] = (
                f"no column names files in the table at {', '.join(map(place, unread))}; the rest was read"
            )
        run.save(sheet, state="indexed", note=note, recipe=recipe)
        if faults:
            run.fail(sheet, _listed(faults))
    return rows


class _Matcher:
    def __init__(self, run: IngestRun, ties: Ties, earlier: Sequence[SheetRow]) -> None:
        self._run, self._ties = run, ties
        self._names = Names(Path(entry.path) for entry in run.entries.values() if entry.kind not in ("sheet", "other"))
        self._tapes_of, self._files_of = dict[Path, list[Path]](), dict[int | None, list[str]]()
        for member, tapes in ties.tapes.items():
            self._tapes_of.setdefault(member.path, []).extend(tapes)
        for entry in run.entries.values():
            if entry.kind == "recording":
                self._files_of.setdefault(entry.recording, []).append(entry.path)
        self._by_sheet, self._by_digest = dict[str, list[SheetRow]](), dict[str | None, list[str]]()
        self._strays: dict[str, list[SheetRow]] = {}  # rows of sheets that have gone, and may have moved
        for row in earlier:
            self._by_sheet.setdefault(row.sheet, []).append(row)
            if row.sheet not in run.entries:
                self._strays.setdefault(_identity(row.name, row.fields), []).append(row)
        for sheet in self._by_sheet.keys() & run.entries.keys():
            self._by_digest.setdefault(run.entries[sheet].digest, []).append(sheet)

    def stored(self, sheet: Entry) -> list[metadata.Row]:
        rows = {row.line: metadata.Row(row.line, row.name, row.fields) for row in self._by_sheet.get(sheet.path, ())}
        return list(rows.values())

    def match(self, sheet: Entry, rows: Sequence[metadata.Row], report: bool) -> None:
        matched, missing, kept = list[SheetRow](), list[str](), list[str]()
        history = _History(self._by_sheet.get(sheet.path) or self._copied_rows(sheet))
        for line, name, fields in rows:
            unchanged = history.unchanged(name, fields) or self._strays.get(_identity(name, fields), [])
            earlier = unchanged or history.edited(name, fields)
            paths = list(self._named(name, Path(sheet.path).parent))
            sounds = {row.recording for row in earlier if row.recording and row.recording in self._files_of}
            if sounds and sounds.isdisjoint(self._run.entries[path].recording for path in paths):
                kept += [f"{place(line)} ('{name}')"] if paths else []
                paths = [path for sound in sounds for path in self._files_of[sound]]
            if not paths:
                missing.append(
                    f"{place(line)} ('{name}'{', though other folders have that name' * self._names.knows(name)})"
                )
            written = unchanged[0].written if unchanged else sheet.stamp.modified if sheet.stamp else 0
            for path in dict.fromkeys(paths):
                entry = self._run.entries[path]
                recording = entry.recording if entry.kind == "recording" else None
                matched.append(SheetRow(sheet.path, line, name, fields, written, path, recording))
        if sorted(matched, key=lambda row: (row.line, row.path)) != self._by_sheet.get(sheet.path, []):
            self._run.catalogue.metadata.set_sheet_rows(sheet.path, matched)
        if missing and report:
            self._run.report_unmatched(sheet.path, f"no file matches {_listed(missing)}")
        if kept and report:
            log.warning(
                "%s: rows stay with their recordings, which have other names now: %s. "
                "To go by the names, remove the sheet and index it again",
                sheet.path,
                _listed(kept),
            )

    def _copied_rows(self, sheet: Entry) -> list[SheetRow]:
        """For a new copy of a sheet, the original's rows whose recordings were copied with it."""
        originals = self._by_digest.get(sheet.digest, []) if sheet.recipe is None else []
        rows = (row for original in originals for row in self._by_sheet[original])
        return [row for row in rows if self._ties.is_copied_with(row.sheet, sheet.path, row.recording)]

    def _named(self, name: str, folder: Path) -> Iterator[str]:
        """A row that names a transcript describes its recording."""
        for file in self._names.described(name, folder) if name else ():
            is_part_of_tape = self._run.entries[str(file)].kind == "transcript"
            yield from map(str, self._tapes_of.get(file, ()) if is_part_of_tape else [file])


class _History:
    """A sheet's rows as they were last matched."""

    def __init__(self, rows: Iterable[SheetRow]) -> None:
        self._by_name, self._names_of = dict[str, list[SheetRow]](), dict[str, set[str]]()
        for row in rows:
            self._by_name.setdefault(row.name, []).append(row)
            for value in row.fields.values():
                self._names_of.setdefault(value, set()).add(row.name)

    def unchanged(self, name: str, fields: Fields) -> list[SheetRow]:
        return [row for row in self._by_name.get(name, ()) if row.fields == fields]

    def edited(self, name: str, fields: Fields) -> list[SheetRow]:
        """The rows of this name, if the new one has at least half of the values that set them apart from others."""
        return [row for row in self._by_name.get(name, ()) if self._resembles(row, fields)]

    def _resembles(self, row: SheetRow, fields: Fields) -> bool:
        distinctive = {value for value in row.fields.values() if len(self._names_of[value]) == 1}
        return bool(distinctive) and 2 * len(distinctive.intersection(fields.values())) >= len(distinctive)


def _identity(name: str, fields: Fields) -> str:
    return json.dumps([name, fields], sort_keys=True)


def _listed(faults: list[str]) -> str:
    more = f"; and {len(faults) - _NAMED:,} more" if len(faults) > _NAMED else ""
    return "; ".join(faults[:_NAMED]) + more
