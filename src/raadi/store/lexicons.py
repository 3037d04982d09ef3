"""The user's sentence pairs and word lists, each under its file's name. Tables are derived from them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from raadi.store.database import Database


class Lexicon(NamedTuple):
    name: str
    languages: tuple[str, ...]
    pairs: Sequence[tuple[str, str]]
    vectors: np.ndarray | None  # of each pair's English


class Lexicons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, lexicon: Lexicon) -> None:
        name, languages, pairs, vectors = lexicon
        row = name, ",".join(languages), json.dumps(pairs), None if vectors is None else vectors.tobytes()
        self._database.run(
            "INSERT OR REPLACE INTO lexicons (name, languages, content, vector) VALUES (?, ?, ?, ?)", *row
        )

    def remove(self, name: str) -> bool:
        return bool(self._database.run("DELETE FROM lexicons WHERE name = ?", name))

    def all(self) -> list[Lexicon]:
        found = []
        for name, languages, content, vectors in self._database.rows(
            "SELECT name, languages, content, vector FROM lexicons ORDER BY name, languages"
        ):
            pairs = list(map(tuple, json.loads(content)))
            matrix = None if vectors is None else np.frombuffer(vectors, np.int8).reshape(len(pairs), -1)
            found.append(Lexicon(name, tuple(languages.split(",")), pairs, matrix))
        return found

    def listed(self) -> list[dict[str, Any]]:
        rows = self._database.rows("SELECT name, languages, json_array_length(content) FROM lexicons ORDER BY name")
        return [{"name": name, "languages": codes.split(","), "pairs": pairs} for name, codes, pairs in rows]

    def generation(self) -> list[int]:
        """Differs after any change."""
        return self._database.column("SELECT id FROM lexicons ORDER BY id")
