"""Decide which layers a recording's file shows, from the transcripts and the recognition that are tied to it."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from raadi import models
from raadi.alignment import align
from raadi.anchoring import letters
from raadi.readers.transcripts import in_order
from raadi.records import Segment
from raadi.store.catalogue import Catalogue
from raadi.store.documents import Shown
from raadi.store.layers import Layer, drafts
from raadi.store.sources import Source

_WORDLESS = ("copy", "speakers")
_RANKS = {"whole": 0, "part": 1, "untimed": 2, "translation": 3, "notes": 4}


def merge_layers(catalogue: Catalogue, path: str) -> None:
    """The main transcript keeps its own tiers. Any other is a tier named after its file, unless it says the same."""
    with catalogue.transaction():
        tied = catalogue.sources.tied_to(path)
        merger = _Merger(catalogue, next((source for source in tied if source.producer == "model"), None))
        texts = [source for source in tied if source.producer == "file" and source.fit not in _WORDLESS]
        if len(texts) > 1:
            texts = merger.distinct(texts)
        for source in texts:
            merger.add(source)
        merger.add_recognition()
        catalogue.sources.tie(path, [*(source for source in tied if source.producer != "aligner"), *merger.derived])
        catalogue.documents.show(path, merger.shown)
        entry = catalogue.files.get(path)
        for recording in filter(None, {entry.recording if entry else None, *(source.recording for source in tied)}):
            catalogue.renew(recording)


def origin_of(sources: Sequence[Source]) -> str | None:
    """The names of the files and the model that a recording's text comes from."""
    names = [Path(source.path).name for source in sources if source.path and source.fit not in _WORDLESS]
    for source in sources:
        names += source.models or [models.name_in(source.name)] if source.producer == "model" else []
    return ", ".join(dict.fromkeys(names)) or None


class _Merger:
    def __init__(self, catalogue: Catalogue, recognition: Source | None) -> None:
        self._catalogue, self._recognition = catalogue, recognition
        self._heard = catalogue.layers.of_source(recognition.id) if recognition else []
        self._main: list[Layer] = []  # the timed layers of the main transcript
        self._typed: list[Layer] = []  # those that take the place of what was heard in their time
        self.shown: list[Shown] = []
        self.derived: list[Source] = []

    def distinct(self, sources: Sequence[Source]) -> list[Source]:
        """The best fitting first, then the oldest. Of a transcript in several formats, the one with word times."""
        segments = {source.id: self._segments(self._catalogue.layers.of_source(source.id)) for source in sources}
        versions: dict[str, list[Source]] = {}
        for source in sorted(
            sources, key=lambda source: (_RANKS[source.fit or "whole"], not source.verified, source.id)
        ):
            versions.setdefault(letters("".join(segment.text for segment in segments[source.id])), []).append(source)
        return [
            min(formats, key=lambda source: not any(segment.words for segment in segments[source.id]))
            for formats in versions.values()
        ]

    def add(self, source: Source) -> None:
        layers = self._catalogue.layers.of_source(source.id)
        stands_for_speech = source.fit == "whole" or (source.fit == "part" and bool(source.verified))
        is_first = not self._main and not self._typed
        # Until the tape has been heard, any transcript that may be its own is the main one.
        is_main = is_first and (stands_for_speech or (source.fit == "part" and not self._recognition))
        for layer in layers:
            aligned = self._aligned(source, layer) if not layer.timed and layer.kind != "notes" else None
            is_named = not (is_main or (is_first and aligned)) and not (source.fit == "untimed" and layer.timed)
            name = Path(source.path or "").name
            tier = (f"{name}: {layer.tier}" if layer.tier else name) if is_named else layer.tier
            self.shown.append(Shown((aligned or layer).id, tier))
            if aligned or (stands_for_speech and layer.timed and layer.kind == "transcript"):
                self._typed.append(aligned or layer)
        if is_main:
            self._main = [layer for layer in layers if layer.timed and layer.kind == "transcript"]

    def add_recognition(self) -> None:
        """Where a typist left off, the recogniser's words stay."""
        layers = self._heard
        if self._recognition and self._typed:
            typed = in_order(self._segments(self._typed))
            starts = [segment.start or 0 for segment in typed]
            reach = [0.0, *accumulate((segment.end or 0 for segment in typed), max)]
            left = [s for s in self._segments(layers) if reach[bisect_left(starts, s.end or 0)] <= (s.start or 0)]
            layers = self._derive(self._recognition, [*layers, *self._typed], left, by_machine=True)
        self.shown += (Shown(layer.id, layer.tier) for layer in layers)

    def _aligned(self, source: Source, layer: Layer) -> Layer | None:
        reference = self._heard or self._main
        timed = reference and align(self._segments([layer]), in_order(self._segments(reference)))
        return self._derive(source, [layer, *reference], timed, by_machine=False)[0] if timed else None

    def _derive(
        self, parent: Source, inputs: Sequence[Layer], segments: Sequence[Segment], by_machine: bool
    ) -> list[Layer]:
        sources, name = self._catalogue.sources, " ".join(str(layer.id) for layer in inputs)
        earlier = (source for source in sources.of_recording(parent.recording or 0, "aligner") if source.name == name)
        source = next(earlier, None) or sources.put(Source("aligner", parent.recording, name))
        self._catalogue.layers.put(source.id, drafts(segments), by_machine)
        self.derived.append(source)
        return self._catalogue.layers.of_source(source.id)

    def _segments(self, layers: Sequence[Layer]) -> list[Segment]:
        return [segment for layer in layers for segment in self._catalogue.layers.segments(layer.id)]
