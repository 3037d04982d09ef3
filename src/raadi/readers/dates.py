"""Dates as people write them, to ISO 8601: 1974, 1974-06 or 1974-06-21."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

_NUMERIC = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)(?:[ T].*)?")
_YEARS = re.compile(r"(\d{4}) ?[-–/] ?(\d{4}|1[3-9]|[2-9]\d)")
_RANGE = re.compile(
    r"\.{2,3}|…|[–—]| (?:-|to|until|through|and) |(?<=\ds)-|(?<=\d{4}-\d\d)/|(?<=-\d\d-\d\d)/", re.IGNORECASE
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.: ]?(\d\d?)(?:[-/.: ]?(\d\d?))?)?(?:[ T]\d\d?:.*)?")


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a column of dates has the day first, judged by its unambiguous ones. None if they do not settle it."""
    matches = [match for text in texts if (match := _NUMERIC.fullmatch(text))]
    day, month = (any(int(match[group]) > 12 for match in matches) for group in (1, 2))
    return day if day != month else None


def iso(text: str, day_first: bool | None = None) -> str:
    """Free text such as "spring 1974" is returned unchanged. An ambiguous date raises ValueError."""
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        raise ValueError(f"the date '{text}' looks like a spreadsheet's count of days; format the column as dates")
    if _YEARS.fullmatch(text) or re.fullmatch(r"\d{6}|\d{3}0['’]?s", text):
        return text  # a span of years
    if match := _YEAR_FIRST.fullmatch(text):
        return _checked(text, *(int(part) for part in match.groups() if part and int(part)))
    if match := _NUMERIC.fullmatch(text):
        first, second, year = map(int, match.groups())
        if len(match[3]) == 2:
            raise ValueError(f"the date '{text}' could be of the 1900s or the 2000s; write it as YYYY-MM-DD")
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError(f"the date '{text}' could have its day or its month first; write it as YYYY-MM-DD")
        if first > 12 or (day_first and second <= 12):
            return _checked(text, year, second, first)
        return _checked(text, year, first, second)
    try:
        # Parse with two different defaults: only the fields that agree were in the text.
        parsed, reparsed = (
            parser.parse(text[:100], default=default, ignoretz=True).timetuple()[:3]
            for default in (datetime(4, 1, 1), datetime(8, 3, 3))
        )
    except ValueError, OverflowError:
        return text
    if parsed[0] != reparsed[0]:
        return text
    if str(parsed[0]) not in text:
        raise ValueError(f"the date '{text}' could be of the 1900s or the 2000s; write it as YYYY-MM-DD")
    if parsed[1] != reparsed[1]:
        return _checked(text, parsed[0])
    return _checked(text, *(parsed if parsed[2] == reparsed[2] else parsed[:2]))


def interval(text: str) -> tuple[str, str]:
    """The first and last day of a date, a decade or a range of those, as ISO text. A range may be open at one end."""
    text = text.strip()
    if years := _YEARS.fullmatch(text):
        sides = [years[1], years[1][: 4 - len(years[2])] + years[2]]
    else:
        sides = _RANGE.split(re.sub(r"(?i)^(from|between) ", "", text), maxsplit=1)
    first, last = _period(sides[0].strip() or "0001")[0], _period(sides[-1].strip() or "9999")[1]
    if first > last or not "".join(sides):
        raise ValueError(f"the dates '{text}' do not end after they begin")
    return first, last


def intervals_in(text: str) -> list[tuple[str, str]]:
    """Of a field of metadata, which may list several, or say "spring 1974"."""
    with suppress(ValueError):
        return [interval(text)]
    found = []
    for mention in re.findall(r"\b\d{4}(?: ?[-–/] ?\d{4}|(?:-\d\d\b){1,2}|'?s)?", text):
        with suppress(ValueError):
            found.append(interval(mention))
    return found


def _period(text: str) -> tuple[str, str]:
    if decade := re.fullmatch(r"(?i)(?:the )?(\d{3})0['’]?s", text):
        return f"{decade[1]}0-01-01", f"{decade[1]}9-12-31"
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}", day := iso(text)):
        raise ValueError(f"'{text}' is not a date; write it like 1974, 1974-06-21, 1970s or 1974..1979")
    return day + "-01-01"[len(day) - 4 :], day + "-12-31"[len(day) - 4 :]


def _checked(text: str, *parts: int) -> str:
    try:
        return date(*(*parts, 1, 1)[:3]).isoformat()[: 1 + 3 * len(parts)]
    except TypeError, ValueError:
        raise ValueError(f"there is no such date as '{text}'") from None
