"""Find the timecodes of a typed transcript: the times that are written in one of its usual ways, and that rise."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from raadi.readers.transcripts import LATEST
from raadi.readers.transcripts.speakers import may_be_name

_DIGIT = r"[\dOolI]"  # as typists and OCR write them
_FRACTION, _HALF_OF_DAY = r"[.,]\d{1,7}|-\d(?![\d:])", r" ?[AP]M\b| ?[ap]\.?m\b\.?"
_TIME = rf"(?=\S{{0,2}}\d){_DIGIT}{{1,4}}(?:[:;]{_DIGIT}{{1,3}}){{1,3}}(?:{_FRACTION})?(?:{_HALF_OF_DAY})?"
_RANGE = rf"(?P<start>{_TIME})(?: ?(?:-+>|[-–—]|,(?=\d+:)) ?(?P<end>{_TIME}))?"
_STAMP = re.compile(
    rf"(?:(?P<bracket>[\[(<{{#]) ?|(?<![\w:;.,/-])){_RANGE}(?(bracket) ?[\])>}}#]|(?![\w;/%]|:\d))(?: [-–—|·](?= )|:)?"
)
_MAY_HAVE_TIME = re.compile(r"[:;][\dOol]")
_DOTTED = re.compile(r"\[(\d\d)\.(\d\d)\.(\d\d)\]")
# Text that is copied from a window has the words that a screen reader would say, also right before a time.
_SPOKEN = re.compile(r"(?:(\d{1,3}) hours?,? )?(\d{1,2}) minutes?(?:,? (\d{1,2}) seconds?)?(\d[\d:]{3,8})?$")
_AS_DIGITS = str.maketrans("OolI;,", "0011:.")
_RARE = 0.2  # of the commonest style's timecodes, below which another style is speech
_DAY = 86_400


class Stamp(NamedTuple):
    line: int
    begin: int  # in its line
    end: int
    style: str  # its bracket; or for a bare one "alone", "first", "last", "named" or "within"
    start: float | None  # None if it is mistyped
    until: float | None = None


def spelled_out(lines: list[str]) -> list[str]:
    """With other ways of writing a time turned into the usual one."""

    def clock(found: re.Match[str]) -> str:
        return found[4] or "{}:{:02}:{:02}".format(*(int(part or 0) for part in found.groups()[:3]))

    lines = [_DOTTED.sub(r"[\1:\2:\3]", line) if "[" in line else line for line in lines]
    spoken = [found for line in lines if " minute" in line and (found := _SPOKEN.search(line))]
    if any(found[4] for found in spoken) or sum(bool(found[3]) for found in spoken) > max(len(lines) / 5, 1):
        return [_SPOKEN.sub(clock, line) if " minute" in line else line for line in lines]
    return lines


def stamps(lines: Sequence[str]) -> list[Stamp]:
    found = [stamp for at, line in enumerate(lines) if _MAY_HAVE_TIME.search(line) for stamp in _candidates(at, line)]
    found = _without_fields(found, lines)
    styles = _usual_styles(found, lines)
    found = _past_midnight([stamp for stamp in found if stamp.style in styles])
    rising = _longest_rising(found)
    if len(rising) < 2 and not (rising and len(found) == 1 and found[0].line == 0):
        return []
    first, leads = min(rising), {(found[at].style, lines[found[at].line][: found[at].begin]) for at in rising}

    def is_mistyped(at: int, stamp: Stamp) -> bool:
        """Such a time still begins a turn. Others that are out of order are words."""
        is_like_others = (stamp.style, lines[stamp.line][: stamp.begin]) in leads
        return is_like_others or (at > first and stamp.style not in ("(", "within"))

    return [
        stamp if at in rising else stamp._replace(start=None, until=None)
        for at, stamp in enumerate(found)
        if at in rising or is_mistyped(at, stamp)
    ]


def seconds_in(time: str) -> float | None:
    """Of 1:05, 0:01:05.5 or 10:15 AM; also with frames, or with tenths after a hyphen. None if it is no time."""
    digits, half = re.fullmatch(r"(.*?) ?(?:([AaPp])\.?[Mm]\.?)?", time).groups()  # type: ignore[union-attr]
    try:
        parts = [float(part) for part in re.sub(r"-\d$", "", digits.translate(_AS_DIGITS)).split(":")[:3]]
    except ValueError:
        return None
    if half:
        parts = [parts[0] % 12 + 12 * (half in "Pp"), *parts[1:], 0][:3]
    return None if max(parts[1:], default=0) > 60 else sum(part * 60**at for at, part in enumerate(reversed(parts)))


def _candidates(number: int, line: str) -> Iterator[Stamp]:
    for found in _STAMP.finditer(line):
        before, after = line[: found.start()], line[found.end() :].strip()
        if not found["bracket"] and not found["end"] and re.search(r"[:;].$", found["start"]):
            continue  # a ratio, or chapter and verse
        is_named = bool(before) and may_be_name(before.strip(" :[]-–|"))
        if found["bracket"]:
            style = found["bracket"]
        elif not before:
            style = "first" if after else "alone"
        elif not after:
            style = "last" if is_named else "within"
        else:
            style = "named" if is_named and not after[0].islower() and after[0] not in ",.?" else "within"
        start, until = (seconds_in(time) if time else None for time in found.group("start", "end"))
        is_valid = start is not None and start <= LATEST
        until = (
            until if start is not None and until is not None and start <= until <= min(start + 3600, LATEST) else None
        )
        yield Stamp(number, *found.span(), style, start if is_valid else None, until)


def _without_fields(found: list[Stamp], lines: Sequence[str]) -> list[Stamp]:
    """Such as "Duration: 45:10". A speaker's name would come again, or be followed by speech on most other lines."""
    leads = {stamp: lines[stamp.line][: stamp.begin] for stamp in found if stamp.style == "last"}
    counts = Counter(lead for lead in leads.values() if lead.endswith(": "))
    if 3 * counts.total() >= len(lines) or max(counts.values(), default=0) > 1:
        return found
    return [stamp for stamp in found if leads.get(stamp) not in counts]


def _usual_styles(found: Sequence[Stamp], lines: Sequence[str]) -> set[str]:
    """ "At 10:30 we left" is speech, since the file has few others like it."""
    counts = Counter(stamp.style for stamp in found)
    loose = [stamp for stamp in found if stamp.style in ("within", "named")]
    if len(loose) > 1 and lines[(first := min(found)).line][first.begin :].startswith(("00:", "0:0")):
        counts["within"] = counts["named"] = counts["first"] = counts["last"] = len(found)  # no hour is written so
    else:
        del counts["within"]
        if counts["named"] < max(len(lines) / 4, 2):
            del counts["named"]
    most = max(counts.values(), default=0)
    usual = {style for style, count in counts.items() if count >= min(max(_RARE * most, 2), most) and count}
    return usual | {"[", "<", "{", "#", "alone"} if usual else usual


def _past_midnight(found: list[Stamp]) -> list[Stamp]:
    times = [stamp.start for stamp in found if stamp.start is not None]
    if not (times and _DAY / 2 < times[0] < _DAY and times[-1] < _DAY / 6 and max(times) > _DAY - 3600):
        return found
    return [
        s._replace(start=s.start + _DAY, until=None) if s.start is not None and s.start < _DAY / 2 else s for s in found
    ]


def _longest_rising(found: Sequence[Stamp]) -> set[int]:
    """The places of the longest run that never goes back, by patience sorting."""
    tails, ends, previous = list[float](), list[int](), dict[int, int | None]()
    for at, stamp in enumerate(found):
        if stamp.start is not None:
            length = bisect_right(tails, stamp.start)
            previous[at] = ends[length - 1] if length else None
            tails[length : length + 1], ends[length : length + 1] = [stamp.start], [at]
    rising, last = set[int](), ends[-1] if ends else None
    while last is not None:
        rising.add(last)
        last = previous[last]
    return rising
