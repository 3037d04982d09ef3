"""SubRip and WebVTT, in cues of two lines that are cut where a reader would pause."""

import html
import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from raadi.records import Segment, Word
from raadi.sentences import is_abbreviation

WIDTH = 42  # characters in a line
_LEAST_ROOM = 24  # for speech in a cue, however long its label
_CLAUSE_OPENERS = frozenset("and but or so because that which who when where while if though although".split())
_PHRASE_OPENERS = frozenset("to of in on at for with from by about a an the".split())
_LEANING = _PHRASE_OPENERS | _CLAUSE_OPENERS | set("my your his her our their its i".split())  # on the next word


def write(segments: Sequence[Segment], kind: str, label: Callable[[Segment, bool], str]) -> str:
    """`label` gives what stands before a segment's words, with or without its speaker."""
    is_vtt, cues = kind == "vtt", []
    for segment in segments:
        voice = f"<v {html.escape(segment.speaker, quote=False)}>" if segment.speaker and is_vtt else ""
        for start, end, text in _cues(segment, label(segment, not is_vtt)):
            cues.append((start, end, voice + html.escape(text, quote=False) if is_vtt else text))
    cues.sort(key=lambda cue: cue[0])
    return "WEBVTT\n\n" * is_vtt + "".join(
        f"{number}\n{_stamp(start, is_vtt)} --> {_stamp(end, is_vtt)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def _stamp(seconds: float, is_vtt: bool) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{'.' if is_vtt else ','}{thousandths:03}"


def _cues(segment: Segment, label: str) -> Iterator[tuple[float, float, str]]:
    words = segment.timed_words
    offsets = list(accumulate((len(word.text) for word in words), initial=0))
    costs = [0.0, *map(_cost, words, words[1:], strict=False), 0.0]  # of a cut before each word
    indent = min(len(label), 2 * WIDTH - _LEAST_ROOM)

    def length(first: int, end: int) -> int:
        return offsets[end] - offsets[first] - words[first].text.startswith(" ") if first < end else 0

    def wrapped(first: int, end: int) -> tuple[float, int]:
        """The cost of the best break into two lines, and the word that begins the second."""
        if indent + length(first, end) <= WIDTH:
            return 0.0, end
        breaks = (
            (costs[at] * (at > first) + abs(top - bottom) / WIDTH, at)
            for at in range(first + (not label), end)
            if ((top := indent + length(first, at)) <= WIDTH or at == first) and (bottom := length(at, end)) <= WIDTH
        )
        return min(breaks, default=(0.0, end) if end - first == 1 else (math.inf, end))

    # For each word, the least cost of the cues before it, with the last one's first word and its break.
    best = [(0.0, 0, 0)]
    for end in range(1, len(words) + 1):
        options = []
        for first in range(end - 1, -1, -1):
            if first < end - 1 and length(first, end) > 2 * WIDTH + 1 - indent:
                break
            cost, at = wrapped(first, end)
            options.append((best[first][0] + 2 * costs[first] + cost + 2 + 15 / (length(first, end) + 1), first, at))
        best.append(min(options))
    cues, end = [], len(words)
    while end:
        _, first, at = best[end]
        top, bottom = ("".join(word.text for word in run).strip() for run in (words[first:at], words[at:end]))
        start = words[first].start if first else segment.start or 0.0
        until = words[end - 1].end if end < len(words) else segment.end or 0.0
        cues.append((start, max(until, start), "\n".join(filter(None, [(label + top).rstrip(), bottom]))))
        end = first
    return reversed(cues)


def _cost(before: Word, after: Word) -> float:
    last, following = before.text.strip().rstrip('"”’)'), after.text.strip().lower()
    if is_abbreviation(last) or (not after.text.startswith(" ") and last[-1:].isascii()):
        return 100.0
    if re.search(r"[.?!。？！؟]$", last):
        return 0.0
    if re.search(r"[,;:—，、،]$", last) or after.start - before.end > 0.4:
        return 0.3
    if last.lower() in _LEANING or (last[:1].isupper() and after.text.strip()[:1].isupper()):
        return 3.0
    return 0.8 if following in _CLAUSE_OPENERS else 1.3 if following in _PHRASE_OPENERS else 2.0
