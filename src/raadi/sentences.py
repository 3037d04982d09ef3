"""Group timed words into sentences that are short enough to serve as subtitles."""

import re
from collections.abc import Iterable

from raadi.records import Word

_END_MARKS = tuple(".?!。？！؟।።")
_MAX_SECONDS, _PAUSE = 8.0, 1.5  # seconds
_ABBREVIATION = re.compile(r"(?:Mrs?|Ms|Dr|Prof|St|Rev|Gen|Col|Capt|Lt|Sgt|Hon|Mme|Mlle|Sra?|Sh|vs|[A-HJ-Z])\.")


def is_abbreviation(word: str) -> bool:
    """A title or an initial, whose full stop ends no sentence."""
    return bool(_ABBREVIATION.fullmatch(word.strip(' ("“')))


def group(words: Iterable[Word]) -> list[list[Word]]:
    groups: list[list[Word]] = []
    for word in words:
        if not groups or _ends_before(groups[-1], word):
            groups.append([])
        groups[-1].append(word)
    return groups


def _ends_before(sentence: list[Word], word: Word) -> bool:
    last, gap = sentence[-1], word.start - sentence[-1].end
    if is_abbreviation(last.text) and gap <= _PAUSE and word.end - sentence[0].start < 2 * _MAX_SECONDS:
        return False
    limit = _MAX_SECONDS / 2 if last.text.endswith(",") or gap > _PAUSE / 5 else _MAX_SECONDS
    ended = last.text.rstrip("\"”'’").endswith(_END_MARKS) and len(sentence) > 1
    return ended or gap > _PAUSE or word.end - sentence[0].start > limit
