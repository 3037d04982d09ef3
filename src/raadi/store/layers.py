"""Layers: one text of a recording or a document each, stored in blocks of segments."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from raadi.anchoring import Anchor
from raadi.errors import RaadiError
from raadi.records import Kind, Segment, Transcript
from raadi.store.database import Database
from raadi.store.passages import blocks_of
from raadi.store.segments import decode, encode, with_ids


class Layer(NamedTuple):
    id: int
    source: int
    kind: Kind
    language: str | None  # of most of its text
    tier: str | None  # a channel, or a tier of its file
    name: str | None  # set when its file holds many documents
    timed: bool
    by_machine: bool
    last_segment: int  # the highest id that its segments have had

    def anchor(self) -> Anchor:
        """On this layer, and as yet on no words."""
        return Anchor(self.id, self.kind, bool(self.by_machine), self.language, self.tier, self.last_segment)


class Draft(NamedTuple):
    """A layer before it is stored."""

    segments: Sequence[Segment]
    kind: Kind = "transcript"
    name: str | None = None

    @property
    def key(self) -> tuple[str | None, str | None, bool]:
        return self.name, self.segments[0].tier, self.segments[0].start is not None


def drafts(segments: Iterable[Segment], kind: Kind = "transcript", name: str | None = None) -> list[Draft]:
    """One for each tier. Text with times and text without are kept apart."""
    tiers: dict[tuple[str | None, bool], list[Segment]] = {}
    for segment in segments:
        tiers.setdefault((segment.tier, segment.start is None), []).append(segment)
    return [Draft(tier, kind, name) for tier in tiers.values()]


class Layers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, layer: int) -> Layer:
        return self.select("id = ?", layer)[0]

    def of_source(self, source: int) -> list[Layer]:
        return self.select("source = ? ORDER BY id", source)

    def select(self, where: str, *parameters: object) -> list[Layer]:
        return list(map(Layer._make, self._database.rows(f"SELECT * FROM layers WHERE {where}", *parameters)))

    def put(self, source: int, layers: Iterable[Draft], by_machine: bool = False) -> None:
        """Replace a source's layers. A tier that it had before keeps its id, and so do its unchanged segments."""
        earlier = {(layer.name, layer.tier, bool(layer.timed)): layer for layer in self.of_source(source)}
        with self._database.transaction():
            for draft in layers:
                self._put(source, draft, earlier.pop(draft.key, None), by_machine)
            for layer in earlier.values():
                self._database.run("DELETE FROM layers WHERE id = ?", layer.id)

    def _put(self, source: int, draft: Draft, earlier: Layer | None, by_machine: bool) -> None:
        name, tier, timed = draft.key
        segments, last_segment = draft.segments, earlier.last_segment if earlier else 0
        old_segments = self.segments(earlier.id) if earlier else []
        if timed:
            segments = with_ids(segments, old_segments, last_segment)
            last_segment = max(last_segment, *(segment.id or 0 for segment in segments))
        facts = {"kind": draft.kind, "language": Transcript(tuple(segments)).language, "last_segment": last_segment}
        if earlier:
            layer = earlier.id
            self._database.update("layers", layer, **facts)
            if list(segments) == old_segments:
                return  # so that its documents, and with them the index, stay as they are
            self._database.run("DELETE FROM blocks WHERE layer = ?", layer)
        else:
            layer = self._database.insert(
                "layers", source=source, tier=tier, name=name, timed=timed, by_machine=by_machine, **facts
            )
        for block, cuts in blocks_of(segments) if timed else [(segments, None)]:
            start, end = (min(s.start or 0 for s in block), max(s.end or 0 for s in block)) if timed else (None, None)
            self._database.insert(
                "blocks",
                layer=layer,
                start=start,
                end=end,
                cuts=json.dumps(cuts) if cuts else None,
                segments=encode(block),
            )

    def segments(self, layer: int) -> list[Segment]:
        """As their producer made them, without corrections."""
        return [segment for _, block in self.blocks(layer) for segment in block]

    def blocks(self, layer: int, first: int = 0, last: int = 1 << 62) -> Iterator[tuple[int, list[Segment]]]:
        """A layer's blocks have consecutive ids."""
        sql = "SELECT id, segments FROM blocks WHERE layer = ? AND id BETWEEN ? AND ? ORDER BY id"
        for block, text in self._database.rows(sql, layer, first, last):
            try:
                yield block, list(decode(text))
            except (AttributeError, TypeError, ValueError) as error:
                raise RaadiError("a stored text is damaged; run `raadi check`") from error
