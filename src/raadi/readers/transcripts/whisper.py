"""JSON from Whisper, whisper-timestamped, WhisperX, faster-whisper and raadi."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from raadi.errors import UnreadableError
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import in_order, said, time_of
from raadi.records import Segment, Transcript, Word


def read(path: Path) -> list[Transcript]:
    try:
        document = json.loads(decode(path), strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"it is not JSON: {error}") from error
    try:
        segments = [
            segment
            for number, entry in enumerate(document["segments"], 1)
            for segment in _segment(entry, f"segment {number}", document.get("language"))
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UnreadableError('it needs "segments", each with "start", "end" and "text", as Whisper writes') from error
    return [Transcript(in_order(segments))]


def _segment(given: dict[str, Any], where: str, language: object) -> Iterator[Segment]:
    start, end = (time_of(given[name], where) for name in ("start", "end"))
    speaker, tier = (None if given.get(name) is None else str(given[name]) for name in ("speaker", "tier"))
    code = str(given.get("language") or language or "").lower()
    for segment in said(given["text"], start, end, speaker, tier):
        words = tuple(_words(given.get("words") or [], segment, where))
        text = "".join(word.text for word in words).strip()
        # If the text was edited and the words were not, keep the text and drop the words.
        agree = text.replace(" ", "") == segment.text.replace(" ", "")
        known = code if code.isascii() and code.isalpha() and len(code) in (2, 3) else None
        if agree:
            yield replace(segment, language=known, text=text, words=words)
        else:
            yield replace(segment, language=known, words=())


def _words(given: list[dict[str, Any]], segment: Segment, where: str) -> Iterator[Word]:
    time, at = segment.start or 0.0, 0
    for word in given:
        if text := tidy(word.get("word", word.get("text", ""))):
            spaced = at == 0 or segment.text[at : at + 1] == " "
            if spaced and at > 0:
                at += 1  # the space before the word
            at += len(text)
            # WhisperX gives no times for numbers.
            start = time if word.get("start") is None else time_of(word["start"], where)
            time = start if word.get("end") is None else max(time_of(word["end"], where), start)
            confidence = float(
                next((word[name] for name in ("probability", "confidence", "score") if word.get(name) is not None), 1)
            )
            yield Word(f" {text}" if spaced else text, start, time, confidence if 0 <= confidence <= 1 else 1.0)
