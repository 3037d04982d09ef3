"""Users' corrections. Each belongs to a recording, and is anchored to the layer, time and words it was made on."""

import json
from dataclasses import asdict
from typing import NamedTuple

from raadi.anchoring import Anchor, Span
from raadi.records import Replacement, Segment, Unplaced
from raadi.store.database import Database
from raadi.store.segments import decode, encode

# One that a later correction replaces comes back into force when that is undone.
_ACTIVE = "NOT undone" + "".join(
    f" AND NOT EXISTS (SELECT 1 FROM corrections AS c WHERE c.{column} = corrections.id AND NOT c.undone)"
    for column in ("replaces", "joins")
)


class Correction(NamedTuple):
    id: int
    recording: int
    anchor: Anchor
    segment: Segment
    replaces: int | None
    joins: int | None  # a second one that it replaces
    step: int | None  # shared by the halves of a split, and by all that one replacement made
    replacement: str | None  # the name, if that is how it was made

    @property
    def predecessors(self) -> list[int]:
        return list(filter(None, (self.replaces, self.joins)))


class Corrections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        recording: int,
        source: int | None,
        anchor: Anchor,
        segment: Segment,
        replaces: int | None,
        **columns: object,
    ) -> int:
        """`columns` are its other fields, or the id, time and state of one that is being migrated."""
        stored = {"anchor": json.dumps(asdict(anchor), ensure_ascii=False), "segment": encode([segment])}
        return self._database.insert(
            "corrections", recording=recording, source=source, replaces=replaces, **stored, **columns
        )

    def undo(self, correction: int) -> None:
        self._database.update("corrections", correction, undone=True)

    def __getitem__(self, correction: int) -> Correction:
        return self._select("id = ?", correction)[0]

    def active(self, recording: int) -> list[Correction]:
        """The latest first."""
        return self._select(f"recording = ? AND {_ACTIVE} ORDER BY id DESC", recording)

    def all_active(self) -> list[Correction]:
        return self._select(f"{_ACTIVE} ORDER BY id DESC")

    def is_active(self, correction: int) -> bool:
        return bool(self._database.rows(f"SELECT 1 FROM corrections WHERE id = ? AND {_ACTIVE}", correction))

    def next_id(self) -> int:
        return (self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'corrections'") or 0) + 1

    def made_with(self, correction: Correction) -> list[Correction]:
        """Itself and, if it is half of a split, the other half."""
        is_half = correction.step and not correction.replacement
        return self._select("step = ? AND NOT undone", correction.step) if is_half else [correction]

    def active_in(self, step: int) -> list[Correction]:
        return self._select(f"step = ? AND {_ACTIVE}", step)

    def replacements(self) -> list[Replacement]:
        """The latest last."""
        sql = f"SELECT step, replacement, count(*) FROM corrections WHERE replacement IS NOT NULL AND {_ACTIVE}"
        return [Replacement(*row) for row in self._database.rows(f"{sql} GROUP BY step ORDER BY step")]

    def exist_for(self, recording: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM corrections WHERE recording = ? LIMIT 1", recording))

    def texts(self, correction: Correction) -> list[str]:
        """Its own, and those of the corrections that it replaces, back to any split or join."""
        texts = [correction.segment.text]
        while correction.replaces and not correction.joins and (correction.replacement or not correction.step):
            correction = self[correction.replaces]
            texts.append(correction.segment.text)
        return texts

    def move(self, source: int, recording: int) -> None:
        """A transcript takes the corrections of its own words with it."""
        self._database.run("UPDATE corrections SET recording = ? WHERE source = ?", recording, source)

    def unplaced(self) -> list[Unplaced]:
        in_force = "SELECT 1 FROM placements JOIN documents USING (block) WHERE correction = corrections.id"
        unplaced = []
        for correction in self._select(f"{_ACTIVE} AND NOT EXISTS ({in_force}) ORDER BY recording, id"):
            path, cause = self._whereabouts(correction.recording)
            unplaced.append(Unplaced(path, correction.segment, cause))
        return unplaced

    def _whereabouts(self, recording: int) -> tuple[str, str]:
        database = self._database
        sql = "SELECT ties.path FROM sources JOIN ties ON source = id WHERE recording = ?"
        if key := database.value(sql, recording):
            return database.path(key), "the words that it was made on have changed or gone"
        if key := database.value("SELECT path FROM files WHERE recording = ?", recording):
            return database.path(key), "its recording waits for a transcript"
        key = database.value("SELECT path FROM links WHERE recording = ? ORDER BY rowid DESC", recording)
        key = key or database.value("SELECT path FROM sources WHERE recording = ? AND path IS NOT NULL", recording)
        return database.path(key or b""), "the recording or transcript that it was made on is not in the archive"

    def _select(self, where: str, *parameters: object) -> list[Correction]:
        sql = (
            f"SELECT id, recording, anchor, segment, replaces, joins, step, replacement FROM corrections WHERE {where}"
        )
        corrections = []
        for id, recording, stored_anchor, stored_segment, *history in self._database.rows(sql, *parameters):
            anchor = json.loads(stored_anchor)
            anchor["spans"] = tuple(map(Span._make, anchor["spans"]))
            segment = decode(stored_segment, correction=id)[0]
            corrections.append(Correction(id, recording, Anchor(**anchor), segment, *history))
        return corrections
