"""Each recording's speakers as users see them: derived from transcripts, turns and users' changes."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raadi.attribution import Attributor, channel_turns
from raadi.diarization.pieces import NO_PIECES
from raadi.diarization.voiceprints import voiceprints
from raadi.records import Segment, Turn
from raadi.relabelling import Relabelling, identified
from raadi.store.database import Database
from raadi.store.diarizations import Diarizations, decode_turns, encode_turns
from raadi.store.documents import Documents
from raadi.store.layers import Layer, Layers
from raadi.store.speaker_changes import SpeakerChanges
from raadi.timeline import by_speaker

_Blocks = list[tuple[int, list[Segment]]]
_SHOWN = (
    "id IN (SELECT layer FROM sources JOIN layers ON source = sources.id JOIN blocks ON layer = layers.id "
    "JOIN documents ON block = blocks.id WHERE recording = ? AND NOT is_metadata) ORDER BY kind != 'transcript', id"
)


class Voice(NamedTuple):
    """One speaker of one recording."""

    recording: int
    name: str
    seconds: float
    start: float | None  # of the longest turn
    voiceprint: np.ndarray | None


class Speakers:
    def __init__(
        self, database: Database, layers: Layers, documents: Documents, found: Diarizations, changes: SpeakerChanges
    ) -> None:
        self._database, self._layers, self._documents = database, layers, documents
        self._diarizations, self._changes = found, changes

    def recordings(self, under: Path | None = None) -> dict[int, list[str]]:
        """The files of each, by path."""
        where, bounds = self._database.below(under)
        rows = self._database.rows(
            f"SELECT path, recording FROM files WHERE recording IS NOT NULL AND {where} UNION SELECT * FROM "
            f"(SELECT ties.path AS path, recording FROM ties JOIN sources ON id = source) "
            f"WHERE recording IS NOT NULL AND {where} ORDER BY 1, 2",
            *bounds,
            *bounds,
        )
        paths: dict[int, list[str]] = {}
        for key, recording in rows:
            paths.setdefault(recording, []).append(self._database.path(key))
        return paths

    def voices(self, recording: int | None = None) -> list[Voice]:
        """Those of one recording are in the order in which they first talk."""
        sql = "SELECT recording, name, seconds, start, voiceprint FROM speakers"
        where, parameters = ("WHERE recording = ?", [recording]) if recording else ("", [])
        rows = self._database.rows(f"{sql} {where} ORDER BY rowid", *parameters)
        return [Voice._make([*facts, stored and np.frombuffer(stored, "<f4")]) for *facts, stored in rows]

    def turns(self, recording: int) -> list[Turn]:
        return decode_turns(*self._database.column("SELECT turns FROM speakers WHERE recording = ?", recording))

    def length(self, recording: int) -> float:
        """Seconds of its sound or, if it has none, of its text."""
        return self._database.value(
            "SELECT coalesce(duration, (SELECT max(end) FROM sources JOIN layers ON source = sources.id "
            "JOIN blocks ON layer = layers.id WHERE recording = ?1), 0) FROM recordings WHERE id = ?1",
            recording,
        )

    def renew(self, recording: int) -> list[int]:
        """Returns the new numbers of the documents that changed."""
        database = self._database
        with database.transaction():
            layers = {layer: list(self._layers.blocks(layer.id)) for layer in self._layers.select(_SHOWN, recording)}
            unlabelled = _unlabelled(layers)
            turns = self._base_turns(recording, layers, unlabelled)
            relabelling = Relabelling(turns, self._changes.of_recording(recording))
            self._list(recording, relabelling, [segment for blocks in layers.values() for segment in _flat(blocks)])
            sql = "SELECT block, runs FROM attributions WHERE block IN (SELECT blocks.id FROM sources JOIN layers "
            sql += "ON source = sources.id JOIN blocks ON layer = layers.id WHERE recording = ?)"
            old, new = set(database.rows(sql, recording)), set[tuple[int, str]]()
            for layer, blocks in layers.items():
                attributor = Attributor(turns, layer.tier) if layer in unlabelled else None
                new.update(_attributions(blocks, attributor, relabelling) if layer.kind != "notes" else ())
            database.run_many("DELETE FROM attributions WHERE block = ?", (row[:1] for row in old - new))
            database.run_many("INSERT INTO attributions VALUES (?, ?)", new - old)
            return self._documents.renumber({block for block, _ in old ^ new})

    def _base_turns(self, recording: int, layers: dict[Layer, _Blocks], unlabelled: Sequence[Layer]) -> list[Turn]:
        """A transcript's speakers come first; then those of an RTTM file, of the model, or of the channels."""
        labelled = [layer for layer in layers if layer.timed and layer.kind != "notes" and _has_labels(layers[layer])]
        segments = [s for layer in labelled if layer.source == labelled[0].source for s in _flat(layers[layer])]
        given = [Turn(s.start or 0, s.end or 0, s.speaker) for s in segments if s.speaker]
        if given and not any(layer.kind == "transcript" for layer in unlabelled):
            return sorted(given)
        found = self._diarizations.read_turns(recording) or self._diarizations.turns(recording)
        found = found or channel_turns(segment for layer in unlabelled for segment in _flat(layers[layer]))
        return identified(found, given) if given else found

    def _list(self, recording: int, relabelling: Relabelling, segments: Sequence[Segment]) -> None:
        turns: dict[str, list[Turn]] = {}
        for turn in relabelling.turns:
            turns.setdefault(turn.speaker, []).append(turn)
        for label in dict.fromkeys(s.speaker for s in segments if s.speaker and s.start is None):
            turns.setdefault(relabelling.name(label) or label, [])
        pieces = NO_PIECES if self._diarizations.is_off(recording) else self._diarizations.pieces(recording)
        prints = voiceprints(pieces, relabelling.turns)
        seconds = {name: round(timeline.seconds, 2) for name, timeline in by_speaker(relabelling.turns).items()}
        self._database.run("DELETE FROM speakers WHERE recording = ?", recording)
        for name, own in turns.items():
            self._database.insert(
                "speakers",
                recording=recording,
                name=name,
                seconds=seconds.get(name, 0),
                start=max(own, key=lambda turn: turn.end - turn.start).start if own else None,
                voiceprint=prints[name].astype("<f4").tobytes() if name in prints else None,
                turns=encode_turns(own),
            )


def _flat(blocks: _Blocks) -> Iterator[Segment]:
    return (segment for _, segments in blocks for segment in segments)


def _has_labels(blocks: _Blocks) -> bool:
    return any(segment.speaker for segment in _flat(blocks))


def _unlabelled(layers: dict[Layer, _Blocks]) -> list[Layer]:
    """Those that take their speakers from turns. The tiers of a linguist's file are left as they are."""
    return [
        layer
        for layer, blocks in layers.items()
        if layer.timed
        and layer.kind in ("transcript", "translation")
        and not _has_labels(blocks)
        and (sum(other.source == layer.source for other in layers) == 1 or channel_turns(blocks[0][1][:1]))
    ]


def _attributions(
    blocks: _Blocks, attributor: Attributor | None, relabelling: Relabelling
) -> Iterator[tuple[int, str]]:
    """For each block whose speakers are not its producer's: each segment's runs of words, as (speaker, words)."""
    if not relabelling.changes_anything and not (attributor and relabelling.turns):
        return
    for block, segments in blocks:
        base = attributor.speakers(segments) if attributor else ([s.speaker] * len(s.timed_words) for s in segments)
        final = [relabelling.speakers(segment, speakers) for segment, speakers in zip(segments, base, strict=True)]
        if any(speaker != s.speaker for s, speakers in zip(segments, final, strict=True) for speaker in speakers):
            runs = [[(speaker, len(list(run))) for speaker, run in groupby(speakers)] for speakers in final]
            yield block, json.dumps(runs, ensure_ascii=False, separators=(",", ":"))
