"""The connection to the catalogue's SQLite file: transactions, errors, and how paths are stored."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from raadi.errors import RaadiError, describe
from raadi.store.home import Home

_ADVICE = {
    sqlite3.SQLITE_FULL: ". Free some space and run the command again; nothing that was finished is lost",
    sqlite3.SQLITE_IOERR: ". Is the disk full, or unplugged?",
    sqlite3.SQLITE_READONLY: ". The archive can be searched, but not changed",
    sqlite3.SQLITE_CORRUPT: ". Restore it from an export, with `raadi import`",
}
_SEPARATOR = os.sep.encode()


class Database:
    def __init__(self, file: Path, home: Home) -> None:
        self.file, self.home = file, home
        self._lock = threading.RLock()
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # archives hold testimony
            self.is_writable = os.access(file.parent, os.W_OK)
            if self.is_writable and not file.exists():
                file.touch(0o600)  # SQLite gives its log the same permissions
        except OSError as error:
            raise RaadiError(f"no archive can be kept in {file.parent}: {describe(error)}") from error
        # SQLite cannot keep its log beside a catalogue on a read-only disk, and nothing can change there.
        address = uri(file) + ("" if self.is_writable else "?immutable=1")
        with self._explained():
            self._connection = sqlite3.connect(
                address, uri=True, timeout=120, isolation_level=None, check_same_thread=False
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """None if there is no row."""
        return next(iter(self.column(sql, *parameters)), None)

    def stream(self, sql: str) -> Iterator[Any]:
        with self._lock, self._explained():
            yield from self._connection.execute(sql)

    def run(self, sql: str, *parameters: object) -> int:
        """Returns how many rows changed."""
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._lock, self._explained():
            self._connection.executemany(sql, rows)

    def run_script(self, script: str) -> None:
        """Unlike sqlite3's `executescript`, this does not commit."""
        for statement in script.split(";\n"):
            self.run(statement)

    def insert(self, table: str, **values: object) -> int:
        """Returns the new row's id."""
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self._lock, self._explained():
            return self._connection.execute(sql, tuple(values.values())).lastrowid or 0

    def update(self, table: str, row_id: int, **values: object) -> None:
        self.run(f"UPDATE {table} SET {' = ?, '.join(values)} = ? WHERE id = ?", *values.values(), row_id)

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """Inside another, it is part of that one. A DEFERRED one reads one moment, and blocks no writer."""
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute(f"BEGIN {mode}")
                yield

    def key(self, path: str | Path) -> bytes:
        """A path as it is stored: in bytes, since a file's name need not be valid text."""
        return os.fsencode(self.home.portable(os.fspath(path)))

    def path(self, key: bytes) -> str:
        return self.home.located(os.fsdecode(key))

    def below(self, path: Path | None) -> tuple[str, tuple[object, ...]]:
        """A condition for a path and all below it, as ranges that an index can serve."""
        if path is None:
            return "1", ()
        key = self.key(path)
        folders = [key.rstrip(_SEPARATOR)]
        if self.home.folder.is_relative_to(path):
            folders.append(self.key(self.home.uploads))
        ranges = [bound for folder in folders for bound in (folder + _SEPARATOR, folder + _SEPARATOR + b"\xff\xff")]
        return f"(path = ?{' OR path BETWEEN ? AND ?' * len(folders)})", (key, *ranges)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
            raise RaadiError(f"the catalogue {self.file} cannot be used: {error}{advice}") from error


def uri(file: PurePath) -> str:
    """With no host, which SQLite refuses: a Windows share becomes file:////server/share."""
    path = file.as_posix()
    return "file://" + quote(os.fsencode(path if path.startswith("/") else f"/{path}"), "/:")
