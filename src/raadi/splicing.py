"""Cut, join and respell segments. Words that are not touched keep their times and confidences."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from raadi.errors import UsageError
from raadi.records import Segment, Word


def offsets(words: Sequence[Word]) -> list[int]:
    """Where each of a segment's timed words begins in its text, and where the last ends. The first has a space more."""
    return list(accumulate((len(word.text) for word in words), initial=-1))


def part(segment: Segment, begin: int, end: int) -> Segment:
    """A range of its text. A word that is cut shares its time by its letters."""
    words, kept = segment.timed_words, []
    for word, offset in zip(words, offsets(words), strict=False):
        low, high = max(begin - offset, 0), min(end - offset, len(word.text))
        if low < high and (text := word.text[low:high]).strip():
            pace, low = (word.end - word.start) / len(word.text), low * bool(word.text[:low].strip())
            kept.append(Word(text, round(word.start + pace * low, 3), round(word.start + pace * high, 3), word[3]))
    trimmed = replace(segment, text=segment.text[begin:end].strip(), words=tuple(kept))
    if segment.start is None or not kept:
        return trimmed
    start, until = kept[0].start if begin else segment.start, kept[-1].end if end < len(segment.text) else segment.end
    return replace(trimmed, start=start, end=until)


def split(segment: Segment, at: int) -> list[Segment]:
    """Before the character `at`."""
    if at <= 0 or not (segment.text[:at].strip() and segment.text[at:].strip()):
        raise UsageError("a split needs words on both sides")
    return [part(segment, 0, at), part(segment, at, len(segment.text))]


def joined(first: Segment, second: Segment) -> Segment:
    whole = _with_words(first, [*first.timed_words, *second.timed_words])
    return replace(whole, start=min(first.start or 0, second.start or 0), end=max(first.end or 0, second.end or 0))


def respelled(segment: Segment, begin: int, end: int, text: str) -> Segment:
    """With `text` in place of a range of its own."""
    words = segment.timed_words
    edges = offsets(words)
    first, last = bisect_right(edges, begin) - 1, bisect_left(edges, end) - 1
    written = words[first].text[: begin - edges[first]] + text + words[last].text[end - edges[last] :]
    new = Segment(written.strip(), words[first].start, words[last].end).timed_words
    if new and not written.startswith(" "):
        new[0] = new[0]._replace(text=new[0].text.lstrip())
    return _with_words(segment, [*words[:first], *new, *words[last + 1 :]])


def _with_words(segment: Segment, words: Sequence[Word]) -> Segment:
    return replace(segment, text="".join(word.text for word in words).strip(), words=tuple(words))
