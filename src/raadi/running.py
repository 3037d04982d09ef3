"""Segments as one running text, in which a stretch is found by its time, by its words, or by words much like them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex
from rapidfuzz import fuzz

from raadi import splicing
from raadi.alignment import counterpart
from raadi.records import Segment

_CONTEXT = 40  # characters kept on each side of a quotation
_LEAST_SIMILARITY = 80  # percent
_LONGEST_SOUGHT = 200  # characters; a longer quotation is found again by its two ends

Range = tuple[int, int]


class Quote(NamedTuple):
    """Some words and their context, as in W3C's TextQuoteSelector."""

    exact: str = ""
    before: str = ""
    after: str = ""


class Running:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = [segment for segment in segments if segment.text]
        self.text = " ".join(segment.text for segment in self.segments)
        self.begins = list(accumulate((len(segment.text) + 1 for segment in self.segments), initial=0))

    def parts(self, begin: int, end: int) -> list[Segment]:
        places = range(bisect_right(self.begins, begin) - 1, min(bisect_left(self.begins, end), len(self.segments)))
        cut = (splicing.part(self.segments[n], max(begin - self.begins[n], 0), end - self.begins[n]) for n in places)
        return [segment for segment in cut if segment.text]

    def quote(self, begin: int, end: int) -> Quote:
        text = self.text
        return Quote(text[begin:end], text[max(begin - _CONTEXT, 0) : begin], text[end : end + _CONTEXT])

    def said_between(self, start: float, end: float) -> list[Range]:
        """In each segment, the words whose middles lie between two times."""
        ranges = []
        for segment, begin in zip(self.segments, self.begins, strict=False):
            if segment.start is not None and segment.start <= end and start <= (segment.end or 0):
                words = segment.timed_words
                edges = splicing.offsets(words)
                if inside := [n for n, word in enumerate(words) if start <= (word.start + word.end) / 2 <= end]:
                    first = inside[0]
                    ranges.append(
                        (begin + edges[first] + words[first].text.startswith(" "), begin + edges[inside[-1] + 1])
                    )
        return ranges

    def occurrences(self, words: str) -> list[Range]:
        """As whole words, in any case and with any punctuation between them; or else as the very characters."""
        exact = [found.span() for found in regex.finditer(regex.escape(words), self.text)]
        if whole := [(begin, end) for begin, end in exact if self._is_edge(begin) and self._is_edge(end)]:
            return whole
        pattern = r"\W+".join(map(regex.escape, regex.findall(r"\w+", words)))
        loose = regex.finditer(rf"\b{pattern}\b", self.text, regex.IGNORECASE) if pattern else ()
        return [found.span() for found in loose] or exact

    def resembling(self, quote: Quote) -> Range | None:
        """Where the words stand now, though some of them were changed."""
        exact, half = quote.exact, _LONGEST_SOUGHT // 2
        if len(exact) > _LONGEST_SOUGHT:
            head, tail = Quote(exact[:half], quote.before), Quote(exact[-half:], "", quote.after)
            first, last = self.resembling(head), self.resembling(tail)
            return (first[0], last[1]) if first and last and 0 < last[1] - first[0] < 2 * len(exact) else None
        sought = quote.before + exact + quote.after
        match = exact and fuzz.partial_ratio_alignment(sought, self.text, score_cutoff=_LEAST_SIMILARITY)
        if not match:
            return None
        there = self.text[match.dest_start : match.dest_end]
        begin, end = counterpart(sought, there, len(quote.before), len(quote.before) + len(exact))
        return (match.dest_start + begin, match.dest_start + end) if there[begin:end].strip() else None

    def _is_edge(self, at: int) -> bool:
        return not (0 < at < len(self.text) and self.text[at - 1 : at + 1].isalnum())


def spoken(segments: Sequence[Segment]) -> Iterator[Segment]:
    """Without translations and notes: the tier that has no name, or else all tiers in the language of the first."""
    speech = [segment for segment in segments if segment.is_speech]
    if any(segment.tier is None for segment in speech):
        return (segment for segment in speech if segment.tier is None)
    first = min(speech, key=lambda segment: segment.layer or 0, default=None)
    tiers = {segment.tier for segment in speech if first and segment.language == first.language}
    return (segment for segment in speech if segment.tier in tiers)
