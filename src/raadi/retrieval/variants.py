"""What may stand for a term, however alike it sounds: no other number and, in typed text, only another spelling."""

from collections.abc import Sequence

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from raadi.concepts.wordnet import wordnet
from raadi.language import GENERAL, Profile
from raadi.language.equivalents import ROMAN

_SHORTEST, _MOST_DIFFERENT = 4, 0.34  # letters of a word that has variants, and the share of them that may differ


def has_number(terms: Sequence[str]) -> bool:
    return bool(_numbers(terms))


def has_other_number(terms: Sequence[str], written: Sequence[str]) -> bool:
    """1985 sounds like 1995, and World War II like World War I."""
    has_lost_it = not _numbers(written) and len(written) < len(terms)
    return (has_lost_it or _numbers(written) not in (_numbers(terms), [])) and "".join(terms) != "".join(written)


def is_variant(language: Profile, terms: Sequence[str], written: Sequence[str]) -> bool:
    """Whether a person may have meant the same words."""
    if _numbers(terms) != _numbers(written):
        return False
    if len(terms) == len(written):
        return all(_is_respelled(language, *pair) for pair in zip(terms, written, strict=True))
    # Meadow Croft is Meadowcroft, but "I ran" is not Iran.
    is_joined = "".join(terms) == "".join(written) or not any(is_word(language, word) for word in (*terms, *written))
    return is_joined and language.stop_words.isdisjoint({*terms} ^ {*written})


def is_word(language: Profile, term: str) -> bool:
    """One that a dictionary has."""
    return term in language.stop_words or (language.code in ("en", GENERAL) and bool(wordnet().senses(term)))


def _is_respelled(language: Profile, term: str, written: str) -> bool:
    if language.stem(term) == language.stem(written) or _numbers(["", term]):
        return True
    if written in language.stop_words or min(len(term), len(written)) < _SHORTEST:
        return False
    if is_word(language, term) and is_word(language, written):  # colour and color, but not Iran and iron
        return not {s.concept for s in wordnet().senses(term)}.isdisjoint(s.concept for s in wordnet().senses(written))
    return Levenshtein.normalized_distance(anyascii(term), anyascii(written)) <= _MOST_DIFFERENT


def _numbers(terms: Sequence[str]) -> list[str]:
    """A Roman numeral counts only after a word."""
    numbers = []
    for place, term in enumerate(terms):
        if term[:1].isdigit():
            numbers.append(term)
        elif place and term.upper() in ROMAN:
            numbers.append(ROMAN[term.upper()])
    return numbers
