"""Readers of timed transcripts: one module for each format, and their shared helpers."""

import math
import re
from collections.abc import Iterable, Iterator

from raadi.errors import UnreadableError
from raadi.labels import cleaned
from raadi.readers.text import tidy
from raadi.records import Segment

LATEST = 1000 * 3600  # seconds
_PACE = 12  # letters a second, to estimate an end time that is not given
_TAG = re.compile(
    r"</?(?:[biuscpv]|em|strong|font|span|su[bp]|ruby|rt|lang|div)(?:\.[\w.-]*|\s[^<>]{0,300})?>|</?a(?: \w+=[^<>]*)?>|"
    r"\{\\[^{}]{0,300}\}|\{/?[biu]\}|<T: ?\d+ min>",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def without_markup(text: str) -> str:
    """Only tags that are known: a typist's <inaudible> or {Garbahaarrey} is text."""
    return _TAG.sub("", _BREAK.sub("\n", text)) if "<" in text or "{" in text else text


def time_of(value: object, where: str) -> float:
    try:
        time = float(str(value).replace(",", "."))
    except ValueError:
        time = math.nan
    if not -1 < time <= LATEST:
        cause = f"is past the limit of {LATEST // 3600:,} hours" if time > LATEST else "is not a time in seconds"
        raise UnreadableError(f"{where}: '{str(value)[:40]}' {cause}")
    return max(time, 0.0)


def said(
    text: str | None, start: float, end: float | None, speaker: str | None = None, tier: str | None = None
) -> Iterator[Segment]:
    """Yield one tidied segment, or nothing if the text is empty."""
    if text := tidy(text or ""):
        end = start + len(text) / _PACE if end is None else max(end, start)
        yield Segment(
            text, round(start, 3), round(end, 3), speaker=cleaned(tidy(speaker or "")), tier=tidy(tier or "") or None
        )


def in_order(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: segment.start or 0))
