"""Verify an archive."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from raadi.errors import RaadiError
from raadi.records import OnProgress, Progress, Unplaced
from raadi.store.catalogue import Catalogue
from raadi.store.index import Effort, Index


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # in the catalogue: only an export or the files can mend them
    mended: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # files that are out of reach, and still searchable
    unplaced: list[Unplaced] = field(default_factory=list)


def check(catalogue: Catalogue, index: Index, on_progress: OnProgress) -> Findings:
    findings = Findings()
    try:
        findings.problems += dict.fromkeys(_problems(catalogue, on_progress))
    except RaadiError as error:
        findings.problems.append(str(error))
    if findings.problems:
        return findings  # the index may be the last good copy of the text
    if not index.is_sound():
        index.update(Effort.AFRESH, on_progress)
        findings.mended.append("the index was damaged or missing, and is made afresh")
    index.snapshot()  # which catches up with the catalogue, if the archive can be written
    # Unlike Path.exists, this does not raise in a folder that cannot be read.
    findings.missing = [entry.path for entry in catalogue.files.all() if not os.path.exists(entry.path)]  # noqa: PTH110
    findings.unplaced = catalogue.corrections.unplaced()
    return findings


def _problems(catalogue: Catalogue, on_progress: OnProgress) -> Iterator[str]:
    database = catalogue.database
    yield from (
        f"the catalogue is damaged: {line}" for line in database.column("PRAGMA integrity_check(5)") if line != "ok"
    )
    for table in set(database.column("PRAGMA foreign_key_check")):
        yield f"the catalogue's {table} refer to rows that it lacks"
    documents = database.rows("SELECT number, path FROM documents")
    for done, (number, key) in enumerate(documents, 1):
        try:
            list(catalogue.documents.read([number]))
        except RaadiError:
            yield f"the text of {database.path(key)} is damaged; remove it with --forget and index it again"
        if done % 500 == 0:
            on_progress(Progress("Checking", done, len(documents)))
