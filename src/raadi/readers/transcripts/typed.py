"""Transcripts that people type and programs print, in any document: turns, with timecodes or with none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from raadi.labels import cleaned
from raadi.readers import RECORDINGS
from raadi.readers.text import Body, decode, tidy
from raadi.readers.transcripts import said, turns, without_markup
from raadi.readers.transcripts.timecodes import Stamp
from raadi.records import NOTES, Segment, Transcript

# Seconds for each letter. A span that would be slower than the first has a silence in it, and gets the second.
_SLOWEST, _UNHURRIED = 0.25, 0.125
_RULE = re.compile(r"[-_=*—]{3,}")
_HEADER_LINES = 12  # that may name the recording

# A time, or a speaker and some text
Piece = float | tuple[str | None, str]


class _Closing(float):
    """A time that is written after its text, so that any silence comes before."""


def read(path: Path) -> list[Transcript]:
    return [of_body(Body([decode(path)]))]


def of_body(body: Body) -> Transcript:
    """What is no speech goes to the tier of notes, with no time and no speaker."""
    rows, others = turns.infer([line for line in map(_plain, body.lines) if line and not _RULE.fullmatch(line)])
    notes = [Segment(text, tier=NOTES) for text in (*others, *map(_plain, body.notes)) if text]
    return Transcript((*timed(list(_pieces(rows))), *notes))


def media_in(body: Body) -> list[str]:
    """Its links, and the lines of its header that may be the name of its recording, if it has timecodes."""
    header = [line for line in map(tidy, body.lines[: 10 * _HEADER_LINES]) if line][:_HEADER_LINES]
    names = [
        line for line in header if f".{line.rpartition('.')[2].lower()}" in RECORDINGS or line.endswith("Recording")
    ]
    if not (links := [*body.media, *names]):
        return []
    return links if any(segment.start is not None for segment in of_body(body).segments) else []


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
        spoken = [(speaker, " ".join(text for _, text in turn)) for speaker, turn in groupby(pending, lambda p: p[0])]
        letters = max(sum(len(text) for _, text in spoken), 1)
        pace = None if piece is None else (piece - start) / letters
        if piece and pace and pace > _SLOWEST:
            pace, start = _UNHURRIED, piece - _UNHURRIED * letters if isinstance(piece, _Closing) else start
        for speaker, text in spoken:
            end = None if pace is None else min(start + pace * len(text), piece or 0)
            for segment in said(text, start, end, speaker):
                segments.append(segment)
                start = segment.end or start
        start, pending = float(piece or 0), []
    return tuple(segments)


def _plain(line: str) -> str:
    return tidy(without_markup(line).replace("**", ""))


def _pieces(rows: Iterable[turns.Row]) -> Iterator[Piece]:
    speaker, start, until = None, None, None
    for row in rows:
        speaker = row.speaker or speaker
        for part in row.parts:
            if not isinstance(part, Stamp):
                yield from [(speaker, part)] * bool(part)
            elif part.start is not None and part.start != start:
                if until is not None and until < part.start:
                    yield until
                yield _Closing(part.start) if row.shape == "xT" else part.start
                start, until = part.start, part.until
    if until is not None:
        yield until
