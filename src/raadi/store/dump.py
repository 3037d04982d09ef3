"""The catalogue's tables as JSON Lines files, and back."""

import base64
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from raadi.errors import UnreadableError, UsageError, about
from raadi.store import schema
from raadi.store.catalogue import Catalogue
from raadi.store.database import Database
from raadi.store.migrations import STEPS, migrate

# Columns, of any format, by what they hold.
_JSON = {
    *("segments", "segment", "content", "tags", "markers", "merged", "stamp", "settings", "media", "recipe", "fields"),
    *("cuts", "anchor", "spans", "gaps", "models", "own", "rows", "turns", "runs"),
}
_PATHS, _BINARY = {"path", "sheet"}, {"vector", "fingerprint", "envelope", "pieces", "voiceprint"}
_RELOCATED = {
    "path",
    "name",
    "model",
    "value",
    "origin",
    "stamp",
    "settings",
    "recipe",
}  # may hold a model or an upload

Relocate = Callable[[str], str]


def write(database: Database, folder: Path) -> tuple[dict[str, int], set[str]]:
    """One moment of the catalogue. Returns the rows of each table, and the identities of the models that it names."""
    with database.transaction("DEFERRED"):
        counts = {table: _write_table(database, table, folder / f"{table}.jsonl") for table in schema.tables(database)}
        named = database.column(
            "SELECT name FROM sources WHERE producer = 'model' "
            "UNION SELECT value FROM folder_settings WHERE name = 'model'"
        )
        for settings in database.column("SELECT settings FROM files UNION SELECT settings FROM recordings"):
            named += filter(None, [json.loads(settings).get("model")])
    return counts, set(map(database.home.located, named))


def read(catalogue: Catalogue, folder: Path, version: int, counts: Mapping[str, int], relocate: Relocate) -> None:
    """Into an empty catalogue, within the caller's transaction."""
    database = catalogue.database
    if any(database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in schema.tables(database)):
        raise UsageError(f"{catalogue.home.folder} is not empty; import into a new archive with --archive DIR")
    database.run("PRAGMA defer_foreign_keys = ON")
    if version < schema.FORMAT:
        for table in reversed(schema.tables(database)):  # each before those that it refers to
            database.run(f"DROP TABLE {table}")
        STEPS[version].create(database)
    for table in schema.tables(database):
        columns = _columns(database, table)
        with about(file := folder / f"{table}.jsonl"):
            sql = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
            database.run_many(sql, _read_table(file, columns, relocate))
            if database.value(f"SELECT count(*) FROM {table}") != counts.get(table):
                raise UnreadableError("it is cut short")
    migrate(catalogue)


def _columns(database: Database, table: str) -> list[str]:
    return database.column("SELECT name FROM pragma_table_info(?)", table)


def _write_table(database: Database, table: str, file: Path) -> int:
    def plain(name: str, value: Any) -> Any:
        if isinstance(value, bytes):
            return os.fsdecode(value) if name in _PATHS else base64.b64encode(value).decode()
        return json.loads(value) if name in _JSON and value else value

    columns, count = _columns(database, table), 0
    # A name that is not valid text comes out as JSON's own escapes.
    with file.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
        for row in database.stream(f"SELECT * FROM {table} ORDER BY rowid"):
            values = {name: plain(name, value) for name, value in zip(columns, row, strict=True)}
            stream.write(json.dumps(values, ensure_ascii=False) + "\n")
            count += 1
    return count


def _read_table(file: Path, columns: list[str], relocate: Relocate) -> Iterator[list[Any]]:
    def relocated(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: relocated(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(relocated, value))
        return relocate(value) if isinstance(value, str) else value

    def stored(name: str, value: Any) -> Any:
        value = relocated(value) if name in _RELOCATED else value
        if value is None:
            return None
        if name in _PATHS | _BINARY:
            return os.fsencode(value) if name in _PATHS else base64.b64decode(value)
        if name in ("segments", "segment", "anchor", "runs"):
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return json.dumps(value) if name in _JSON else value

    with file.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            try:
                row = json.loads(line)
                yield [stored(name, row[name]) for name in columns]
            except (KeyError, TypeError, ValueError) as error:
                raise UnreadableError(f"line {number} is damaged") from error
