"""What OCR has read, a page to a row. It is filed under the file's digest, so that it survives a move or a stop."""

import json
from collections.abc import Sequence
from typing import Any

from raadi.store.database import Database


class Scans:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, digest: str | None) -> dict[int, list[Any]]:
        rows = self._database.rows("SELECT page, content FROM scans WHERE digest = ?", digest)
        return {page: json.loads(lines) for page, lines in rows}

    def put(self, digest: str, path: str, page: int, lines: Sequence[Sequence[Any]]) -> None:
        sql = "INSERT OR REPLACE INTO scans VALUES (?, ?, ?, ?)"
        self._database.run(sql, digest, page, self._database.key(path), json.dumps(lines))
