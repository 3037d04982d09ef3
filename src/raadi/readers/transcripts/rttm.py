"""NIST's RTTM: who speaks when, with no words."""

from pathlib import Path
from urllib.parse import unquote

from raadi.errors import UnreadableError
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import time_of
from raadi.records import Transcript, Turn


def read(path: Path) -> list[Transcript]:
    recordings: dict[str, list[Turn]] = {}
    for number, line in enumerate(decode(path).split("\n"), 1):
        fields = tidy(line).split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        if len(fields) < 8 or fields[7] == "<NA>":
            raise UnreadableError(f"line {number} needs eight fields, of which the last is the speaker")
        start, duration = (time_of(field, f"line {number}") for field in fields[3:5])
        # Some tools leave the spaces in a name, before the last two fields.
        name = " ".join(fields[7 : max(len(fields) - 2, 8)])
        turn = Turn(start, round(start + duration, 3), name, f"channel {fields[2]}")
        recordings.setdefault(unquote(fields[1]), []).append(turn)
    if not recordings:
        raise UnreadableError("it has no lines that begin with SPEAKER")
    return [
        Transcript((), name if len(recordings) > 1 else None, (name,), turns=_on_channels(turns))
        for name, turns in recordings.items()
    ]


def _on_channels(turns: list[Turn]) -> tuple[Turn, ...]:
    has_channels = len({turn.tier for turn in turns}) > 1
    return tuple(sorted(turn if has_channels else turn._replace(tier=None) for turn in turns))
