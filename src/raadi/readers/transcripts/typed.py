"""Typed transcripts: lines with speakers' names, and with occasional timecodes or none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import regex

from raadi.labels import cleaned
from raadi.readers.text import tidy
from raadi.readers.transcripts import LATEST, said
from raadi.records import Segment
from raadi.times import seconds

_TIME = r"(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d{1,3})?"
_POINT = rf"({_TIME})(?::\d\d|-\d(?![\d:]))?"  # perhaps with frames or tenths
_STAMP = rf"{_POINT}(?: ?(?:-->|[-–—]) ?{_POINT})?"
_NAME = r"\p{Lu}[\p{L}\p{M}\d.'’_-]*(?: [\p{Lu}\d][\p{L}\p{M}\d.'’_-]*){0,3}"
# A timecode counts anywhere if it is in brackets. A bare one must start the line or follow only a name, so that "At
# 10:30 we left" stays speech.
_TIMECODE = regex.compile(
    rf"(?|[\[(<{{#] ?{_STAMP} ?[\])>}}#]:?"
    rf"|^{_STAMP}(?!:?\d| ?[aApP]\.?[mM]\b)(?: [-–—|]|:)?"
    rf"|(?<=^/*{_NAME}:? ){_STAMP}$)"
)
_SPEAKER = regex.compile(rf"(/*{_NAME}) ?:(?: |$)")
_NAME_ALONE = regex.compile(rf"(/*{_NAME}):? ?")

# A time, or a speaker and some text
Piece = float | tuple[str | None, str]


def read(lines: Iterable[str]) -> tuple[Segment, ...]:
    """Without timecodes the segments have no times."""
    tidied = [line for line in map(tidy, lines) if line]
    times = [_times(match) for line in tidied for match in _TIMECODE.finditer(line)]
    pieces = list(_pieces(tidied, len(times) > 1 or any(re.match(r"\W\d", line) for line in tidied[:1])))
    return timed(pieces)


def timed(pieces: Sequence[Piece]) -> tuple[Segment, ...]:
    """Segments with times. The span between two timecodes is shared among its texts by their lengths."""
    if not any(isinstance(piece, float) for piece in pieces):
        texts = (piece for piece in pieces if isinstance(piece, tuple))
        return tuple(Segment(text, speaker=cleaned(speaker or "")) for speaker, text in texts if text)
    segments, start, pending = list[Segment](), 0.0, list[tuple[str | None, str]]()
    for piece in [*pieces, None]:
        if isinstance(piece, tuple):
            pending.append(piece)
            continue
        total = sum(len(text) for _, text in pending)
        # Seconds for each letter. It is capped, because a long silence may follow a short answer.
        pace = None if piece is None else min((piece - start) / max(total, 1), 0.25)
        for speaker, turn in groupby(pending, lambda line: line[0]):
            text = " ".join(text for _, text in turn)
            end = None if pace is None else min(start + pace * len(text), piece or 0)
            for segment in said(text, start, end, speaker):
                segments.append(segment)
                start = segment.end or start
        start, pending = piece or 0.0, []
    return tuple(segments)


def speaker_in(text: str) -> tuple[str | None, str]:
    """A label, and the text after it. A heading is a label too, since it ends a turn, but it stays in the text."""
    if not (match := _SPEAKER.match(text)):
        return None, text
    rest = text[match.end() :] if cleaned(match[1]) else text
    return match[1], rest.rstrip("/ ") if match[1].startswith("/") else rest


def _times(match: "regex.Match[str]") -> list[float]:
    return [seconds(time) for time in match.groups() if time]


def _pieces(lines: list[str], has_timecodes: bool) -> Iterator[Piece]:
    speaker, latest, pending_end = None, 0.0, None
    for line in lines:
        at = 0
        for match in [*(_TIMECODE.finditer(line) if has_timecodes else ()), None]:
            start, *end = _times(match) if match else [latest]
            if not latest <= start <= LATEST:
                continue  # timecodes never go backwards, so this is part of the speech
            text = line[at : match.start() if match else None].strip()
            name = (
                _NAME_ALONE.fullmatch(text)
                if match and not at and not line[match.end() :].startswith(tuple(".,"))
                else None
            )
            # "Amina 0:12" and "Amina [0:12]: ..." name a speaker; "Yes [0:12] and" does not.
            if (
                name
                and match
                and (match[0].endswith(":") or match.end() == len(line) or text.endswith(":"))
                and text[-1] != "."
                and match[0][0] != "#"
            ):
                speaker = name[1]
            else:
                named, text = speaker_in(text)
                speaker = named or speaker
                if text:
                    yield speaker, text
            if match:
                if pending_end is not None and pending_end < start:
                    yield pending_end
                yield start
                at, latest, pending_end = match.end(), start, max(end[0], start) if end else None
    if pending_end is not None:
        yield pending_end
