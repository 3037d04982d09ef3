"""Segments as the catalogue keeps them: as JSON, with ids that last."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from rapidfuzz.distance import Indel

from raadi.records import Segment, Word

_STORED = [name for name in Segment.__slots__ if name not in ("layer", "correction")]
_MOST_COMPARED = 10**10  # pairs of segments in a diff, which keeps a bit for each


def encode(segments: Iterable[Segment]) -> str:
    stored = [
        {name: value for name in _STORED if (value := getattr(segment, name)) not in (None, ())} for segment in segments
    ]
    return json.dumps(stored, ensure_ascii=False, separators=(",", ":"))


def decode(text: str, **common: Any) -> tuple[Segment, ...]:
    """`common` sets fields of all of them."""
    return tuple(
        Segment(**stored | common | {"words": tuple(map(Word._make, stored.get("words", ())))})
        for stored in json.loads(text)
    )


def with_ids(segments: Sequence[Segment], earlier: Sequence[Segment], last_id: int) -> list[Segment]:
    """A segment keeps the id of the earlier one that it certainly is, though its times may have shifted."""
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(s.text, len(numbers)) for s in side] for side in (earlier, segments))
    ids: dict[int, int | None] = {}
    if old == new:
        ids = {place: segment.id for place, segment in enumerate(earlier)}
    elif 0 < len(old) * len(new) <= _MOST_COMPARED:
        # Where a line is repeated, a diff from the start and a diff from the end pair it differently.
        forwards = _common(old, new)
        backwards = {(len(old) - 1 - i, len(new) - 1 - j) for i, j in _common(old[::-1], new[::-1])}
        ids = {j: earlier[i].id for i, j in forwards & backwards}
    taken = set(ids.values())
    unmoved = {(segment.text, segment.start): segment.id for segment in earlier if segment.id not in taken}
    fresh = count(last_id + 1)
    return [
        replace(segment, id=ids.get(place) or unmoved.pop((segment.text, segment.start), None) or next(fresh))
        for place, segment in enumerate(segments)
    ]


def _common(old: list[int], new: list[int]) -> set[tuple[int, int]]:
    runs = Indel.opcodes(old, new).as_matching_blocks()
    return {(run.a + offset, run.b + offset) for run in runs for offset in range(run.size)}
