"""Sentence pairs: from a user's files, and from the layers of an archive that translate one another."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

from raadi.errors import UnreadableError, UsageError
from raadi.language import AUTO, language_code, profile
from raadi.records import Segment
from raadi.translation.learning import Pair

_ASIDE = re.compile(r"\([^()]*\)")
_ENTRY_WORDS = 12  # of the shorter side, up to which a row may be a dictionary's entry
_SAME_TIME = 0.6  # share of the time of two segments together that both must cover


def languages_from(given: str | Iterable[str]) -> tuple[str, str]:
    codes = list(map(language_code, given.split(",") if isinstance(given, str) else given))
    if len(set(codes) - {AUTO}) != 2 or len(codes) != 2:
        raise UsageError("give the two languages in the order of the columns, such as en,om")
    return codes[0], codes[1]


def ordered(languages: Iterable[str]) -> list[str]:
    """As a table has them: English first."""
    return sorted(languages, key=lambda code: (code != "en", code))


def read(path: Path, languages: Sequence[str]) -> list[Pair]:
    """The first two columns of a sheet, in the order of `ordered`."""
    from raadi.readers import sheets

    rows = list(sheets.rows(path))
    if wide := next((line for line, cells in rows if any(cells[max(len(rows[0][1]), 2) :])), None):
        raise UnreadableError(
            f"{sheets.place(wide)} has more columns than the first; put a tab between the two languages"
        )
    pairs = [(cells[0], cells[1]) for _, cells in rows if len(cells) > 1 and cells[0] and cells[1]]
    if 2 * len(pairs) <= len(rows):
        raise UnreadableError("most of its rows do not have two columns, one for each language")
    if len(pairs) < len(rows):
        logging.getLogger("raadi").warning("%s: rows that lack one language: %d", path, len(rows) - len(pairs))
    if _stop_words(pairs, languages[::-1]) > 2 * _stop_words(pairs, languages) + 5:
        raise UnreadableError(f"its columns seem to be in the order {languages[1]},{languages[0]}")
    step = 1 if list(languages) == ordered(languages) else -1
    return [entry[::step] for pair in pairs for entry in _entries(pair, languages)]  # type: ignore[misc]


def _stop_words(pairs: Sequence[Pair], languages: Sequence[str]) -> int:
    texts = (" ".join(column) for column in zip(*pairs[:500], strict=True))
    profiles = zip(map(profile, languages), texts, strict=True)
    return sum(word in language.stop_words for language, text in profiles for word in language.words(text))


def _entries(pair: Pair, languages: Sequence[str]) -> Iterable[Pair]:
    """A dictionary's entry may have remarks in brackets, and several forms with bars between them."""
    if min(len(text.split()) for text in pair) > _ENTRY_WORDS:
        return [pair]
    forms = (
        {tuple(profile(code).terms(form)): form for form in (_ASIDE.sub("", text).strip() or text).split("|")[:8]}
        for text, code in zip(pair, languages, strict=True)
    )
    return product(*(own.values() for own in forms))  # type: ignore[return-value]


def in_layers(segments: Iterable[Segment]) -> Iterator[tuple[list[str], Pair]]:
    """Of one recording's segments, those of two tiers and languages that share their time, with the languages."""
    tiers: dict[tuple[str | None, str], list[Segment]] = {}
    for segment in segments:
        if segment.start is not None and segment.language:
            tiers.setdefault((segment.tier, segment.language), []).append(segment)
    for own in tiers.values():
        own.sort(key=_start)
    for ((tier, language), ones), ((other_tier, other_language), others) in combinations(tiers.items(), 2):
        if tier == other_tier or language == other_language:
            continue
        languages = ordered([language, other_language])
        for one in ones:
            near = bisect_left(others, _start(one), key=_start)
            for other in others[max(near - 1, 0) : near + 1]:
                if _are_simultaneous(one, other):
                    yield languages, (one.text, other.text) if languages[0] == language else (other.text, one.text)


def _start(segment: Segment) -> float:
    return segment.start or 0.0


def _are_simultaneous(one: Segment, other: Segment) -> bool:
    (first, second), (third, last) = sorted(map(_start, (one, other))), sorted([one.end or 0.0, other.end or 0.0])
    return third - second > _SAME_TIME * (last - first)
