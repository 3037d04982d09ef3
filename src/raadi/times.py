"""Format and parse times such as 1:02:05."""

import re
from collections.abc import Sequence

from raadi.errors import UsageError

DAMAGED = "no sound could be decoded at"


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def timecode(seconds: float | None) -> str:
    """Always with hours, so that a spreadsheet does not take minutes for them."""
    whole = int(seconds or 0)
    return "" if seconds is None else f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"


def listed(what: str, spans: Sequence[Sequence[float]]) -> str | None:
    """A message that names the first ten spans, or None if there are none."""
    times = ", ".join(f"{clock(start)}–{clock(end)}" for start, end in spans[:10])
    return f"{what} {times}{' and later' if len(spans) > 10 else ''}" if spans else None


def seconds(time: str) -> float:
    """Parse 90, 1:30 or 0:01:30.5."""
    if not re.fullmatch(r"(\d{1,6}:){0,2}\d{1,9}([.,]\d+)?", time := time.strip()):
        raise UsageError(f"'{time}' is not a time such as 90, 12:30 or 1:02:05")
    return sum(float(part.replace(",", ".")) * 60**place for place, part in enumerate(reversed(time.split(":"))))
