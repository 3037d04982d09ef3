"""ELAN's EAF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from raadi.errors import UnreadableError
from raadi.readers import xml
from raadi.readers.transcripts import in_order, said, time_of
from raadi.records import Segment, Transcript

_Span = tuple[float, float]


def read(path: Path) -> list[Transcript]:
    root = xml.parse(path)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise UnreadableError("it is not an ELAN file")
    media = list(root.iter("MEDIA_DESCRIPTOR"))
    # Annotations count from each media file's own TIME_ORIGIN. The segments get the times of the first.
    origins = [time_of(_seconds(descriptor.get("TIME_ORIGIN", "0")), "TIME_ORIGIN") for descriptor in media]
    spans = _spans(root, origins[0] if media else 0.0)
    segments = in_order(segment for tier in root.iter("TIER") for segment in _tier(tier, spans))
    links = [
        (link, origin - origins[0])
        for descriptor, origin in zip(media, origins, strict=True)
        for link in filter(None, map(descriptor.get, ("RELATIVE_MEDIA_URL", "MEDIA_URL")))
    ]
    return [Transcript(segments, media=tuple(link for link, _ in links), origins=tuple(links))]


def _tier(tier: Any, spans: dict[str, _Span]) -> Iterator[Segment]:
    """Annotations that share one parent, as the words of a phrase do, have no times of their own and are joined."""
    texts: dict[_Span, list[str]] = {}
    for annotation in tier.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
        texts.setdefault(spans[annotation.get("ANNOTATION_ID")], []).append(
            annotation.findtext("ANNOTATION_VALUE") or ""
        )
    for span, parts in texts.items():
        yield from said(" ".join(parts), *span, tier.get("PARTICIPANT"), tier.get("TIER_ID"))


def _spans(root: Any, origin: float) -> dict[str, _Span]:
    slots = list(root.iter("TIME_SLOT"))
    known = {
        place: time_of(_seconds(slot.get("TIME_VALUE")), f"line {slot.sourceline}")
        for place, slot in enumerate(slots)
        if slot.get("TIME_VALUE")
    } or {0: 0.0}
    # Slots are listed in time order, so one without a time is interpolated between its neighbours.
    times = np.interp(np.arange(len(slots)), list(known), list(known.values())) + origin
    by_slot = dict(zip((slot.get("TIME_SLOT_ID") for slot in slots), times.tolist(), strict=True))
    spans = {}
    for annotation in root.iter("ALIGNABLE_ANNOTATION"):
        try:
            spans[annotation.get("ANNOTATION_ID")] = (
                by_slot[annotation.get("TIME_SLOT_REF1")],
                by_slot[annotation.get("TIME_SLOT_REF2")],
            )
        except KeyError as error:
            raise UnreadableError(f"line {annotation.sourceline}: there is no time slot {error}") from None
    children: dict[str, list[Any]] = {}
    for annotation in root.iter("REF_ANNOTATION"):
        children.setdefault(annotation.get("ANNOTATION_REF"), []).append(annotation)
    timed = list(spans)
    for parent in timed:
        for child in children.pop(parent, []):
            spans[child.get("ANNOTATION_ID")] = spans[parent]
            timed.append(child.get("ANNOTATION_ID"))
    for orphan, *_ in children.values():
        raise UnreadableError(f"line {orphan.sourceline}: the annotation belongs to none that has a time")
    return spans


def _seconds(milliseconds: str) -> str:
    return f"{milliseconds.strip()}e-3"
