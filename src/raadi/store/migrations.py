"""Open a catalogue, and bring one of an earlier format up to date."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from raadi.errors import RaadiError
from raadi.store import format1, schema
from raadi.store.catalogue import Catalogue
from raadi.store.database import Database
from raadi.store.home import CATALOGUE, Home


class Step(NamedTuple):
    create: Callable[[Database], None]  # that format's empty tables, to read a backup into
    migrate: Callable[[Catalogue], None]  # to a later format, which it records in `user_version`


STEPS = {1: Step(format1.create, format1.migrate)}


def open_catalogue(home: Home, resources: ExitStack) -> tuple[Catalogue, bool]:
    """Also returns whether it was migrated just now. `resources` closes it."""
    catalogue = resources.enter_context(closing(Catalogue(home)))
    database = catalogue.database
    if not database.rows("SELECT 1 FROM sqlite_master"):
        database.rows("PRAGMA journal_mode = WAL")
        with database.transaction():
            if not database.rows("SELECT 1 FROM sqlite_master"):  # another process may have been first
                schema.create(database)
    if database.value("PRAGMA application_id") != schema.APPLICATION:
        raise RaadiError(f"{database.file} is not a raadi catalogue")
    version = database.value("PRAGMA user_version")
    check_format(version, "archive")
    is_old, is_read_only = version < schema.FORMAT, not database.is_writable
    if is_old and is_read_only:
        # It cannot be migrated where it lies, so a temporary copy is.
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        catalogue = resources.enter_context(
            closing(Catalogue(home, shutil.copyfile(database.file, scratch / CATALOGUE)))
        )
        database = catalogue.database
    for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
        database.rows(f"PRAGMA {pragma}")
    if is_old:
        for file in database.file.parent.glob(f"{CATALOGUE}*"):
            with suppress(OSError):  # some file systems have no permissions
                file.chmod(0o600)
        migrate(catalogue)
        if is_read_only:
            database.rows("PRAGMA query_only = ON")
            database.is_writable = False
    return catalogue, is_old and not is_read_only


def migrate(catalogue: Catalogue) -> None:
    """In one transaction: after a kill, the catalogue is as it was."""
    with catalogue.transaction():
        while (version := catalogue.database.value("PRAGMA user_version")) < schema.FORMAT:
            STEPS[version].migrate(catalogue)


def check_format(version: int, what: str) -> None:
    if version > schema.FORMAT:
        raise RaadiError(f"this {what} has format {version} and this raadi reads up to {schema.FORMAT}: upgrade raadi")
    if version != schema.FORMAT and version not in STEPS:
        raise RaadiError(f"this {what} is damaged: there is no format {version}")
