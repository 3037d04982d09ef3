"""NIST's CTM, with one word on each line."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from raadi.errors import UnreadableError
from raadi.labels import cleaned
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import in_order, time_of
from raadi.records import Segment, Transcript, Word
from raadi.sentences import group

_NO_WORDS = {"<eps>", "<sil>", "<s>", "</s>", "<alt_begin>", "<alt>", "<alt_end>"}
_NOBODY = {"na", "null", "unknown"}


def read(path: Path) -> list[Transcript]:
    recordings: dict[str, dict[str, dict[str | None, list[Word]]]] = {}  # by name, channel and speaker
    for number, line in enumerate(decode(path).split("\n"), 1):
        fields = tidy(line).split()
        if not fields or fields[0].startswith(";;") or "".join(fields[4:5]).lower() in _NO_WORDS:
            continue
        if len(fields) < 5:
            raise UnreadableError(f"line {number} needs a recording, a channel, a start, a duration and a word")
        start, duration = (time_of(field, f"line {number}") for field in fields[2:4])
        word = Word(" " + fields[4].replace("%20", " "), start, round(start + duration, 3), _confidence(fields[5:]))
        channel = recordings.setdefault(unquote(fields[0]), {}).setdefault(unquote(fields[1]), {})
        channel.setdefault(_speaker(fields[7:]), []).append(word)
    return [
        Transcript(
            in_order(
                replace(Segment.of(sentence), speaker=speaker, tier=channel if len(channels) > 1 else None)
                for channel, speakers in channels.items()
                for speaker, words in speakers.items()
                for sentence in group(sorted(words, key=lambda word: word.start))
            ),
            name if len(recordings) > 1 else None,
            media=(name,),
        )
        for name, channels in recordings.items()
    ]


def _speaker(fields: list[str]) -> str | None:
    """NIST's rich transcription has it in the eighth field."""
    return cleaned(unquote(fields[0])) if fields and fields[0].lower().strip("<>") not in _NOBODY else None


def _confidence(fields: list[str]) -> float:
    """Some tools write NA here, or a score on another scale."""
    try:
        return float(fields[0]) if 0 <= float(fields[0]) <= 1 else 1.0
    except IndexError, ValueError:
        return 1.0
