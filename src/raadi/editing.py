"""Correct, split and join segments, or take that back, without overwriting a change that the user has not seen."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from raadi import splicing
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
CHANGED = "that part of the transcript has changed since you read it"
_CONTEXT_SEGMENTS = 12


class Editor:
    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue, self._index = catalogue, index

    def correct(self, path: Path, seen: Segment, text: str) -> Segment:
        _check_length(text)
        text = tidy(text)
        return self._edit(
            path, [seen], lambda old: [replace(old, text=text, words=retimed(text, old) if text else ())]
        )[0]

    def split(self, path: Path, seen: Segment, at: int) -> list[Segment]:
        return self._edit(path, [seen], lambda old: splicing.split(old, at))

    def join(self, path: Path, first: Segment, second: Segment) -> Segment:
        _check_length(first.text + second.text)
        return self._edit(path, [first, second], lambda *olds: [splicing.joined(*olds)])[0]

    def undo(self, path: Path, seen: Segment) -> None:
        catalogue = self._catalogue
        with self.changing():
            if not seen.correction:
                self._locate(path, seen)
                raise UsageError("that part of the transcript has no correction to undo")
            if not catalogue.placements.is_in_force(seen.correction):
                if not any(unplaced.segment == seen for unplaced in catalogue.corrections.unplaced()):
                    raise BusyError(CHANGED)
                catalogue.corrections.undo(seen.correction)
                catalogue.placements.renew(catalogue.corrections[seen.correction].recording)
                return
            layer = catalogue.layers[self._locate(path, seen).segment.layer or 0]
            undone = catalogue.corrections.made_with(catalogue.corrections[seen.correction])
            if not all(catalogue.corrections.is_active(correction.id) for correction in undone):
                raise BusyError("the other half of that split has been changed since; undo that first")
            blocks = [block for own in undone for block in catalogue.placements.spans(own.id, layer.id)]
            for correction in undone:
                catalogue.corrections.undo(correction.id)
            earlier = [catalogue.corrections[number] for number in undone[0].predecessors]
            self._exchange(undone[0].recording, [own.id for own in undone], earlier, layer, self._around(layer, blocks))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction, whose changes are searchable when it ends."""
        before, documents = self._index.snapshot(), self._catalogue.documents
        with self._catalogue.transaction():
            last = documents.last_number()
            yield
            changed = list(range(last + 1, documents.last_number() + 1))
        publish(self._catalogue, self._index, before, changed)

    def rewrite(
        self, olds: Sequence[Located], news: Sequence[Segment], step: int | None = None, replacement: str | None = None
    ) -> list[int]:
        """Put one or two segments in the place of one or two, within `changing`. Returns the corrections' numbers."""
        catalogue, layer = self._catalogue, self._catalogue.layers[olds[0].segment.layer or 0]
        covered = [pair for old in olds for pair in self._spans(old).items()]
        words, spans = self._around(layer, dict(covered)), [span for _, own in covered for span in own]
        if len(olds) > 1 and (olds[1].segment.layer != layer.id or not words.are_consecutive(spans)):
            raise UsageError("only neighbours in one layer can be joined")
        shares = [spans] if len(news) == 1 else words.divided(spans, news[1].start or 0)
        if not (layer.by_machine or all(shares)):
            raise UsageError("the transcript's file has only one word there, so it cannot be split")
        recording, source = catalogue.sources.origin(layer.source)
        replaced = [old.segment.correction for old in olds if old.segment.correction]
        numbers = [
            catalogue.corrections.add(
                recording,
                source,
                words.quoted(layer.anchor(), share),
                replace(new, tier=layer.tier, id=None, speaker=olds[0].own_speaker),
                replaced[0] if replaced else None,
                joins=replaced[1] if len(replaced) > 1 else None,
                step=step,
                replacement=replacement,
            )
            for new, share in zip(news, shares, strict=True)
        ]
        self._exchange(recording, replaced, [catalogue.corrections[number] for number in numbers], layer, words)
        return numbers

    def _edit(self, path: Path, seen: Sequence[Segment], change: Callable[..., Sequence[Segment]]) -> list[Segment]:
        """Returns the new segments as they are shown."""
        if any(segment.start is None for segment in seen):
            raise UsageError(
                "only a timed transcript can be corrected here; edit a document itself, and index it again"
            )
        with self.changing():
            olds = [self._locate(path, segment) for segment in seen]
            news = change(*(old.segment for old in olds))
            numbers = self.rewrite(olds, news, self._catalogue.corrections.next_id() if len(news) > 1 else None)
            return [self._shown(path, number) for number in numbers]

    def _shown(self, path: Path, correction: int) -> Segment:
        near = self._catalogue.documents.near(path, Segment("", correction=correction))
        if not (shown := next((found.segment for found in near if found.segment.correction == correction), None)):
            raise BusyError(CHANGED)
        return shown

    def _locate(self, path: Path, seen: Segment) -> Located:
        def looks(segment: Segment) -> tuple[object, ...]:
            return segment.start, segment.end, segment.tier, segment.text, segment.correction

        if not self._catalogue.files.get(path):
            raise NotFoundError(f"the archive has no text of {path}")
        documents = self._catalogue.documents
        alike = [found for found in documents.near(path, seen) if looks(found.segment) == looks(seen)]
        if len(alike) > 1:
            same = [found for found in alike if (found.segment.layer, found.segment.id) == (seen.layer, seen.id)]
            alike = same or [found for found in alike if seen.speaker in (None, found.segment.speaker)]
        if not alike and not seen.text and not seen.correction:
            alike = documents.gap(path, seen)
        if not alike:
            raise BusyError(CHANGED)
        if len({found.segment.layer for found in alike}) > 1:
            raise UsageError("several transcripts in this file have that segment; give its `layer` and `id` too")
        return alike[0]

    def _spans(self, located: Located) -> dict[int, list[Span]]:
        """The producer's words that it stands for, by block."""
        segment, spans, block, _ = located
        if segment.correction:
            return self._catalogue.placements.spans(segment.correction, segment.layer or 0)
        return {block: [Span(segment.id or 0, 0, len(segment.timed_words))] if spans is None else list(spans)}

    def _around(self, layer: Layer, blocks: Collection[int]) -> Text:
        """With the nearest segments of the neighbouring blocks, which an anchor's context may reach into."""
        before, after = min(blocks) - 1, max(blocks) + 1
        kept = {before: slice(-_CONTEXT_SEGMENTS, None), after: slice(_CONTEXT_SEGMENTS)}
        numbered = self._catalogue.layers.blocks(layer.id, before, after)
        return Text((block, segments[kept.get(block, slice(None))]) for block, segments in numbered)

    def _exchange(
        self, recording: int, olds: Sequence[int], news: Sequence[Correction], layer: Layer, words: Text
    ) -> None:
        placements = self._catalogue.placements
        # A copy of the recording with another transcript needs the correction sought in that.
        is_everywhere = all(layer.id in view for view in placements.views(recording))
        if not (is_everywhere and placements.exchange(olds, news, layer, words)):
            placements.renew(recording)


def publish(catalogue: Catalogue, index: Index, before: Snapshot, documents: list[int]) -> None:
    """Make a user's change to these documents searchable."""
    with ThreadPoolExecutor(1) as side:  # the embedder runs outside the interpreter, while the shard is built
        embedding = side.submit(embed_documents, catalogue, before, documents)
        index.update(Effort.QUICK)
        catalogue.flush()  # it is somebody's work, and cannot be done again
        embedding.result()
    index.update(Effort.QUICK)


def _check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"a correction may have at most {MOST_CHARACTERS:,} characters")
