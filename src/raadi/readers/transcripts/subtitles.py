"""SubRip, WebVTT and SubStation subtitles."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from raadi.errors import UnreadableError
from raadi.labels import cleaned
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import said, time_of, without_markup
from raadi.readers.transcripts.speakers import labelled
from raadi.readers.transcripts.timecodes import seconds_in
from raadi.records import Segment, Transcript

# pysubs2 is not used for SubRip and WebVTT: it refuses Teams' times, and takes braces and backslashes for commands.
_TIME = r"-?\d{1,12}[:.;][\w:.,;]{1,16}"
_TIMING = re.compile(rf"(?m)^[ \t]*({_TIME})[ \t]*[-–—]+ ?>[ \t]*({_TIME})?.*\n?")
_VOICE = re.compile(r"<v(?:\.[\w.-]{0,99})?[^\S\n]([^<>\n]{0,200})>")
_INNER_TIME = re.compile(r"<[\d:.]+>")
_LONGEST_CUE = 600  # seconds from which a cue that overlaps the next is taken to have a mistyped time


class _Cue(NamedTuple):
    start: float | None
    end: float | None
    text: str
    speaker: str = ""


def read(path: Path) -> list[Transcript]:
    return [Transcript(parse(decode(path), path.suffix.lower()[1:]))]


def parse(text: str, kind: str) -> tuple[Segment, ...]:
    is_vtt = kind == "vtt" or text.lstrip().startswith("WEBVTT")
    cues = list(_cues(text, is_vtt) if kind in ("srt", "vtt") else _events(text, kind))
    if not cues:
        raise UnreadableError("it holds no timed cues, such as 00:00:01,000 --> 00:00:04,000")
    segments, shown, shown_until = list[Segment](), list[str](), 0.0
    for start, end, cue in sorted(_mended(cues), key=lambda timed: timed[0]):
        lines = [line for line in map(tidy, cue.text.split("\n")) if line]
        repeated = _rolled(shown, lines) if start <= shown_until + 0.05 else 0
        segments += said(" ".join(lines[repeated:]), start, end, cue.speaker)
        shown, shown_until = lines or shown, end or start
    return _with_speakers(segments)


def _cues(text: str, is_vtt: bool) -> Iterator[_Cue]:
    _, *parts = _TIMING.split(text)
    for at in range(0, len(parts), 3):
        start, end, body = parts[at : at + 3]
        if is_vtt:
            body = re.split(r"(?:^|\n)\n", body)[0]  # notes and the next cue's name follow
        elif at + 3 < len(parts):
            body = re.sub(r"(?:^|\n)[ \t]*\d+[ \t]*\n\Z", "", body)  # the next cue's number
        voices = sorted({tidy(html.unescape(name)) for name in _VOICE.findall(body)})
        plain = html.unescape(without_markup(_VOICE.sub(" ", _INNER_TIME.sub("", body))))
        yield _Cue(_seconds(start), _seconds(end) if end else None, plain, " & ".join(voices))


def _seconds(time: str) -> float | None:
    usual = re.sub(r"^(\d+)[:.](\d\d)[:.](\d\d)[:.,](\d+)$", r"\1:\2:\3.\4", time)
    return 0.0 if time.startswith("-") else seconds_in(usual)


def _events(text: str, kind: str) -> Iterator[_Cue]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind).events
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise UnreadableError(f"its subtitles cannot be read: {error}") from error
    return (
        _Cue(event.start / 1000, event.end / 1000, event.plaintext, event.name) for event in events if event.is_text
    )


def _mended(cues: list[_Cue]) -> Iterator[tuple[float, float | None, _Cue]]:
    """Of a start and an end that cannot both be right, the one that does not fit the neighbours is given up."""
    latest = 0.0
    for number, (cue, following) in enumerate(zip(cues, [*cues[1:], None], strict=True), 1):
        start, end = cue.start, cue.end
        limit = following.start if following and following.start is not None else None
        if start is not None and end is not None and not 0 <= end - start <= _LONGEST_CUE:
            if end >= latest and start < latest - 1 if end > start else end >= latest and end <= (limit or end) + 1:
                start = None
            elif end < start or end > (limit or end):
                end = None
        if start is None:
            start = max(latest, (end or latest) - len(cue.text) / 12)
        for time in (start, end or 0):
            time_of(time, f"cue {number}")
        latest = end or start
        yield start, end, cue


def _with_speakers(segments: list[Segment]) -> tuple[Segment, ...]:
    """Names before a colon are speakers if most cues have one. In one cue alone it may be anything."""
    labels = labelled([segment.text for segment in segments])
    count = sum(bool(label and text and cleaned(label)) for label, text in labels)
    if any(segment.speaker for segment in segments) or count <= max(len(segments) / 2, 1):
        return tuple(segments)
    return tuple(
        replace(segment, text=text, speaker=cleaned(label)) if label and text else segment
        for segment, (label, text) in zip(segments, labels, strict=True)
    )


def _rolled(shown: list[str], lines: list[str]) -> int:
    """How many lines a rolling caption carries over from the one before."""
    if len(shown) == len(lines) == 1:
        return 0  # a real repetition
    return next((count for count in range(len(lines), 0, -1) if shown[-count:] == lines[:count]), 0)
