"""Anchor a correction to the words that it was made on, and find those words again in a changed or another layer.

An anchor has a time, and a quotation with its context, like the selectors of W3C's Web Annotation model.
Where they do not settle the place, there is none: a correction is never guessed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from raadi.alignment import retimed
from raadi.records import Kind, Segment, Word

_CONTEXT = 24  # letters kept on each side of a quotation
_DISTINCTIVE = 12  # letters from which a quotation is evidence without its context
_NEAR = 15.0  # seconds by which two transcripts of one recording may disagree
_LEAST_SIMILARITY = 70  # percent, between typed words and a recogniser's version of them


class Span(NamedTuple):
    """Some words of one segment."""

    segment: int  # its id
    first: int
    end: int


class Placement(NamedTuple):
    spans: tuple[Span, ...]  # the words that it hides
    segment: Segment | None  # what it shows; None in the later blocks of one that covers several


Overlaid = tuple[Segment, tuple[Span, ...] | None]


@dataclass(frozen=True)
class Anchor:
    layer: int | None
    kind: Kind
    by_machine: bool
    language: str | None
    tier: str | None
    last_segment: int = 0  # the layer's at the time: a segment with a higher id was written later
    spans: tuple[Span, ...] = ()
    quote: str | None = None  # letters only; None if format 1 had lost the words
    before: str = ""
    after: str = ""


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class Words:
    """The words of some segments of one layer, in order."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        timed = [segment.timed_words for segment in segments]
        self._words = [word for words in timed for word in words]
        self._firsts = list(accumulate(map(len, timed), initial=0))  # of each segment
        self._places = {segment.id: place for place, segment in enumerate(segments)}
        spellings = [letters(word.text) for word in self._words]
        self._letters, self._offsets = "".join(spellings), list(accumulate(map(len, spellings), initial=0))

    def quoted(self, anchor: Anchor, spans: Sequence[Span]) -> Anchor:
        """The anchor, on these words."""
        numbers = self._numbers(spans)
        if not numbers:
            return replace(anchor, quote="")
        begin, end = self._offsets[numbers[0]], self._offsets[numbers[-1] + 1]
        before, after = self._letters[max(begin - _CONTEXT, 0) : begin], self._letters[end : end + _CONTEXT]
        return replace(anchor, spans=tuple(spans), quote=self._spelling(numbers), before=before, after=after)

    def are_consecutive(self, spans: Sequence[Span]) -> bool:
        return all(second == first + 1 for first, second in pairwise(self._numbers(spans)))

    def divided(self, spans: Sequence[Span], time: float) -> list[tuple[Span, ...]]:
        """The words before a time, and the others. Where there are two or more, each side gets one."""
        numbers = self._numbers(spans)
        count = sum(self._words[number].start + self._words[number].end < 2 * time for number in numbers)
        count = min(max(count, 1), len(numbers) - 1) if len(numbers) > 1 else count
        return [self._spans(numbers[:count]), self._spans(numbers[count:])]

    def by_id(self, anchor: Anchor, correction: Segment) -> Placement | None:
        """On the layer that it was made on, if its segments are still there."""
        if anchor.spans and all(span.segment in self._places for span in anchor.spans):
            numbers = self._numbers(anchor.spans)
            if numbers and self._spelling(numbers) == anchor.quote:
                return self._placement(numbers, correction)
        return None

    def by_cue(self, correction: Segment) -> Placement | None:
        """On the segment that has its very times."""
        places = self._by_times.get((correction.start, correction.end, correction.speaker), [])
        if not places:
            return None
        return self._placement(range(self._firsts[places[0]], self._firsts[places[0] + 1]), correction)

    def by_quote(
        self, anchor: Anchor, correction: Segment, texts: Iterable[str], same_layer: bool, same_language: bool
    ) -> Placement | None:
        """Where the anchor's words stand, or one of `texts`: the file may have taken the correction over."""
        candidates = []
        for quote in {anchor.quote or "", *map(letters, texts)} - {""}:
            for first, end in self._occurrences(quote):
                spans = self._spans(range(first, end))
                if same_layer and any(
                    span.segment <= anchor.last_segment and all(span.segment != old.segment for old in anchor.spans)
                    for span in spans
                ):
                    continue  # another segment that said the same all along
                support = self._support(anchor, first, end, same_language)
                distance = abs(self._words[first].start - (correction.start or 0))
                is_distinctive = len(quote) >= _DISTINCTIVE
                is_in_place = distance < 0.05 and (same_layer or is_distinctive)
                if support + is_in_place or (is_distinctive and distance < _NEAR):
                    candidates.append(((support, is_in_place, len(quote)), first, end))
        if not candidates:
            return None
        best, best_first, best_end = max(candidates)
        if any(rank[:2] == best[:2] and (end <= best_first or first >= best_end) for rank, first, end in candidates):
            return None  # another place fits as well
        return self._placement(range(best_first, best_end), correction)

    def by_time(self, correction: Segment) -> Placement:
        """On a recogniser's words, whose times are the recording's own."""
        speakers = {None, correction.speaker}
        numbers = [
            number
            for number in self._between(correction.start or 0, correction.end or 0)
            if not correction.speaker or self.segments[self._place(number)].speaker in speakers
        ]
        return Placement(self._spans(numbers), replace(correction, tier=self.segments[0].tier))

    def by_similarity(self, texts: Iterable[str], correction: Segment) -> Placement | None:
        """On a recogniser's version of typed words, near their time."""
        near = self._between((correction.start or 0) - _NEAR, (correction.end or 0) + _NEAR)
        if not near:
            return None
        begin, end = self._offsets[near[0]], self._offsets[near[-1] + 1]
        heard = self._letters[begin:end]
        quotes = [quote for quote in map(letters, texts) if _DISTINCTIVE <= len(quote) <= 1.3 * len(heard)]
        matches = (fuzz.partial_ratio_alignment(quote, heard, score_cutoff=_LEAST_SIMILARITY) for quote in quotes)
        best = max(filter(None, matches), key=lambda match: match.score, default=None)
        if not best:
            return None
        low, high = 2 * (begin + best.dest_start), 2 * (begin + best.dest_end)
        numbers = [n for n in near if low <= self._offsets[n] + self._offsets[n + 1] <= high]
        return self._placement(numbers, correction) if numbers else None

    def _support(self, anchor: Anchor, first: int, end: int, same_language: bool) -> int:
        """On how many sides the context is the anchor's. An end of the text is context only in its own language."""
        begin, finish = self._offsets[first], self._offsets[end]
        before, after = self._letters[max(begin - _CONTEXT, 0) : begin], self._letters[finish : finish + _CONTEXT]
        sides = (before, anchor.before), (after, anchor.after)
        return sum(text == wanted and (bool(text) or same_language) for text, wanted in sides)

    def _occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        """As whole words."""
        at = self._letters.find(quote)
        while at >= 0:
            first, end = bisect_right(self._offsets, at) - 1, bisect_left(self._offsets, at + len(quote))
            if self._offsets[first] == at and self._offsets[end] == at + len(quote):
                # A dash or a note sign at the edge of a segment goes with its words.
                low, high = self._firsts[self._place(first)], self._firsts[self._place(end - 1) + 1]
                yield (
                    low if self._offsets[low] == at else first,
                    high if self._offsets[high] == at + len(quote) else end,
                )
            at = self._letters.find(quote, at + 1)

    def _placement(self, numbers: Sequence[int], correction: Segment) -> Placement:
        spans = self._spans(numbers)
        first, last = (self.segments[self._places[span.segment]] for span in (spans[0], spans[-1]))
        covered = Segment.of([self._words[number] for number in numbers], first.language)
        start = first.start if spans[0].first == 0 else covered.start
        end = last.end if numbers[-1] + 1 == self._firsts[self._place(numbers[-1]) + 1] else covered.end
        covered = replace(covered, start=start, end=end, speaker=first.speaker, tier=first.tier)
        words = (
            correction.words
            if (start, end) == (correction.start, correction.end)
            else retimed(correction.text, covered)
        )
        return Placement(spans, replace(covered, text=correction.text, words=words))

    def _between(self, start: float, end: float) -> list[int]:
        middles, numbers = self._by_middle
        return sorted(numbers[bisect_left(middles, start) : bisect_right(middles, end)])

    @cached_property
    def _by_middle(self) -> tuple[list[float], list[int]]:
        pairs = sorted(((word.start + word.end) / 2, number) for number, word in enumerate(self._words))
        return [middle for middle, _ in pairs], [number for _, number in pairs]

    @cached_property
    def _by_times(self) -> dict[tuple[object, ...], list[int]]:
        places: dict[tuple[object, ...], list[int]] = {}
        for place, segment in enumerate(self.segments):
            if segment.text:
                places.setdefault((segment.start, segment.end, segment.speaker), []).append(place)
        return places

    def _place(self, number: int) -> int:
        return bisect_right(self._firsts, number) - 1

    def _spans(self, numbers: Iterable[int]) -> tuple[Span, ...]:
        spans = []
        for place, group in groupby(numbers, self._place):
            run, first = list(group), self._firsts[place]
            spans.append(Span(self.segments[place].id or 0, run[0] - first, run[-1] + 1 - first))
        return tuple(spans)

    def _numbers(self, spans: Iterable[Span]) -> list[int]:
        numbers: list[int] = []
        for span in spans:
            if (place := self._places.get(span.segment)) is not None:
                numbers += range(self._firsts[place], self._firsts[place + 1])[span.first : span.end]
        return numbers

    def _spelling(self, numbers: Iterable[int]) -> str:
        return "".join(self._letters[self._offsets[number] : self._offsets[number + 1]] for number in numbers)


def overlay(segments: Sequence[Segment], placements: Sequence[Placement]) -> list[Overlaid]:
    """The segments as users see them, with the producer's words that each stands for: None for all of its own."""
    hidden: dict[int, list[tuple[Span, Placement]]] = {}
    for placement in placements:
        for span in placement.spans:
            hidden.setdefault(span.segment, []).append((span, placement))
    shown: list[Overlaid] = []
    for segment in segments:
        if segment.id not in hidden:
            shown.append((segment, None))
            continue
        words, at = segment.timed_words, 0
        for span, placement in sorted(hidden[segment.id], key=lambda pair: pair[0]):
            shown += _remainder(segment, words, at, span.first)
            if placement.segment and span == placement.spans[0]:
                shown.append((replace(placement.segment, id=segment.id), placement.spans))
            at = span.end
        shown += _remainder(segment, words, at, len(words))
    for placement in placements:
        if placement.segment and not placement.spans:  # speech that the recogniser gave no words for
            place = sum((segment.start or 0) <= (placement.segment.start or 0) for segment, _ in shown)
            shown.insert(place, (placement.segment, ()))
    return shown


def part_of(segment: Segment, words: list[Word], first: int, end: int) -> Segment:
    """`words` are its timed words."""
    if end - first == len(words):
        return segment
    part = Segment.of(words[first:end])
    return replace(segment, text=part.text, start=part.start, end=part.end, words=part.words)


def _remainder(segment: Segment, words: list[Word], first: int, end: int) -> list[Overlaid]:
    return [(part_of(segment, words, first, end), (Span(segment.id or 0, first, end),))] if first < end else []
