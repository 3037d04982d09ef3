"""Forgetting: erase from the catalogue all that came from some paths."""

from collections.abc import Sequence
from pathlib import Path

from raadi.errors import BusyError
from raadi.store.database import Database

_IN_USE = (
    "SELECT 1 FROM files WHERE recording = ?1 "
    "UNION ALL SELECT 1 FROM sources JOIN ties ON source = id WHERE recording = ?1 LIMIT 1"
)


def forget(database: Database, roots: Sequence[Path]) -> tuple[list[int], list[int]]:
    """After the files at these roots have been removed.

    Returns how many files were remembered at each, and the recordings that stay because a copy elsewhere uses them.
    """
    counts, recordings = [], set[int | None]()
    for root in roots:
        where, bounds = database.below(root)
        counts.append(database.value(f"SELECT count(DISTINCT path) FROM links WHERE {where}", *bounds))
        for table in ("links", "sources"):
            recordings.update(database.column(f"SELECT recording FROM {table} WHERE {where}", *bounds))
        for source in database.column(f"SELECT id FROM sources WHERE {where}", *bounds):
            _forget_source(database, source)
        for table in ("links", "sheet_rows", "folder_settings"):
            database.run(f"DELETE FROM {table} WHERE {where}", *bounds)
    kept = []
    for recording in filter(None, recordings):
        if database.rows(_IN_USE, recording):
            kept.append(recording)
        else:
            database.run("DELETE FROM recordings WHERE id = ?", recording)
    return counts, kept


def _forget_source(database: Database, source: int) -> None:
    """With the corrections of its words, except those in force on a copy of it."""
    database.run("DELETE FROM sources WHERE id = ?", source)
    in_force = "SELECT 1 FROM placements JOIN documents USING (block) WHERE correction = corrections.id"
    for correction in database.column(
        f"SELECT id FROM corrections WHERE source = ? AND NOT EXISTS ({in_force})", source
    ):
        database.run("UPDATE corrections SET replaces = NULL WHERE replaces = ?", correction)
        database.run("DELETE FROM corrections WHERE id = ?", correction)


def scrub(database: Database) -> None:
    """Write the file afresh and empty its log. `secure_delete` misses old copies of rows that moved between pages."""
    database.run("VACUUM")
    if database.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise BusyError("an export is reading the catalogue, so its log still holds the text; run the command again")
