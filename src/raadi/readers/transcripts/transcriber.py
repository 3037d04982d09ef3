"""Transcriber's TRS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from raadi.errors import UnreadableError
from raadi.readers import xml
from raadi.readers.transcripts import in_order, said, time_of
from raadi.records import Segment, Transcript


def read(path: Path) -> list[Transcript]:
    root = xml.parse(path)
    if root.tag != "Trans":
        raise UnreadableError("it is not a Transcriber file")
    names = {speaker.get("id"): speaker.get("name") for speaker in root.iter("Speaker")}
    segments = in_order(segment for turn in root.iter("Turn") for segment in _turn(turn, names))
    return [Transcript(segments, media=(root.get("audio_filename", ""),))]


def _turn(turn: Any, names: dict[str, str]) -> Iterator[Segment]:
    where = f"line {turn.sourceline}"
    speakers = [names.get(name) or name for name in turn.get("speaker", "").split()]
    start, who = time_of(turn.get("startTime"), where), next(iter(speakers), None)
    texts = {who: [turn.text or ""]}  # since the last Sync; two speakers may talk at once
    for mark in [*turn, None]:
        if mark is None or mark.tag == "Sync":
            end = (
                time_of(turn.get("endTime"), where)
                if mark is None
                else time_of(mark.get("time"), f"line {mark.sourceline}")
            )
            for speaker, parts in texts.items():
                yield from said(" ".join(parts), start, end, speaker)
            start, texts = end, {}
        elif mark.tag == "Who":
            who = {str(number): name for number, name in enumerate(speakers, 1)}.get(mark.get("nb"))
        if mark is not None:
            texts.setdefault(who, []).append(mark.tail or "")
