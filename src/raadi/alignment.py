"""Time an untimed transcript by aligning its letters with a recogniser's hypothesis.

This is forced alignment by anchors, after Moreno et al. (1998): runs of letters that are unique to both texts fix the
alignment, and edit distance aligns what lies between them.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from raadi.records import Segment, Word
from raadi.sentences import group

_ANCHOR = 8  # letters in an anchor: a run that occurs exactly once in each text
_MAX_GAP = 2000  # letters: a longer gap between anchors is aligned only at its edges
_MIN_MATCH = 3  # letters that must match in a row to count
_MIN_AGREEMENT = 0.22  # matched share of the shorter text; unrelated texts in one language reach about half this
_LETTER_SECONDS = 0.07  # to extrapolate times before the first match and after the last


def align(segments: Sequence[Segment], heard: Sequence[Segment]) -> list[Segment] | None:
    """Untimed `segments` as timed sentences, or None if they do not match the recognised segments in `heard`."""
    words = [word for segment in heard for word in segment.timed_words]
    timed, agreement = _timed([segment.text for segment in segments], words)
    if agreement < _MIN_AGREEMENT:
        return None
    return [
        replace(Segment.of(sentence, segment.language), speaker=segment.speaker, tier=segment.tier)
        for segment, segment_words in zip(segments, timed, strict=True)
        for sentence in group(segment_words)
    ]


def retimed(text: str, old: Segment) -> tuple[Word, ...]:
    """The words of a segment's edited text. Unchanged words keep their times."""
    start, end = old.start or 0.0, old.end or 0.0
    (words,), agreement = _timed([text], old.timed_words)
    if agreement < _MIN_AGREEMENT:
        return tuple(Segment(text, start, end).timed_words)
    return tuple(Word(word.text, *(min(max(time, start), end) for time in word[1:3])) for word in words)


def counterpart(text: str, other: str, begin: int, end: int) -> tuple[int, int]:
    """The range of another version of a text that stands for a range of this one: all between the matches around it."""
    low, high = 0, len(other)
    for block in Levenshtein.opcodes(text, other).as_matching_blocks():
        if block.size and block.a < begin:
            low = block.b + min(block.size, begin - block.a)
        if block.size and block.a + block.size > end:
            high = block.b + max(end - block.a, 0)
            break
    return low, max(high, low)


def _timed(texts: Sequence[str], hypothesis: Sequence[Word]) -> tuple[list[list[Word]], float]:
    """Each text's words with times from the hypothesis, and the share of letters that matched."""
    written = [re.findall(r"\s*\S{1,40}", f" {text}") for text in texts]
    text_letters, hypothesis_letters = (
        [_letters(word) for words in written for word in words],
        [_letters(word.text) for word in hypothesis],
    )
    pairs = _matching_letters("".join(text_letters), "".join(hypothesis_letters))
    if not len(pairs):
        return [[] for _ in texts], 0.0
    spans = [
        np.linspace(word.start, word.end, len(letters) + 1)
        for word, letters in zip(hypothesis, hypothesis_letters, strict=True)
    ]
    edges, first, last = np.cumsum([0, *map(len, text_letters)]), pairs[0, 0], pairs[-1, 0]

    def times(letters: np.ndarray, side: slice) -> list[float]:
        matched_times = np.maximum.accumulate(np.concatenate([span[side] for span in spans])[pairs[:, 1]])
        beyond = (letters - letters.clip(first, last)) * _LETTER_SECONDS
        return (np.interp(letters, pairs[:, 0], matched_times) + beyond).clip(min=0).round(2).tolist()

    starts, ends = times(edges[:-1], slice(-1)), times(edges[1:] - 1, slice(1, None))
    word_times = zip(starts, map(max, starts, ends, strict=True), strict=True)
    timed = [[Word(word, *next(word_times)) for word in words] for words in written]
    return timed, len(pairs) / min(edges[-1], sum(map(len, hypothesis_letters)))


def _letters(word: str) -> str:
    return re.sub("[^a-z0-9]", "", anyascii(word).lower())


def _matching_letters(text: str, hypothesis: str) -> np.ndarray:
    """Index pairs of the letters that align and are equal. Anchors keep the cost near linear."""
    pairs: list[tuple[int, int]] = []
    for (a, b), (next_a, next_b) in pairwise([(0, 0), *_anchors(text, hypothesis), (len(text), len(hypothesis))]):
        # If one side of a gap is much longer, it has material that the other lacks, so align only the gap's edges.
        reach = min(2 * min(next_a - a, next_b - b) + 20, _MAX_GAP)
        if max(next_a - a, next_b - b) <= reach or (
            (a, next_a) == (0, len(text)) and len(text + hypothesis) < _MAX_GAP
        ):
            parts = [(a, next_a, b, next_b)]
        else:
            size = min(next_a - a, next_b - b, 100) // (2 if a and next_a < len(text) else 1)
            after, before = (a, a + size, b, b + size), (next_a - size, next_a, next_b - size, next_b)
            parts = []
            if a or b:
                parts.append(after)
            if next_a < len(text):
                parts.append(before)
        for low, high, hypothesis_low, hypothesis_high in parts:
            for block in Levenshtein.opcodes(
                text[low:high], hypothesis[hypothesis_low:hypothesis_high]
            ).as_matching_blocks():
                if block.size >= _MIN_MATCH or ((a, next_a) != (0, len(text)) and block.a == 0 == block.b):
                    pairs += ((low + block.a + n, hypothesis_low + block.b + n) for n in range(block.size))
    return np.array(pairs, int).reshape(-1, 2)


def _anchors(text: str, hypothesis: str) -> list[tuple[int, int]]:
    """Index pairs of the longest chain of anchors that is in the same order in both texts."""
    text_runs, hypothesis_runs = _unique_runs(text), _unique_runs(hypothesis)
    shared = [(at, hypothesis_runs[run]) for run, at in text_runs.items() if run in hypothesis_runs]
    # Longest increasing subsequence, by patience sorting. Each chain is a linked list that runs backwards.
    tails, chains = list[int](), list[tuple[int, int, object]]()
    for a, b in shared:
        length = bisect_left(tails, b)
        tails[length : length + 1] = [b]
        chains[length : length + 1] = [(a, b, chains[length - 1] if length else None)]
    chain, link = [], chains[-1] if chains else None
    while link:
        chain.append(link[:2])
        link = link[2]  # type: ignore[assignment]
    chain.reverse()
    # An anchor whose offset is far from its neighbours' is a chance match.
    shifts = np.array([b - a for a, b in chain])
    near = np.abs(shifts[_ANCHOR:] - shifts[:-_ANCHOR]) < 60
    kept = np.convolve(near, np.ones(_ANCHOR + 1)) > 0 if len(near) else np.ones(len(chain), bool)
    return [anchor for anchor, keep in zip(chain, kept, strict=True) if keep]


def _unique_runs(text: str) -> dict[str, int]:
    runs = [text[at : at + _ANCHOR] for at in range(len(text) - _ANCHOR + 1)]
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}
