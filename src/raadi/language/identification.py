"""Text language identification by stop words. It covers every language that has a profile file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from raadi.language.profile import GENERAL, described, settings

_SAMPLE = 2000  # characters of each text that are looked at
# Below this share of a text, stop words may be another language's homographs. English's have few of those.
_MIN_SHARE, _MIN_ENGLISH_SHARE = 0.11, 0.04
_MIN_VARIETY = 1.5  # votes from distinct words
_CLEAR_LEAD = 4  # votes by which one text must beat its file's language
# The share of another language's stop words that overrules a given language: with a profile, and without.
_CONTRADICTING_SHARE, _CONTRADICTING_SHARE_UNDESCRIBED = 0.2, 0.36
_ISO_639_1 = set(
    """aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo
    es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg
    ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn
    no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta
    te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu""".split()
)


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


def contradiction(texts: Sequence[str], given: str) -> str | None:
    """The language that these texts are plainly in, if that is not the given one."""
    sample = " ".join(text[:_SAMPLE] for text in texts[:: len(texts) // 200 + 1])
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", sample.lower()))
    counts, distinct = Counter[str](), Counter[str]()
    for word, count in Counter(words).items():
        for code in _stop_word_languages().get(word, ()):
            counts[code] += count
            distinct[code] += 1
    best = max(counts, key=counts.__getitem__, default=given)
    least = _CONTRADICTING_SHARE if given in described() else _CONTRADICTING_SHARE_UNDESCRIBED
    is_plain = distinct[best] > 1 and counts[best] >= max(least * len(words), 2 * counts[given])
    return best if is_plain and best != given else None


def tagged_language(stem: str) -> str | None:
    """The language in a name such as talk.en, talk.pt-BR or talk.som."""
    if not (tag := re.search(r"\.([a-z]{2,3})(-\w+)?$", stem.lower())):
        return None
    named = (code for code in described() if tag[1] in (code, *map(str.lower, settings(code)["names"])))
    return next(named, tag[1] if tag[1] in _ISO_639_1 else None)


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
