"""Choose a stretch of a file's words, and cite it."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypedDict
from urllib.parse import urlencode

from rapidfuzz.distance import Postfix

from raadi.errors import NotFoundError, UsageError
from raadi.exports.transcripts import MAIN
from raadi.readers.text import tidy
from raadi.records import Citation, Segment
from raadi.running import Quote, Range, Running, spoken
from raadi.store.catalogue import Catalogue
from raadi.times import clock

ADDRESS = "http://127.0.0.1:8765/"  # of `raadi serve`
MOST_CHARACTERS = 50_000
_AROUND = 20.0  # seconds read on each side of a stretch, for its context
_IDENTIFIERS = "identifier", "id", "accession", "accession number", "call number", "shelfmark", "reference"


class Stretch(TypedDict, total=False):
    """Words, times or both. With words, the rest only chooses among the places where they stand."""

    start: float | None  # alone, it gives the segment at that time
    end: float | None
    words: str | None
    before: str | None  # the text that precedes the words
    page: int | None
    tier: str | None
    name: str | None  # of one of several documents in the file


class Excerpt(NamedTuple):
    segments: Sequence[Segment]
    quote: Quote

    @property
    def times(self) -> tuple[float, float] | tuple[None, None]:
        if self.segments[0].start is None:
            return None, None
        return min(s.start or 0 for s in self.segments), max(s.end or 0 for s in self.segments)

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(segment.speaker for segment in self.segments if segment.speaker))


def running_text(catalogue: Catalogue, path: Path, stretch: Stretch) -> Running:
    """The part of a file in which a stretch may lie."""
    start, end, tier, page = stretch.get("start"), stretch.get("end"), stretch.get("tier"), stretch.get("page")
    within = None if start is None else (start - _AROUND, (start if end is None else end) + _AROUND)
    segments = catalogue.documents.transcript(path, stretch.get("name"), within).segments
    chosen = [s for s in segments if (s.tier or MAIN) == tier] if tier else spoken(segments)
    return Running([segment for segment in chosen if not page or (segment.page or page) >= page])


def excerpt(catalogue: Catalogue, path: Path, stretch: Stretch) -> Excerpt:
    if unknown := stretch.keys() - Stretch.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    start, end, words = stretch.get("start"), stretch.get("end"), tidy(stretch.get("words") or "")
    if len(words) > MOST_CHARACTERS:
        raise UsageError(f"a quotation may have at most {MOST_CHARACTERS:,} characters")
    if start is None and not words:
        raise UsageError("give the words, or the time at which they start")
    if start is not None and not 0 <= start <= (start if end is None else end) < math.inf:
        raise UsageError("a stretch must end after it begins")
    text = running_text(catalogue, path, stretch)
    ranges = [_occurrence(text, words, stretch, path)] if words else _at(text, start or 0, end)
    if not ranges:
        raise NotFoundError(f"nothing is said at {clock(start or 0)} in {path.name}{_in_tier(stretch)}")
    segments = [segment for begin, until in ranges for segment in text.parts(begin, until)]
    exact = " ".join(segment.text for segment in segments)
    return Excerpt(segments, text.quote(ranges[0][0], ranges[-1][1])._replace(exact=exact))


def cite(catalogue: Catalogue, path: Path, stretch: Stretch, address: str) -> Citation:
    found, fields = excerpt(catalogue, path, stretch), catalogue.metadata.merged([str(path)]).get(str(path), {})
    (start, end), page, speakers = found.times, found.segments[0].page, found.speakers
    turns = [(name, " ".join(s.text for s in turn)) for name, turn in groupby(found.segments, lambda s: s.speaker)]
    words = "\n".join(f"{name}: {said}" if name and len(turns) > 1 else said for name, said in turns)
    if not speakers and (listed := fields.get("speaker") or fields.get("author")):
        speakers = [listed]
    place = {"name": stretch.get("name"), "t": start, "end": end, "page": page}
    values = {"file": catalogue.files.links([str(path)])[str(path)]} | {k: v for k, v in place.items() if v is not None}
    title, identifier = fields.get("title", path.name), stretch.get("name") or _identifier(fields) or path.name
    link = f"{address}?{urlencode(values)}"
    return Citation(str(path), words, tuple(speakers), title, fields.get("date"), identifier, start, end, page, link)


def _identifier(fields: Mapping[str, str]) -> str | None:
    return next((fields[name] for name in _IDENTIFIERS if name in fields), None)


def _at(text: Running, start: float, end: float | None) -> list[Range]:
    if end is not None:
        return text.said_between(start, end)
    # A time that was read off a timecode is up to a second early.
    near = [n for n, s in enumerate(text.segments) if s.start is not None and s.start - 1 < start <= (s.end or 0)]
    return [(text.begins[n], text.begins[n + 1] - 1) for n in near[-1:]]


def _occurrence(text: Running, words: str, stretch: Stretch, path: Path) -> Range:
    start, before, page = stretch.get("start"), tidy(stretch.get("before") or ""), stretch.get("page")
    firsts = {found: text.parts(*found)[0] for found in text.occurrences(words)[:1000]}
    ranges = [found for found, first in firsts.items() if page in (None, first.page)]
    if start is not None and (end := stretch.get("end")) is not None:
        ranges = [
            found
            for found in ranges
            if (firsts[found].start or 0) <= end and start <= (text.parts(*found)[-1].end or 0)
        ]
    if not ranges:
        raise NotFoundError(f"{path.name} does not have the words '{words[:60]}' there{_in_tier(stretch)}")
    if start is not None:
        return min(ranges, key=lambda found: abs((firsts[found].start or 0) - start))
    if stretch.get("before") is not None:
        return max(ranges, key=lambda found: Postfix.similarity(before, text.quote(*found).before.rstrip()))
    if len(ranges) > 1:
        times = ", ".join(clock(time) for found in ranges[:8] if (time := firsts[found].start) is not None)
        advice = f" ({times}); give more words, or a time" if times else "; give more words"
        raise UsageError(f"those words stand in {len(ranges)} places{advice}")
    return ranges[0]


def _in_tier(stretch: Stretch) -> str:
    return f", in the tier '{tier}'" if (tier := stretch.get("tier")) else ""
