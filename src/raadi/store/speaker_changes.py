"""Users' changes of speakers. One change is a step that can be undone, and may relabel in several recordings."""

import json
from collections.abc import Iterable

from raadi.relabelling import Relabel
from raadi.store.database import Database


class SpeakerChanges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, relabels: Iterable[tuple[int, Relabel]]) -> int:
        """Each with its recording. Returns the change's number, which is the id of its first row."""
        change = (self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'relabels'") or 0) + 1
        for recording, (name, speaker, stretch, anchor) in relabels:
            start, end = stretch or (None, None)
            facts = {"name": name, "speaker": speaker, "start": start, "end": end, "anchor": json.dumps(anchor)}
            self._database.insert("relabels", change=change, recording=recording, **facts)
        return change

    def undo(self, change: int) -> list[int]:
        """Returns its recordings."""
        recordings = self._database.column("SELECT DISTINCT recording FROM relabels WHERE change = ?", change)
        self._database.run("DELETE FROM relabels WHERE change = ?", change)
        return recordings

    def of_recording(self, recording: int) -> list[Relabel]:
        """The oldest first."""
        sql = "SELECT name, speaker, start, end, anchor FROM relabels WHERE recording = ? ORDER BY id"
        return [_relabel(*row) for row in self._database.rows(sql, recording)]

    def all(self) -> list[tuple[int, int, Relabel]]:
        """Each with its change and its recording, the oldest first, and without its anchor."""
        rows = self._database.rows("SELECT change, recording, name, speaker, start, end FROM relabels ORDER BY id")
        return [(change, recording, _relabel(*row)) for change, recording, *row in rows]


def _relabel(name: str, speaker: str | None, start: float | None, end: float, anchor: str = "[]") -> Relabel:
    return Relabel(name, speaker, None if start is None else (start, end), json.loads(anchor))
