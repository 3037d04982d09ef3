"""Forgetting: erase from the catalogue all that came from some paths."""

from collections.abc import Sequence
from pathlib import Path

from raadi.errors import BusyError
from raadi.store.catalogue import Catalogue
from raadi.store.database import Database

_IN_USE = (
    "SELECT 1 FROM files WHERE recording = ?1 "
    "UNION ALL SELECT 1 FROM sources JOIN ties ON source = id WHERE recording = ?1 LIMIT 1"
)


def forget(catalogue: Catalogue, roots: Sequence[Path]) -> tuple[list[int], list[int]]:
    """After the files at these roots have been removed.

    Returns how many files were remembered at each, and those of their recordings that stay for a copy elsewhere.
    """
    database, counts, held, described = catalogue.database, [], set[int | None](), set[int | None]()
    for root in roots:
        where, bounds = database.below(root)
        counts.append(database.value(f"SELECT count(DISTINCT path) FROM links WHERE {where}", *bounds))
        held.update(database.column(f"SELECT recording FROM links WHERE {where}", *bounds))
        described.update(database.column(f"SELECT recording FROM sources WHERE {where}", *bounds))
        for source in database.column(f"SELECT id FROM sources WHERE {where}", *bounds):
            for version in (*_former_copies(database, source), source):
                _forget_source(catalogue, version)
        database.run(
            f"DELETE FROM scans WHERE ({where} OR digest IN (SELECT digest FROM links WHERE {where})) "
            "AND NOT EXISTS (SELECT 1 FROM files WHERE digest = scans.digest)",
            *bounds,
            *bounds,
        )
        for table in ("links", "sheet_rows", "folder_settings"):
            database.run(f"DELETE FROM {table} WHERE {where}", *bounds)
    kept = []
    for recording in filter(None, held | described):
        if not database.rows(_IN_USE, recording):
            _forget_recording(database, recording)
        elif recording in held:
            kept.append(recording)
    return counts, kept


def recordings_ever_at(catalogue: Catalogue, root: Path) -> set[int]:
    where, bounds = catalogue.database.below(root)
    sql = f"SELECT recording FROM links WHERE {where} UNION SELECT recording FROM files WHERE {where}"
    return set(catalogue.database.column(sql, *bounds, *bounds))


def _forget_recording(database: Database, recording: int) -> None:
    """With the names of the transcripts that left the archive with it."""
    database.run(
        "DELETE FROM links WHERE recording IS NULL AND path IN (SELECT path FROM sources WHERE recording = ?) "
        "AND NOT EXISTS (SELECT 1 FROM files WHERE path = links.path)",
        recording,
    )
    database.run("DELETE FROM recordings WHERE id = ?", recording)


def _former_copies(database: Database, source: int) -> list[int]:
    """Copies of a transcript that have left the archive, and whose words were kept for their corrections."""
    rows = database.rows(
        "SELECT copy.id, copy.digest = source.digest, copy.path, source.path FROM sources AS source "
        "JOIN sources AS copy USING (recording, producer, name) WHERE source.id = ? AND producer = 'file' "
        "AND NOT EXISTS (SELECT 1 FROM ties WHERE ties.source = copy.id)",
        source,
    )
    return [
        copy
        for copy, has_same_bytes, copy_key, key in rows
        if has_same_bytes or (copy_key and Path(database.path(copy_key)).name == Path(database.path(key)).name)
    ]


def _forget_source(catalogue: Catalogue, source: int) -> None:
    """With the corrections of its words, except those in force on another transcript that has the same words."""
    database = catalogue.database
    database.run("DELETE FROM sources WHERE id = ?", source)
    database.run("UPDATE notes SET anchor = '[]', source = NULL WHERE source = ?", source)  # they keep their times
    in_force = (
        "SELECT 1 FROM placements JOIN documents USING (block) JOIN blocks ON blocks.id = block "
        "JOIN layers ON layers.id = layer WHERE correction = corrections.id AND NOT by_machine"
    )
    for correction in database.column(
        f"SELECT id FROM corrections WHERE source = ? AND NOT EXISTS ({in_force})", source
    ):
        database.run("UPDATE corrections SET replaces = NULL WHERE replaces = ?", correction)
        database.run("UPDATE corrections SET joins = NULL WHERE joins = ?", correction)
        blocks = database.column("SELECT block FROM placements WHERE correction = ?", correction)
        database.run("DELETE FROM corrections WHERE id = ?", correction)
        catalogue.documents.renumber(blocks)  # it may have been in force on a recogniser's words


def scrub(database: Database) -> None:
    """Write the file afresh and empty its log. `secure_delete` misses old copies of rows that moved between pages."""
    database.run("VACUUM")
    if database.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise BusyError("an export is reading the catalogue, so its log still holds the text; run the command again")
