"""The words and names that the user has listed for the recogniser."""

from collections.abc import Iterable

from raadi.store.database import Database


class Vocabulary:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[str]:
        return self._database.column("SELECT phrase FROM vocabulary ORDER BY phrase")

    def add(self, phrases: Iterable[str]) -> None:
        with self._database.transaction():
            self._database.run_many("INSERT OR IGNORE INTO vocabulary VALUES (?)", ((phrase,) for phrase in phrases))

    def remove(self, phrases: Iterable[str]) -> None:
        with self._database.transaction():
            self._database.run_many("DELETE FROM vocabulary WHERE phrase = ?", ((phrase,) for phrase in phrases))
