"""Correct a transcript, or take a correction back, without overwriting a change that the user has not seen."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from raadi.alignment import retimed
from raadi.anchoring import Span
from raadi.errors import BusyError, NotFoundError, UsageError
from raadi.ingest.embedding import embed_documents
from raadi.readers.text import tidy
from raadi.records import Segment
from raadi.store.catalogue import Catalogue
from raadi.store.corrections import Correction
from raadi.store.documents import Located
from raadi.store.index import Effort, Index
from raadi.store.layers import Layer
from raadi.store.placements import Text
from raadi.store.snapshot import Snapshot

MOST_CHARACTERS = 10_000
_CONTEXT_SEGMENTS = 12


class Editor:
    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue, self._index = catalogue, index

    def correct(self, path: Path, seen: Segment, text: str) -> Segment:
        if seen.start is None:
            raise UsageError(
                "only a timed transcript can be corrected here; edit a document itself, and index it again"
            )
        if len(text) > MOST_CHARACTERS:
            raise UsageError(f"a correction may have at most {MOST_CHARACTERS:,} characters")
        catalogue, text, before = self._catalogue, tidy(text), self._index.snapshot()
        with catalogue.transaction():
            current, spans, block, own_speaker = self._locate(path, seen)
            spans = spans or (Span(current.id or 0, 0, len(current.timed_words)),)
            layer = catalogue.layers[current.layer or 0]
            by_block = (
                catalogue.placements.spans(current.correction, layer.id) if current.correction else {block: spans}
            )
            words = self._around(layer, by_block)
            anchor = words.quoted(layer.anchor(), [span for spans in by_block.values() for span in spans])
            new = replace(current, text=text, words=retimed(text, current) if text else (), tier=layer.tier, id=None)
            recording, source = catalogue.sources.origin(layer.source)
            number = catalogue.corrections.add(
                recording, source, anchor, replace(new, speaker=own_speaker), current.correction
            )
            changed = self._exchange(recording, current.correction, catalogue.corrections[number], layer, words)
        publish(catalogue, self._index, before, changed)
        return replace(new, correction=number, tier=current.tier, id=current.id)

    def undo(self, path: Path, seen: Segment) -> None:
        catalogue, before = self._catalogue, self._index.snapshot()
        with catalogue.transaction():
            if not seen.correction:
                self._locate(path, seen)
                raise UsageError("that part of the transcript has no correction to undo")
            if not catalogue.placements.is_in_force(seen.correction):
                if not any(unplaced.segment == seen for unplaced in catalogue.corrections.unplaced()):
                    raise BusyError("that part of the transcript has changed since you read it")
                catalogue.corrections.undo(seen.correction)
                changed = catalogue.placements.renew(catalogue.corrections[seen.correction].recording)
            else:
                layer = catalogue.layers[self._locate(path, seen).segment.layer or 0]
                correction = catalogue.corrections[seen.correction]
                catalogue.corrections.undo(correction.id)
                earlier = catalogue.corrections[correction.replaces] if correction.replaces else None
                words = self._around(layer, catalogue.placements.spans(correction.id, layer.id))
                changed = self._exchange(correction.recording, correction.id, earlier, layer, words)
        publish(catalogue, self._index, before, changed)

    def _locate(self, path: Path, seen: Segment) -> Located:
        def looks(segment: Segment) -> tuple[object, ...]:
            return segment.start, segment.end, segment.tier, segment.text, segment.correction

        if not self._catalogue.files.get(path):
            raise NotFoundError(f"the archive has no text of {path}")
        alike = [found for found in self._catalogue.documents.near(path, seen) if looks(found.segment) == looks(seen)]
        if len(alike) > 1:
            same = [found for found in alike if (found.segment.layer, found.segment.id) == (seen.layer, seen.id)]
            alike = same or [found for found in alike if seen.speaker in (None, found.segment.speaker)]
        if not alike:
            raise BusyError("that part of the transcript has changed since you read it")
        if len({found.segment.layer for found in alike}) > 1:
            raise UsageError("several transcripts in this file have that segment; give its `layer` and `id` too")
        return alike[0]

    def _around(self, layer: Layer, blocks: Collection[int]) -> Text:
        """With the nearest segments of the neighbouring blocks, which an anchor's context may reach into."""
        before, after = min(blocks) - 1, max(blocks) + 1
        kept = {before: slice(-_CONTEXT_SEGMENTS, None), after: slice(_CONTEXT_SEGMENTS)}
        numbered = self._catalogue.layers.blocks(layer.id, before, after)
        return Text((block, segments[kept.get(block, slice(None))]) for block, segments in numbered)

    def _exchange(
        self, recording: int, old: int | None, new: Correction | None, layer: Layer, words: Text
    ) -> list[int]:
        placements = self._catalogue.placements
        # A copy of the recording with another transcript needs the correction sought in that.
        if all(layer.id in view for view in placements.views(recording)):
            changed = placements.exchange(old, new, layer, words)
            if changed is not None:
                return changed
        return placements.renew(recording)


def publish(catalogue: Catalogue, index: Index, before: Snapshot, documents: list[int]) -> None:
    """Make a user's change to these documents searchable."""
    with ThreadPoolExecutor(1) as side:  # the embedder runs outside the interpreter, while the shard is built
        embedding = side.submit(embed_documents, catalogue, before, documents)
        index.update(Effort.QUICK)
        catalogue.flush()  # it is somebody's work, and cannot be done again
        embedding.result()
    index.update(Effort.QUICK)
