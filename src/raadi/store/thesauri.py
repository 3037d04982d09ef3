"""The user's thesauri, each as JSON under its file's name."""

import json
from typing import Any

from raadi.store.database import Database


class Thesauri:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, name: str, content: object) -> None:
        self._database.run("INSERT OR REPLACE INTO thesauri (name, content) VALUES (?, ?)", name, json.dumps(content))

    def remove(self, name: str) -> bool:
        return bool(self._database.run("DELETE FROM thesauri WHERE name = ?", name))

    def all(self) -> dict[str, Any]:
        rows = self._database.rows("SELECT name, content FROM thesauri ORDER BY name")
        return {name: json.loads(content) for name, content in rows}

    def generation(self) -> list[int]:
        """Differs after any change."""
        return self._database.column("SELECT id FROM thesauri ORDER BY id")
