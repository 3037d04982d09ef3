"""Cut a layer into passages of even length, at the most natural places, and group those into blocks."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from raadi.language import GENERAL
from raadi.records import Passage, Segment, Turns, Word

_SPOKEN, _WRITTEN = 560, 1600  # characters at most, on average: half a minute of speech, 250 words of text
_BLOCK = 2000  # characters after which a block ends with the next sentence: about two minutes
_LOOK_AHEAD = 200  # characters, for the end of a question
_SILENCE = 10.0  # seconds that no passage spans
_SENTENCE_END = re.compile(r"[.?!؟।።。？！][\"”’)]*$")
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.?!؟।።][\"”’)]* |[。？！]", r"[,;:] |[，、]", " ")]
# In talk, a question stays with its reply: the best cut is before a question, and none comes right after one.
_STATEMENT_END = r"(?:[.!।።][\"”’)]* |[。！])"
_SPOKEN_BREAKS = [
    re.compile(_STATEMENT_END + r"(?=[^.!।።。！?؟？]{8,200}[?؟？])"),
    re.compile(_STATEMENT_END),
    *_BREAKS,
]


def blocks_of(segments: Sequence[Segment]) -> Iterator[tuple[list[Segment], list[float]]]:
    """Timed segments in blocks, each with the times at which its passages begin.

    These times are fixed before any correction, so a correction changes its own passage and no other.
    """
    block, cuts, size = list[Segment](), list[float](), 0
    for stretch in _stretches(segments):
        words = [segment.timed_words for segment in stretch]
        firsts = set(_even_cuts([word for timed in words for word in timed]))
        for segment, timed, offset in zip(stretch, words, accumulate(map(len, words), initial=0), strict=False):
            if offset in firsts and size > (_BLOCK if block and _SENTENCE_END.search(block[-1].text) else 2 * _BLOCK):
                yield block, cuts
                block, cuts, size = [], [], 0
            block.append(segment)
            cuts += (word.start for place, word in enumerate(timed, offset) if place and place in firsts)
            size += len(segment.text)
    if block:
        yield block, cuts


def passages(segments: Sequence[Segment], cuts: Sequence[float] = ()) -> Iterator[Passage]:
    """Of one block."""
    for stretch in _stretches(segments):
        first = stretch[0]
        language = first.language or GENERAL
        if first.start is None:
            text, turns = "\n".join(s.text for s in stretch), _turns((s.speaker, len(s.text) + 1) for s in stretch)
            is_talk = len(turns) > 1
            confidences = b"".join(map(_confidences, stretch)) if first.words else b""
            for begin, end in pairwise(_cuts(text, _SPOKEN if is_talk else _WRITTEN, _BREAKS)):
                own_confidences = confidences[end - len(text[begin:end].lstrip()) : end]
                yield Passage(*_part(text, turns, begin, end), language, first.page, (), first.tier, own_confidences)
            continue
        timed = [segment.timed_words for segment in stretch]
        words, begin = [word for own in timed for word in own], 0
        text = "".join(word.text for word in words)
        turns = _turns((s.speaker, sum(len(word.text) for word in own)) for s, own in zip(stretch, timed, strict=True))
        for run in _split(words, cuts):
            part = _part(text, turns, begin, begin := begin + sum(len(word.text) for word in run))
            own = (run[0]._replace(text=run[0].text.lstrip()), *run[1:])
            yield Passage(*part, language, None, own, first.tier)


def _confidences(segment: Segment) -> bytes:
    """Of its characters, and of the line break after them."""
    by_word = (bytes([round(255 * word.probability)]) * len(word.text) for word in segment.words)
    return b"".join(by_word)[1:].ljust(len(segment.text) + 1, b"\xff")


def _turns(runs: Iterable[tuple[str | None, int]]) -> Turns:
    """From each segment's speaker and number of characters."""
    turns, offset = list[tuple[int, str | None]](), 0
    for speaker, characters in runs:
        if characters and (not turns or turns[-1][1] != speaker):
            turns.append((offset, speaker))
        offset += characters
    return tuple(turns or [(0, None)])


def _part(text: str, turns: Turns, begin: int, end: int) -> tuple[str, Turns]:
    begin, end = end - len(text[begin:end].lstrip()), begin + len(text[begin:end].rstrip())
    first, last = (bisect_right(turns, offset, key=lambda turn: turn[0]) for offset in (begin, end - 1))
    later = ((offset + text[offset].isspace() - begin, speaker) for offset, speaker in turns[first:last])
    return text[begin:end], ((0, turns[first - 1][1]), *later)


def _split(words: Sequence[Word], cuts: Sequence[float]) -> Iterator[Sequence[Word]]:
    if not words:
        return
    due = sorted((cut for cut in cuts if cut > words[0].start), reverse=True)
    firsts = [0]
    for place, word in enumerate(words):
        if due and word.start >= due[-1]:
            firsts.append(place)
            due = [cut for cut in due if cut > word.start]
    for begin, end in pairwise([*firsts, len(words)]):
        run = words[begin:end]
        # A long correction, or words that all have one time, can outgrow the cuts.
        is_long = sum(len(word.text) for word in run) > 2 * _SPOKEN
        yield from (run[low:high] for low, high in pairwise([*(_even_cuts(run) if is_long else [0]), len(run)]))


def _even_cuts(words: Sequence[Word]) -> list[int]:
    """The first word of each passage."""
    offsets = list(accumulate((len(word.text) for word in words), initial=0))
    # A word owns the space before it, so a cut after a space belongs before that space.
    cuts = {
        bisect_left(offsets, cut - 1)
        for cut in _cuts("".join(word.text for word in words), _SPOKEN, _SPOKEN_BREAKS)[:-1]
    }
    return sorted(cuts - {len(words)})


def _stretches(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Runs of one language and page, with no long silence."""
    stretch: list[Segment] = []
    for segment in segments:
        if stretch:
            previous = stretch[-1]
            is_silent = (segment.start or 0) - (previous.end or 0) > _SILENCE
            if is_silent or _context(segment) != _context(previous):
                yield stretch
                stretch = []
        stretch.append(segment)
    if stretch:
        yield stretch


def _context(segment: Segment) -> tuple[object, ...]:
    return segment.page, segment.language


def _cuts(text: str, size: int, patterns: Sequence[re.Pattern[str]]) -> list[int]:
    cuts = [0]
    while (left := len(text) - cuts[-1]) > size:
        even = left // math.ceil(left / size)
        aim, slack = cuts[-1] + even, even // 3
        for pattern in patterns:
            matches = pattern.finditer(text, aim - slack, aim + slack + _LOOK_AHEAD)
            if breaks := [match.end() for match in matches if match.end() <= aim + slack]:
                aim = min(breaks, key=lambda cut: abs(cut - aim))
                break
        cuts.append(aim)
    return [*cuts, len(text)]
