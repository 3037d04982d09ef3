"""Placements: where each correction is in force, on the layers that its recording shows now."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

from raadi.anchoring import Placement, Span, Words
from raadi.records import Segment
from raadi.store.corrections import Correction, Corrections
from raadi.store.database import Database
from raadi.store.documents import Documents
from raadi.store.layers import Layer, Layers
from raadi.store.segments import encode

_Row = tuple[int, int, str, str | None]  # correction, block, spans, segment
_OF_RECORDING = "sources JOIN layers ON layers.source = sources.id JOIN blocks ON layer = layers.id"


class Placements:
    def __init__(self, database: Database, layers: Layers, corrections: Corrections, documents: Documents) -> None:
        self._database, self._layers, self._corrections, self._documents = database, layers, corrections, documents

    def views(self, recording: int) -> set[frozenset[int]]:
        """The timed layers that each of a recording's files shows."""
        sql = f"SELECT DISTINCT documents.path, layer FROM {_OF_RECORDING} JOIN documents ON block = blocks.id "
        rows = self._database.rows(f"{sql} WHERE recording = ? AND timed ORDER BY 1", recording)
        return {frozenset(layer for _, layer in group) for _, group in groupby(rows, lambda row: row[0])}

    def renew(self, recording: int) -> None:
        """Place all of a recording's corrections."""
        if not self._corrections.exist_for(recording):
            return
        with self._database.transaction():
            sql = f"SELECT correction, block, spans, segment FROM {_OF_RECORDING} JOIN placements ON block = blocks.id"
            old, new = set(self._database.rows(f"{sql} WHERE recording = ?", recording)), set(self._rows(recording))
            sql = "DELETE FROM placements WHERE correction = ? AND block = ?"
            self._database.run_many(sql, (row[:2] for row in old - new))
            self._database.run_many("INSERT INTO placements VALUES (?, ?, ?, ?)", new - old)
            self._documents.renumber({block for _, block, *_ in old ^ new})

    def exchange(self, olds: Sequence[int], news: Sequence[Correction], layer: Layer, text: Text) -> bool:
        """A quicker `renew` for a few corrections that come and go, within the few blocks of `text`.

        False, and no change, if a new one cannot be placed there.
        """
        rows: list[_Row] = []
        for new in news:
            placement = new.anchor.layer == layer.id and _place_at_home(new, [], layer, text, by_quote=False)
            if not placement:
                return False
            rows += text.rows(new.id, placement)
        sql = "SELECT block FROM placements WHERE correction = ?"
        blocks = {block for old in olds for block in self._database.column(sql, old)}
        self._database.run_many("DELETE FROM placements WHERE correction = ?", ((old,) for old in olds))
        self._database.run_many("INSERT INTO placements VALUES (?, ?, ?, ?)", rows)
        self._documents.renumber({*blocks, *(block for _, block, *_ in rows)})
        return True

    def is_in_force(self, correction: int) -> bool:
        sql = "SELECT 1 FROM placements JOIN documents USING (block) WHERE correction = ? LIMIT 1"
        return bool(self._database.rows(sql, correction))

    def spans(self, correction: int, layer: int) -> dict[int, list[Span]]:
        """The words that it stands for, by block."""
        sql = (
            "SELECT id, spans FROM placements JOIN blocks ON block = id WHERE correction = ? AND layer = ? ORDER BY id"
        )
        rows = self._database.rows(sql, correction, layer)
        return {block: list(map(Span._make, json.loads(stored))) for block, stored in rows}

    def _rows(self, recording: int) -> Iterator[_Row]:
        views = [
            self._layers.select(f"id IN ({', '.join(map(str, ids))}) ORDER BY id") for ids in self.views(recording)
        ]
        recognitions = set(
            self._database.column("SELECT id FROM sources WHERE recording = ? AND producer = 'model'", recording)
        )
        texts = cache(lambda layer: Text(self._layers.blocks(layer)))
        for correction in self._corrections.active(recording):
            wordings = self._corrections.texts(correction)
            placed = dict(found for view in views if (found := _place(correction, wordings, view, recognitions, texts)))
            for layer, placement in placed.items():
                if texts(layer).claim(placement):
                    yield from texts(layer).rows(correction.id, placement)


class Text(Words):
    """Consecutive blocks of a layer, and which of their words corrections have taken."""

    def __init__(self, numbered_blocks: Iterable[tuple[int, list[Segment]]]) -> None:
        blocks = dict(numbered_blocks)
        super().__init__([segment for segments in blocks.values() for segment in segments])
        self._block_of = {segment.id: block for block, segments in blocks.items() for segment in segments}
        self._blocks, self._starts = list(blocks), [segments[0].start or 0 for segments in blocks.values()]
        self._taken: set[tuple[int, int]] = set()

    def claim(self, placement: Placement) -> bool:
        words = {(span.segment, word) for span in placement.spans for word in range(span.first, span.end)}
        is_free = self._taken.isdisjoint(words)
        if is_free:
            self._taken |= words
        return is_free

    def rows(self, correction: int, placement: Placement) -> Iterator[_Row]:
        segment = placement.segment
        if segment and not placement.spans:
            block = self._blocks[max(bisect_right(self._starts, segment.start or 0) - 1, 0)]
            yield _row(correction, block, placement)
        for block, spans in groupby(placement.spans, lambda span: self._block_of[span.segment]):
            yield _row(correction, block, Placement(tuple(spans), segment))
            segment = None


def _row(correction: int, block: int, placement: Placement) -> _Row:
    return correction, block, json.dumps(placement.spans), encode([placement.segment]) if placement.segment else None


def _place_at_home(
    correction: Correction, wordings: Sequence[str], layer: Layer, text: Words, by_quote: bool
) -> Placement | None:
    """On the layer that it was made on."""
    anchor, segment = correction.anchor, correction.segment
    placement = text.by_id(anchor, segment)
    if layer.by_machine:
        return Placement(placement.spans, segment) if placement else text.by_time(segment)
    if placement or not by_quote:
        return placement
    return text.by_quote(anchor, segment, wordings, same_layer=True, same_language=True)


def _place(
    correction: Correction,
    wordings: Sequence[str],
    view: Sequence[Layer],
    recognitions: set[int],
    texts: Callable[[int], Words],
) -> tuple[int, Placement] | None:
    """The layer of a view that a correction belongs on, and its place there."""
    anchor, segment = correction.anchor, correction.segment
    for layer in view:
        if layer.id == anchor.layer:
            placement = _place_at_home(correction, wordings, layer, texts(layer.id), by_quote=True)
            return (layer.id, placement) if placement else None

    recognised = [layer for layer in view if layer.by_machine]
    same_channel = [layer for layer in recognised if anchor.by_machine and layer.tier == anchor.tier]
    for layer in same_channel:
        if layer.source in recognitions:
            return layer.id, texts(layer.id).by_time(segment)
    for layer in view:
        if not layer.by_machine and (layer.kind == "transcript" or not anchor.by_machine):
            text, same_language = texts(layer.id), layer.language == anchor.language
            placement = text.by_quote(anchor, segment, wordings, same_layer=False, same_language=same_language)
            if anchor.quote is None and layer.tier == anchor.tier:
                placement = placement or text.by_cue(segment)
            if placement:
                return layer.id, placement
    for layer in same_channel:  # only what was heard where a typist left off
        if (placement := texts(layer.id).by_time(segment)).spans:
            return layer.id, placement
    for layer in recognised if anchor.kind == "transcript" else ():
        if placement := texts(layer.id).by_similarity([anchor.quote or "", *wordings], segment):
            return layer.id, placement
    return None
