"""What the speaker model found in each recording: its pieces, saved as they are heard, and then its turns."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from raadi.diarization import OFF
from raadi.diarization.pieces import PIECE
from raadi.records import Turn
from raadi.store.database import Database


class Diarization(NamedTuple):
    progress: float = 0.0  # seconds heard so far
    finished: bool = False  # whether all its pieces are kept
    setting: str | None = None  # of speakers, that its turns were made with; None until there are any


def encode_turns(turns: Iterable[Turn]) -> str:
    return json.dumps(list(turns), ensure_ascii=False, separators=(",", ":"))


def decode_turns(*texts: str | None) -> list[Turn]:
    """All together, in order."""
    return sorted((Turn._make(turn) for text in texts for turn in json.loads(text or "[]")), key=lambda turn: turn[:3])


class Diarizations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[int, Diarization]:
        rows = self._database.rows("SELECT recording, progress, finished, setting FROM diarizations")
        return {recording: Diarization(*facts) for recording, *facts in rows}

    def add_pieces(self, recording: int, pieces: np.ndarray, progress: float, finished: bool) -> None:
        with self._database.transaction():
            self._database.run("INSERT OR IGNORE INTO diarizations (recording) VALUES (?)", recording)
            sql = "UPDATE diarizations SET progress = ?, finished = ? WHERE recording = ?"
            self._database.run(sql, progress, finished, recording)
            if len(pieces):
                self._database.insert("pieces", recording=recording, pieces=pieces.tobytes())

    def pieces(self, recording: int) -> np.ndarray:
        stored = self._database.column("SELECT pieces FROM pieces WHERE recording = ? ORDER BY id", recording)
        return np.frombuffer(b"".join(stored), PIECE)

    def set_turns(self, recording: int, setting: str, turns: Iterable[Turn]) -> None:
        self._database.run("INSERT OR IGNORE INTO diarizations (recording) VALUES (?)", recording)
        sql = "UPDATE diarizations SET setting = ?, turns = ? WHERE recording = ?"
        self._database.run(sql, setting, encode_turns(turns), recording)

    def turns(self, recording: int) -> list[Turn]:
        return decode_turns(self._database.value("SELECT turns FROM diarizations WHERE recording = ?", recording))

    def forget_pieces(self, recording: int) -> None:
        """Its turns stay."""
        self._database.run("UPDATE diarizations SET progress = 0, finished = 0 WHERE recording = ?", recording)
        self._database.run("DELETE FROM pieces WHERE recording = ?", recording)

    def is_off(self, recording: int) -> bool:
        return self._database.value("SELECT setting FROM diarizations WHERE recording = ?", recording) == OFF

    def waiting(self) -> int:
        """How many recordings with sound have no turns yet."""
        return self._database.value(
            "SELECT count(DISTINCT recording) FROM files JOIN recordings ON id = recording "
            "LEFT JOIN diarizations USING (recording) "
            "WHERE kind = 'recording' AND state != 'failed' AND recordings.duration AND setting IS NULL"
        )

    def with_pieces(self) -> list[int]:
        return self._database.column("SELECT DISTINCT recording FROM pieces")

    # Turns that a file gives

    def set_read_turns(self, source: int, turns: Iterable[Turn]) -> None:
        self._database.run("INSERT OR REPLACE INTO turns VALUES (?, ?)", source, encode_turns(turns))

    def read_turns(self, recording: int) -> list[Turn]:
        """Of the newest such file that is tied to it."""
        sql = "SELECT turns FROM sources JOIN turns ON turns.source = id JOIN ties ON ties.source = id"
        return decode_turns(self._database.value(f"{sql} WHERE recording = ? ORDER BY id DESC LIMIT 1", recording))
