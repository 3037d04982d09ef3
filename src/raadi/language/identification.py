"""Text language identification by stop words. It covers every language that has a profile file."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from raadi.language.profile import GENERAL, described, settings

_SAMPLE = 2000  # characters of each text that are looked at
# Below this share of a text, stop words may be another language's homographs. English's have few of those.
_MIN_SHARE, _MIN_ENGLISH_SHARE = 0.11, 0.04
_MIN_VARIETY = 1.5  # votes from distinct words
_CLEAR_LEAD = 4  # votes by which one text must beat its file's language


def identify(texts: Iterable[str]) -> list[str]:
    """A language for each text of one file: the file's main language, unless the text is clearly in another."""
    ballots, file_votes, distinct_words = [], Counter[str](), set[str]()
    for text in texts:
        written = text[:_SAMPLE].lower().split()
        ballots.append((_votes(written), len(written)))
        file_votes.update(ballots[-1][0])
        if len(distinct_words) < _SAMPLE:
            distinct_words.update(written[:200])
    variety = _votes(list(distinct_words))
    varied = {code: votes for code, votes in file_votes.items() if code == "en" or variety.get(code, 0) >= _MIN_VARIETY}
    file_language = _winner(varied, sum(words for _, words in ballots))
    codes = []
    for votes, words in ballots:
        best = _winner(votes, words)
        is_clear = votes.get(best, 0) >= 2 * votes.get(file_language, 0) + _CLEAR_LEAD
        codes.append(best if is_clear else file_language)
    return codes


def _winner(votes: Mapping[str, float], words: int) -> str:
    enough = [
        code for code, count in votes.items() if count >= words * (_MIN_ENGLISH_SHARE if code == "en" else _MIN_SHARE)
    ]
    return max(enough, key=votes.__getitem__, default=GENERAL)


def _votes(words: list[str]) -> dict[str, float]:
    languages = _stop_word_languages()
    votes: dict[str, float] = {}
    for word, count in Counter(words).items():
        codes = languages.get(unicodedata.normalize("NFC", word), ())
        for code in codes:
            # One word repeated proves little: "de" fills lists of names in any language.
            votes[code] = votes.get(code, 0) + min(count, 3) / len(codes)
    return votes


@cache
def _stop_word_languages() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for code in described():
        for word in sorted(set(settings(code)["stop_words"].split())):
            if len(word) > 1 or not word.isascii():  # lone letters are mostly initials
                languages.setdefault(word, []).append(code)
    return languages
