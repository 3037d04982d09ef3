"""SubRip, WebVTT and SubStation subtitles."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pysubs2

from raadi.errors import UnreadableError
from raadi.labels import cleaned
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import said
from raadi.readers.transcripts.typed import speaker_in
from raadi.records import Segment, Transcript

_VOICE = re.compile(r"<v(?:\.[\w.-]{0,99})?[ \t]([^<>\n]{0,200})>")
_CARRIED = re.compile("\ue000([^\ue000\ue001]*)\ue001")
_INNER_TIME = re.compile(r"<[\d:.]+>")


def read(path: Path) -> list[Transcript]:
    return [Transcript(parse(decode(path), path.suffix.lower()[1:]))]


def parse(text: str, kind: str) -> tuple[Segment, ...]:
    # pysubs2 drops tags, so a WebVTT speaker's name passes through it as text between private-use characters.
    text = _VOICE.sub("\ue000\\1\ue001", _INNER_TIME.sub("", text))
    if kind in ("srt", "vtt"):
        kind = "vtt" if kind == "vtt" or text.lstrip().startswith("WEBVTT") else "srt"
        text = "".join(_numbered_cues(text, kind))
    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind).events
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise UnreadableError(f"its subtitles cannot be read: {error}") from error
    if not events:
        raise UnreadableError("it holds no timed cues, such as 00:00:01,000 --> 00:00:04,000")

    segments, shown, shown_until = list[Segment](), list[str](), 0
    for event in sorted((event for event in events if event.is_text), key=lambda event: event.start):
        plain = html.unescape(event.plaintext)
        voices = {tidy(name) for name in _CARRIED.findall(plain)} or {event.name}
        lines = [line for line in map(tidy, _CARRIED.sub(" ", plain).split("\n")) if line]
        repeated = _rolled(shown, lines) if event.start <= shown_until + 50 else 0
        segments += said(" ".join(lines[repeated:]), event.start / 1000, event.end / 1000, " & ".join(sorted(voices)))
        shown, shown_until = lines or shown, event.end
    return _with_speakers(segments)


def _with_speakers(segments: list[Segment]) -> tuple[Segment, ...]:
    """Names before a colon are speakers if most cues have one. In one cue alone it may be anything."""
    labels = [speaker_in(segment.text) for segment in segments]
    labelled = sum(bool(label and text and cleaned(label)) for label, text in labels)
    if any(segment.speaker for segment in segments) or labelled <= max(len(segments) / 2, 1):
        return tuple(segments)
    return tuple(
        replace(segment, text=text, speaker=cleaned(label)) if label and text else segment
        for segment, (label, text) in zip(segments, labels, strict=True)
    )


def _numbered_cues(text: str, kind: str) -> Iterator[str]:
    """Each cue, followed by a dummy cue number.

    pysubs2 takes everything between two timings as text, except for a final number. Otherwise it would keep WebVTT's
    notes and cue names, and drop a year that ends a cue.
    """
    cues = re.split(r"(?m)^(?=[ \t]*[\d:.,]+[ \t]*-+>)", text)[1:]
    for number, cue in enumerate(cues, 1):
        timing, _, body = cue.partition("\n")
        if kind == "vtt":
            body = re.split(r"(?:^|\n)\n", body)[0]
            timing = timing.replace(",", ".")
        elif number < len(cues):
            body = re.sub(r"(?:^|\n)[ \t]*\d+[ \t]*\n\Z", "", body)  # the next cue's own number
        yield f"{timing}\n{body.strip()}\n\n0\n"


def _rolled(shown: list[str], lines: list[str]) -> int:
    """How many lines a rolling caption carries over from the one before."""
    if len(shown) == len(lines) == 1:
        return 0  # a real repetition
    return next((count for count in range(len(lines), 0, -1) if shown[-count:] == lines[:count]), 0)
