"""Sources: what one producer made, and whose text it is part of."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Literal

from raadi.records import Segment
from raadi.store.database import Database
from raadi.store.recordings import EDITED
from raadi.store.segments import decode, encode

Producer = Literal["model", "file", "aligner", "metadata"]
# What a file is to the recording that it is tied to. Only a "whole" transcript spares the recogniser.
Fit = Literal["whole", "part", "untimed", "translation", "notes", "copy", "speakers"]


@dataclass(frozen=True)
class Source:
    producer: Producer
    recording: int | None = None  # None for a document
    name: str = (
        ""  # a model's identity, the name of one of a file's transcripts, or the ids of the layers that were aligned
    )
    path: str | None = None  # of the file that was read
    digest: str | None = None
    language: str | None = None  # as the user gave it
    fields: dict[str, str] = field(default_factory=dict, hash=False)  # title, date and the like, from the file
    fit: Fit | None = None  # None for a file that is not tied
    verified: bool | None = None  # whether a recogniser heard the file's words on the tape; None if none has listened
    progress: float = 0.0  # seconds recognised so far
    finished: bool = True  # False for a recognition under way, and for a file that was last read by format 1
    note: str | None = None
    used: int = 0  # the highest of a recording's recognitions is the one that was chosen last
    gaps: list[list[float]] = field(default_factory=list, hash=False)  # speech that got no words
    models: list[str] = field(default_factory=list, hash=False)  # those that the default chose
    id: int = 0


_COLUMNS = [column.name for column in fields(Source)]
_JSON_COLUMNS = ("fields", "gaps", "models")


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, source: Source) -> Source:
        """Add it, or change the one with its id."""
        values = {name: getattr(source, name) for name in _COLUMNS[:-1]}
        values |= {name: json.dumps(values[name]) for name in _JSON_COLUMNS}
        values["name"] = self._database.home.portable(source.name)
        values["path"] = source.path and self._database.key(source.path)
        if not source.id:
            return replace(source, id=self._database.insert("sources", **values))
        self._database.update("sources", source.id, **values)
        return source

    def remove(self, source: int) -> None:
        self._database.run("DELETE FROM sources WHERE id = ?", source)

    def of_recording(self, recording: int, producer: Producer) -> list[Source]:
        """The one used last comes first."""
        return self._select("recording = ? AND producer = ? ORDER BY used DESC, id DESC", recording, producer)

    def read_from(self, path: str | Path, recording: int | None = None) -> list[Source]:
        """All that was read from a file, or only what was read for one recording."""
        if recording is None:
            return self._select("path = ? AND producer = 'file'", self._database.key(path))
        return self._select("recording = ? AND producer = 'file' AND path = ?", recording, self._database.key(path))

    def get(self, source: int) -> Source | None:
        return next(iter(self._select("id = ?", source)), None)

    def producer(self, source: int) -> Producer | None:
        return self._database.value("SELECT producer FROM sources WHERE id = ?", source)

    def origin(self, source: int) -> tuple[int, int]:
        """Its recording, and itself or, if it is an alignment, the source of the words that were aligned."""
        ((recording, producer, name),) = self._database.rows(
            "SELECT recording, producer, name FROM sources WHERE id = ?", source
        )
        if producer == "aligner":
            source = self._database.value("SELECT source FROM layers WHERE id = ?", int(name.split()[0]))
        return recording, source

    def recording_of(self, digest: str, name: str) -> int | None:
        """That of another copy of a transcript."""
        sql = "SELECT recording FROM sources WHERE digest = ? AND name = ? AND recording IS NOT NULL LIMIT 1"
        return self._database.value(sql, digest, name)

    def tied_transcripts(self) -> list[Source]:
        return self._select("fit IS NOT NULL")

    def corrected(self) -> list[Source]:
        """Those of recordings that users have edited."""
        return self._select(f"recording IN ({EDITED}) AND producer IN ('file', 'model')")

    def models(self) -> list[str]:
        """Those whose transcripts are in use, the one that heard most first."""
        sql = "SELECT name, models FROM sources WHERE producer = 'model' AND id IN (SELECT source FROM ties) "
        rows = self._database.rows(f"{sql} GROUP BY 1, 2 ORDER BY sum(progress) DESC")
        return [self._database.home.located(model) for name, chosen in rows for model in json.loads(chosen) or [name]]

    def heard_by(self, models: Sequence[str]) -> list[str]:
        """The files whose transcripts one of these models made."""
        sql = "SELECT ties.path FROM sources JOIN ties ON source = id WHERE producer = 'model' AND name = ?"
        return sorted(self._database.path(key) for model in models for key in self._database.column(sql, model))

    def _select(self, where: str, *parameters: object) -> list[Source]:
        sources = []
        for row in self._database.rows(f"SELECT {', '.join(_COLUMNS)} FROM sources WHERE {where}", *parameters):
            values = dict(zip(_COLUMNS, row, strict=True))
            values |= {name: json.loads(values[name]) for name in _JSON_COLUMNS}
            values["name"] = self._database.home.located(values["name"])
            values["path"] = values["path"] and self._database.path(values["path"])
            values["verified"] = None if values["verified"] is None else bool(values["verified"])
            sources.append(Source(**values))
        return sources

    # Ties to files

    def tied_to(self, path: str | Path) -> list[Source]:
        return self._select("id IN (SELECT source FROM ties WHERE path = ?) ORDER BY id", self._database.key(path))

    def tie(self, path: str, sources: Iterable[Source]) -> None:
        key = self._database.key(path)
        self._database.run("DELETE FROM ties WHERE path = ?", key)
        self._database.run_many("INSERT OR IGNORE INTO ties VALUES (?, ?)", ((key, source.id) for source in sources))

    def users(self, source: int) -> list[str]:
        """The files that it is tied to."""
        return list(map(self._database.path, self._database.column("SELECT path FROM ties WHERE source = ?", source)))

    def sweep(self) -> None:
        """Drop what no file uses and can be made again. The words of corrected files stay, to know them by."""
        self._database.run(
            "DELETE FROM sources WHERE producer IN ('file', 'aligner') AND id NOT IN (SELECT source FROM ties) AND NOT "
            f"(producer = 'file' AND recording IS NOT NULL AND recording IN ({EDITED}))"
        )
        self._database.run(
            "DELETE FROM sources WHERE producer = 'metadata' AND NOT EXISTS (SELECT 1 FROM layers "
            "JOIN blocks ON layer = layers.id JOIN documents ON block = blocks.id WHERE source = sources.id)"
        )
        self._database.run(
            "UPDATE sources SET fit = NULL WHERE fit IS NOT NULL AND id NOT IN (SELECT source FROM ties)"
        )
        self._database.run(
            f"DELETE FROM recordings WHERE duration IS NULL AND id NOT IN ({EDITED} "
            "UNION SELECT recording FROM sources WHERE recording IS NOT NULL "
            "UNION SELECT recording FROM files WHERE recording IS NOT NULL)"
        )

    # Unfinished recognition

    def add_checkpoint(self, source: Source, segments: Sequence[Segment]) -> None:
        with self._database.transaction():
            self._database.insert("checkpoints", source=source.id, segments=encode(segments))
            self.put(source)

    def take_checkpoints(self, source: int) -> list[Segment]:
        stored = self._database.column("SELECT segments FROM checkpoints WHERE source = ? ORDER BY id", source)
        self._database.run("DELETE FROM checkpoints WHERE source = ?", source)
        return [segment for text in stored for segment in decode(text)]

    # Exports

    def add_export(self, digest: str, path: str | Path) -> None:
        """A file with this digest was written from the text of `path`, unless it is one of the user's own."""
        self._database.run(
            "INSERT OR IGNORE INTO exports SELECT ?1, id FROM ties JOIN sources ON id = source WHERE ties.path = ?2 "
            "AND producer IN ('model', 'file') AND NOT EXISTS (SELECT 1 FROM files WHERE digest = ?1)",
            digest,
            self._database.key(path),
        )

    def exported(self, digests: Collection[str]) -> dict[str, list[Source]]:
        """For those digests that are of exports, what they were written from."""
        known = set(self._database.column("SELECT digest FROM exports")) & set(digests)
        return {digest: self._select("id IN (SELECT source FROM exports WHERE digest = ?)", digest) for digest in known}
