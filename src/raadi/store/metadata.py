"""Files' metadata: what each says of itself, the rows of sheets, users' edits, and those merged."""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from raadi.records import Segment
from raadi.store.database import Database
from raadi.store.files import Owner
from raadi.store.notes import OWNERS
from raadi.store.segments import decode, encode

Fields = dict[str, str]


class SheetRow(NamedTuple):
    """A row of a sheet, and one file that it describes."""

    sheet: str
    line: int
    name: str  # as the row names the file
    fields: Fields
    written: int  # when its sheet had been saved as the row was first seen, in nanoseconds
    path: str
    recording: int | None


class Stored(NamedTuple):
    tags: Fields
    merged: Fields | None  # None while they wait to be indexed
    notes: tuple[Segment, ...]  # as they were last indexed


class Metadata:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set_tags(self, path: str, tags: Fields, markers: Sequence[Segment] = ()) -> None:
        key = self._database.key(path)
        if tags or markers or self._database.rows("SELECT 1 FROM metadata WHERE path = ?", key):
            self._database.run(
                "INSERT INTO metadata (path, tags, markers) VALUES (?1, ?2, ?3) ON CONFLICT (path) DO UPDATE "
                "SET tags = ?2, markers = ?3, merged = NULL WHERE tags != ?2 OR markers != ?3",
                key,
                json.dumps(tags),
                encode(markers),
            )

    def drop_tags(self, path: str, names: Collection[str]) -> None:
        tags = json.loads(
            self._database.value("SELECT tags FROM metadata WHERE path = ?", self._database.key(path)) or "{}"
        )
        self.set_tags(path, {name: value for name, value in tags.items() if name not in names}, self.markers(path))

    def stored(self, under: Path | None = None) -> dict[str, Stored]:
        where, bounds = self._database.below(under)
        sql = f"SELECT path, tags, coalesce(merged, 'null'), segments FROM metadata WHERE {where}"
        return {
            self._database.path(key): Stored(json.loads(tags), json.loads(merged), decode(notes))
            for key, tags, merged, notes in self._database.rows(sql, *bounds)
        }

    def edited(self, under: Path | None = None) -> dict[str, Fields]:
        """For each file. An empty value hides a field."""
        where, bounds = self._database.below(under)
        sql = f"SELECT path, fields FROM edited_fields AS owned JOIN {OWNERS} WHERE {where} ORDER BY owned.rowid"
        edited: dict[str, Fields] = {}
        for key, fields in self._database.rows(sql, *bounds):
            edited.setdefault(self._database.path(key), {}).update(json.loads(fields))
        return edited

    def set_edited(self, owner: Owner, fields: Fields) -> None:
        self._database.run("DELETE FROM edited_fields WHERE recording IS ? AND link IS ?", *owner)
        if fields:
            self._database.run("INSERT INTO edited_fields VALUES (?, ?, ?)", *owner, json.dumps(fields))

    def markers(self, path: str) -> tuple[Segment, ...]:
        return decode(
            self._database.value("SELECT markers FROM metadata WHERE path = ?", self._database.key(path)) or "[]"
        )

    def set_merged(self, path: str, fields: Fields, notes: Sequence[Segment]) -> None:
        sql = "INSERT INTO metadata VALUES (?1, '{}', '[]', ?2, ?3) ON CONFLICT (path) DO UPDATE SET merged = ?2, "
        self._database.run(f"{sql}segments = ?3", self._database.key(path), json.dumps(fields), encode(notes))

    def merged(self, paths: Iterable[str] | None = None) -> dict[str, Fields]:
        database, sql = self._database, "SELECT path, merged FROM metadata WHERE merged IS NOT NULL"
        if paths is None:
            rows = database.rows(sql)
        else:
            rows = [row for path in set(paths) for row in database.rows(f"{sql} AND path = ?", database.key(path))]
        return {database.path(key): json.loads(fields) for key, fields in rows}

    def sheet_rows(self, under: Path | None = None) -> list[SheetRow]:
        path, (where, bounds) = self._database.path, self._database.below(under)
        return [
            SheetRow(path(sheet), line, name, json.loads(fields), written, path(key), recording)
            for sheet, line, name, fields, written, key, recording in self._database.rows(
                f"SELECT * FROM sheet_rows WHERE {where} ORDER BY sheet, line, path", *bounds
            )
        ]

    def set_sheet_rows(self, sheet: str, rows: Iterable[SheetRow]) -> None:
        key = self._database.key
        stored = (
            (key(sheet), row.line, row.name, json.dumps(row.fields), row.written, key(row.path), row.recording)
            for row in rows
        )
        with self._database.transaction():
            self._database.run("DELETE FROM sheet_rows WHERE sheet = ?", key(sheet))
            self._database.run_many("INSERT INTO sheet_rows VALUES (?, ?, ?, ?, ?, ?, ?)", stored)
