"""Tokenisation in any script, and folding of the differences in writing that a search should ignore."""

import unicodedata
from collections.abc import Callable, Sequence

import regex
from anyascii import anyascii

_APOSTROPHES = "'’‘`´ʼʻʾʿ′ꞌ"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}--[{_UNSPACED}{_APOSTROPHES}]]"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff"  # soft hyphens and joiners, which may stand inside a word
WORD = regex.compile(
    rf"[\p{{Lu}}\p{{Ll}}](?:\.(?:[\p{{Lu}}\p{{Ll}}](?:\.[\p{{Lu}}\p{{Ll}}])*(?!\w)\.?"  # U.N.
    rf"|(?<=\p{{Lu}}\.)(?: \p{{Lu}}\.)+)(?:[{_APOSTROPHES}]s\b)?)"
    rf"|{_LETTER}+(?:[\p{{M}}{_INVISIBLE}]+{_LETTER}*|[{_APOSTROPHES}]{_LETTER}+)*"
    rf"|\d+(?:[.,]\d+)*(?:[{_APOSTROPHES}]?(?i:s|st|nd|rd|th)\b)?"
    rf"|[\p{{L}}&&[{_UNSPACED}]]\p{{M}}*"  # these scripts have no spaces, so each character is a token
    r"|%",
    regex.V1,
)
# Accents, tone marks, and the vowel points of Arabic and Hebrew. Indic vowel signs are letters, and stay.
_MARKS = regex.compile(f"[\u0300-\u036f\u1dc0-\u1dff\u0591-\u05c7\u0640\u064b-\u065f\u0670{_INVISIBLE}]")
_INVISIBLES = regex.compile(f"[{_INVISIBLE}]")
_PLAIN = regex.compile(r"[[\p{Latin}\d]--\p{ASCII}]", regex.V1)
_STRAIGHT = str.maketrans(dict.fromkeys(_APOSTROPHES, "'"))


def fold(word: str) -> str:
    """Remove case and accents, unify apostrophes, and turn letters such as ø and ɗ into ASCII."""
    word = word.translate(_STRAIGHT)
    if word.isascii():
        return word.lower()
    bare = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", word).casefold()))
    return _PLAIN.sub(lambda letter: anyascii(letter[0]).lower(), bare)


def marks_of(word: str) -> list[str]:
    """For each letter, the marks that `fold` takes off it."""
    letters = regex.findall(r"\X", unicodedata.normalize("NFD", _INVISIBLES.sub("", word)))
    return ["".join(_MARKS.findall(letter)) for letter in letters]


def lower(word: str) -> str:
    """Lower case and NFC, with unified apostrophes. Unlike `fold`, it keeps accents and tone marks."""
    return unicodedata.normalize("NFC", word.lower().translate(_STRAIGHT | dict.fromkeys(map(ord, _INVISIBLE))))


def rewriter(rules: Sequence[Sequence[str]]) -> Callable[[str], str]:
    """Apply (pattern, replacement) rules, each to the result of the one before."""
    compiled = [(regex.compile(pattern).sub, replacement) for pattern, replacement in rules]

    def rewrite(word: str) -> str:
        for substitute, replacement in compiled:
            word = substitute(replacement, word)
        return word

    return rewrite
