"""Users' notes. Each belongs to a recording or, in a document, to the file with a link."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from raadi.running import Quote
from raadi.store.database import Database

# The files that show what belongs to a recording or a link.
OWNERS = "files ON (files.recording = owned.recording OR files.link = owned.link) AND files.kind != 'transcript'"


class StoredNote(NamedTuple):
    id: int
    recording: int | None
    link: str | None
    source: int | None  # of the words that it was made on
    name: str | None
    tier: str | None
    start: float | None
    end: float | None
    page: int | None
    anchor: Quote
    text: str
    tags: Sequence[str]
    made: str = ""


class Notes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, note: StoredNote) -> int:
        """Add it, or change the one with its id."""
        values = note._asdict() | {"anchor": json.dumps(note.anchor, ensure_ascii=False), "tags": json.dumps(note.tags)}
        del values["id"], values["made"]
        if not note.id:
            return self._database.insert("notes", **values)
        self._database.update("notes", note.id, **values)
        return note.id

    def remove(self, note: int) -> None:
        self._database.run("DELETE FROM notes WHERE id = ?", note)

    def get(self, note: int) -> StoredNote | None:
        return next(map(_decoded, self._database.rows("SELECT * FROM notes WHERE id = ?", note)), None)

    def by_file(self, under: Path | None = None) -> dict[str, list[StoredNote]]:
        """In reading order. Copies of a recording have the same notes."""
        where, bounds = self._database.below(under)
        sql = f"SELECT path, owned.* FROM notes AS owned JOIN {OWNERS} WHERE {where} ORDER BY path, start, page, id"
        notes: dict[str, list[StoredNote]] = {}
        for key, *row in self._database.rows(sql, *bounds):
            notes.setdefault(self._database.path(key), []).append(_decoded(row))
        return notes

    def paths(self, note: StoredNote) -> list[str]:
        sql = f"SELECT path FROM notes AS owned JOIN {OWNERS} WHERE id = ? ORDER BY path"
        return list(map(self._database.path, self._database.column(sql, note.id)))

    def orphans(self) -> list[tuple[str, StoredNote]]:
        """Those whose files have left the archive, each with where that last lay."""
        last = "SELECT path FROM links WHERE links.recording = notes.recording OR links.link = notes.link"
        rows = self._database.rows(
            f"SELECT coalesce(({last} ORDER BY rowid DESC), x''), * FROM notes "
            f"WHERE id NOT IN (SELECT id FROM notes AS owned JOIN {OWNERS}) ORDER BY 1, start, id"
        )
        return [(self._database.path(key), _decoded(row)) for key, *row in rows]

    def tags(self, but: int | None = None) -> list[str]:
        """Those of all notes but one."""
        sql = "SELECT DISTINCT value FROM notes, json_each(tags) WHERE notes.id IS NOT ? ORDER BY value COLLATE NOCASE"
        return self._database.column(sql, but)

    def move(self, source: int, recording: int) -> None:
        """A transcript takes the notes on its own words with it."""
        self._database.run("UPDATE notes SET recording = ? WHERE source = ? AND link IS NULL", recording, source)


def _decoded(row: Sequence[object]) -> StoredNote:
    note = StoredNote._make(row)
    return note._replace(anchor=Quote(*json.loads(str(note.anchor))), tags=tuple(json.loads(str(note.tags))))
