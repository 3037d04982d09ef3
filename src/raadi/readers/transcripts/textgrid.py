"""Praat's TextGrid, long or short.

Praat itself reads only the numbers and quoted texts, in order, and so do we. praatio looks for key words instead,
and misreads a label that holds one.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from raadi.errors import UnreadableError
from raadi.readers.text import decode
from raadi.readers.transcripts import in_order, said, time_of
from raadi.records import Segment, Transcript

_VALUE = re.compile(r'"((?:[^"]++|"")*+)"|\[[^\]\n]{0,20}\]|![^\n]*|(?<![\w.])([-+]?[\d.][\d.eE+-]*)')


def read(path: Path) -> list[Transcript]:
    matches = (match for match in _VALUE.finditer(decode(path)) if match.lastindex)
    values = (match[2] or match[1].replace('""', '"') for match in matches)
    if not next(values, "").startswith("ooTextFile") or next(values, "") != "TextGrid":
        raise UnreadableError("it is not a TextGrid saved as text")
    segments: list[Segment] = []
    try:
        for _ in range(int(_take(values, 3)[2])):
            kind, tier, _start, _end, size = _take(values, 5)
            for _ in range(int(size)):
                *times, text = _take(values, 3 if kind == "IntervalTier" else 2)
                start, end = (time_of(time, f"the tier '{tier}'") for time in (times[0], times[-1]))
                segments += said(text, start, end, tier=tier)
    except ValueError as error:
        raise UnreadableError("it is cut short, or a count of its tiers or intervals is wrong") from error
    return [Transcript(in_order(segments))]


def _take(values: Iterator[str], count: int) -> list[str]:
    return [value for _, value in zip(range(count), islice(values, count), strict=True)]
