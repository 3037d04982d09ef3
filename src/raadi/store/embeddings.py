"""Sentence vectors, by model and text: rebuilding or moving a file computes none again."""

import hashlib
from collections.abc import Iterable

import numpy as np

from raadi.store.database import Database

_BATCH = 900  # SQLite before 3.32 takes 999 parameters


def digests_of(model: str, texts: Iterable[str]) -> np.ndarray:
    hashed = (hashlib.blake2b(f"{model}\n{text}".encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(hashed), "<i8")


class Embeddings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, digests: np.ndarray, vectors: np.ndarray) -> None:
        with self._database.transaction():
            rows = zip(digests.tolist(), map(bytes, vectors), strict=True)
            self._database.run_many("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

    def load(self, digests: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The places among `digests` whose vectors are known, and those vectors."""
        wanted, known = digests.tolist(), dict[int, bytes]()
        for first in range(0, len(wanted), _BATCH):
            batch = wanted[first : first + _BATCH]
            sql = f"SELECT digest, vector FROM embeddings WHERE digest IN ({', '.join('?' * len(batch))})"
            known.update(self._database.rows(sql, *batch))
        places = [place for place, digest in enumerate(wanted) if digest in known]
        vectors = np.frombuffer(b"".join(known[wanted[place]] for place in places), np.int8)
        return places, vectors.reshape(len(places), -1 if places else 0)

    def keep_only(self, digests: Iterable[np.ndarray]) -> None:
        wanted = {digest for part in digests for digest in part.tolist()}
        with self._database.transaction():
            unwanted = set(self._database.column("SELECT digest FROM embeddings")) - wanted
            self._database.run_many("DELETE FROM embeddings WHERE digest = ?", ((digest,) for digest in unwanted))
