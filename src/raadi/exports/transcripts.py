"""Write transcripts in the formats that other programs read."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from raadi.errors import UsageError
from raadi.exports import subtitles
from raadi.labels import is_automatic
from raadi.records import Segment, Transcript


def field(text: str) -> str:
    """Percent-encode whitespace, for formats whose columns are separated by spaces."""
    return re.sub(r"\s", lambda space: quote(space[0]), text)


def _text(transcript: Transcript, recording: Path) -> str:
    label = _labeller(transcript)
    return "".join(f"{label(segment, True)}{segment.text}\n" for segment in transcript.segments)


def _readable(transcript: Transcript, recording: Path) -> str:
    from raadi.exports import readable

    return readable.text(transcript, recording)


def _labeller(transcript: Transcript) -> Callable[[Segment, bool], str]:
    """Where a format has no tiers and the transcript has several, each segment names its own."""
    has_tiers = len({segment.tier for segment in transcript.segments}) > 1

    def label(segment: Segment, with_speaker: bool) -> str:
        is_named = (segment.speaker or "").casefold() == segment.tier  # as a channel is, by its speaker
        tier = f"[{segment.tier}] " if has_tiers and segment.tier and not is_named else ""
        return tier + (f"{segment.speaker}: " if with_speaker and segment.speaker else "")

    return label


def _json(transcript: Transcript, recording: Path) -> str:
    segments = [
        {
            "id": number,
            "start": segment.start,
            "end": segment.end,
            "text": segment.text,
            "language": segment.language,
            **{name: value for name in ("speaker", "tier") if (value := getattr(segment, name))},
            "words": [
                {"word": word.text, "start": word.start, "end": word.end, "probability": word.probability}
                for word in segment.words
            ],
        }
        for number, segment in enumerate(transcript.segments)
    ]
    whole = {"language": transcript.language, "text": transcript.text, "segments": segments, "gaps": transcript.gaps}
    whole["turns"] = [{"start": start, "end": end, "speaker": speaker} for start, end, speaker, _ in transcript.turns]
    return json.dumps(whole, ensure_ascii=False) + "\n"


def _subtitles(transcript: Transcript, kind: str) -> str:
    return subtitles.write(transcript.segments, kind, _labeller(transcript))


def _ctm(transcript: Transcript, recording: Path) -> str:
    """Each tier is a channel. A speaker goes in the eighth field, as in NIST's rich transcription."""
    name, channels = field(recording.stem), dict[str | None, int]()
    return "".join(
        f"{name} {channels.setdefault(segment.tier, len(channels) + 1)} {word.start:.2f} {word.end - word.start:.2f} "
        f"{field(text)} {word.probability:.3f}{f' lex {field(segment.speaker)}' if segment.speaker else ''}\n"
        for segment in transcript.segments
        for word in segment.timed_words
        if (text := word.text.strip())
    )


def _rttm(transcript: Transcript, recording: Path) -> str:
    name = field(recording.stem)
    return "".join(
        f"SPEAKER {name} {field((tier or '1').removeprefix('channel '))} {start:.3f} {end - start:.3f} "
        f"<NA> <NA> {'_'.join(speaker.split())} <NA> <NA>\n"
        for start, end, speaker, tier in transcript.turns
    )


def _annotations(transcript: Transcript, recording: Path, kind: str) -> str:
    from raadi.exports import annotations

    return {"eaf": annotations.elan, "textgrid": annotations.textgrid}[kind](transcript, recording)


_WRITERS: dict[str, Callable[[Transcript, Path], str]] = {
    "txt": _text,
    "readable": _readable,
    "json": _json,
    "srt": lambda transcript, _: _subtitles(transcript, "srt"),
    "vtt": lambda transcript, _: _subtitles(transcript, "vtt"),
    "ctm": _ctm,
    "rttm": _rttm,
    "eaf": lambda transcript, recording: _annotations(transcript, recording, "eaf"),
    "textgrid": lambda transcript, recording: _annotations(transcript, recording, "textgrid"),
}
FORMATS = (*_WRITERS, "docx")
_WITH_UNTIMED = "txt", "readable", "docx"
MAIN = "main"
JOINABLE = ("txt", "json", "ctm", "rttm")  # formats in which several recordings can be concatenated


def format_named(name: str) -> str:
    kind = {"elan": "eaf", "text": "txt"}.get(name.lower(), name.lower())
    if kind not in FORMATS:
        raise UsageError(f"there is no format '{name}'; choose from {', '.join(FORMATS)}")
    return kind


def of_tier(transcript: Transcript, tier: str) -> Transcript:
    """The tier with no name is called "main"."""
    return replace(transcript, segments=tuple(s for s in transcript.segments if (s.tier or MAIN) == tier))


def suffix_of(kind: str) -> str:
    return {"readable": ".txt", "textgrid": ".TextGrid"}.get(kind, f".{kind}")


def encoded(transcript: Transcript, kind: str, recording: Path) -> bytes:
    """As a file, in any of the formats."""
    if format_named(kind) == "docx":
        from raadi.exports import readable

        return readable.docx(_prepared(transcript, "docx"), recording)
    return write(transcript, kind, recording).encode(errors="replace")


def write(transcript: Transcript, kind: str, recording: Path = Path("recording")) -> str:
    """In one of the formats that are text."""
    return _WRITERS[kind := format_named(kind)](_prepared(transcript, kind), recording)


def _prepared(transcript: Transcript, kind: str) -> Transcript:
    kept = (s for s in transcript.segments if s.text and (s.start is not None or kind in _WITH_UNTIMED))
    speakers = {segment.speaker for segment in transcript.segments} - {None}
    if kind != "json" and len(speakers) == 1 and is_automatic(speakers.pop() or ""):
        kept = (replace(segment, speaker=None) for segment in kept)  # the label of a lone voice says nothing
    return replace(transcript, segments=tuple(kept))
