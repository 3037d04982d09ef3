"""A language's profile turns text into terms, and each term into a stem and a phonetic key."""

import hashlib
import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import regex
import Stemmer
from anyascii import anyascii

from raadi.errors import UsageError
from raadi.language.equivalents import ROMAN
from raadi.language.numbers import Numbers
from raadi.language.roots import Splitter
from raadi.language.spelling import WORD, fold, lower, rewriter
from raadi.language.users import read_user_settings, user_folder

GENERAL = "und"  # ISO 639 for "undetermined"
AUTO = "auto"  # in place of a code, asks for detection
STOP = "~"  # marks the stem of a stop word, so that "being" and "bee" get different stems
_FOLDER = Path(__file__).parent / "profiles"
_CACHE_SIZE = 1 << 17  # words whose analysis is cached
_WRITTEN_NUMBER = re.compile(r"([\d.,]+)'?([a-z]*)")
_SIGNS, _CURRENCY = "$£€", re.compile("[$£€]")
_PRICE = re.compile(r"([$£€]) ?\d[\d.,]*(?: (?i:[mb]illi|trilli|thousand)\w*)?|(?<=\d) ?([$£€])")
_TIMES_OF_DAY = ("am",)  # 10 AM, 10 a.m. and 10 am are the same
_DOUBLED = re.compile(r"(.)\1+")


class Token(NamedTuple):
    term: str
    begin: int  # character offsets in the text
    end: int


class Profile:
    def __init__(self, code: str, settings: dict[str, Any]) -> None:
        self.code = code
        self.fingerprint = hashlib.sha256(repr(settings).encode()).hexdigest()[:12]
        self._settings = settings
        self._respell = rewriter(settings["spelling"])
        self._pronounce = rewriter(settings["sounds"])
        self._words = lru_cache(_CACHE_SIZE)(self._find_words)
        self._word_terms = lru_cache(_CACHE_SIZE)(self._find_terms)
        self.stem = lru_cache(_CACHE_SIZE)(self._find_stem)
        self.phonetic_key = lru_cache(_CACHE_SIZE)(self._find_phonetic_key)
        self.roots = lru_cache(_CACHE_SIZE)(Splitter(settings["digraphs"].split()))
        self._spoken_words = lru_cache(_CACHE_SIZE)(self._find_spoken_words)
        self.alphabet: str = settings["alphabet"]
        self.confusions: list[str] = settings["confusions"].split()
        self.dropped_letters: str = settings["unheard"]
        self.has_roots: bool = not _has_stemmer(code)  # where a good stemmer is known, roots add little
        self.request = regex.compile(settings["request"], regex.IGNORECASE | regex.VERBOSE)
        self.stop_words = frozenset(self.words(settings["stop_words"]))
        self.function_words = self.stop_words.union(self.words(settings["homographs"]))

    def words(self, text: str) -> list[str]:
        """The words of a text, folded and in their standard spelling. Numbers are left as written."""
        return [word for written in WORD.findall(text) for word in self._words(written)]

    def spoken_words(self, text: str) -> list[str]:
        """The words as a recogniser should write them: lower case, numbers spelled out, accents kept."""
        return [word for written in WORD.findall(text) for word in self._spoken_words(written)]

    def terms(self, text: str) -> list[str]:
        return [token.term for token in self.tokens(text)]

    def tokens(self, text: str) -> list[Token]:
        """The index terms of a text, with their offsets. Number words become digits.

        A term is in lower case, except for a Roman numeral, and an acronym such as WHO that spells a function word.
        """
        tokens = [Token(term, *match.span()) for match in WORD.finditer(text) for term in self._word_terms(match[0])]
        if len(tokens) > 1 and text.isupper():  # capitals then tell nothing
            tokens = [
                t if t.term in ROMAN or "." in text[t.begin : t.end] else t._replace(term=t.term.lower())
                for t in tokens
            ]
        for price in reversed(list(_PRICE.finditer(text))) if _CURRENCY.search(text) else ():
            self._add_currency(tokens, price)
        numeric = self.numbers.vocabulary
        if numeric.isdisjoint([token.term for token in tokens]):
            return tokens
        joined: list[Token] = []
        for is_number, group in groupby(tokens, lambda token: token.term in numeric):
            run = list(group)
            joined.extend(self._read_numbers(run, text) if is_number else run)
        return joined

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.code, self._settings["numbers"], self.words)

    def _add_currency(self, tokens: list[Token], price: re.Match[str]) -> None:
        """After the amount, where it is said."""
        names = self.words(self._settings["currencies"])
        at = bisect_left(tokens, price.end(), key=lambda token: token.begin)
        if at and len(names) == len(_SIGNS):
            tokens.insert(at, tokens[at - 1]._replace(term=names[_SIGNS.index(price[1] or price[2])]))

    def _read_numbers(self, run: list[Token], text: str) -> Iterator[Token]:
        # Punctuation separates two numbers: "twenty, five" is not 25.
        breaks = [i for i in range(1, len(run)) if text[run[i - 1].end : run[i].begin].strip().strip("-‐‑")]
        for low, high in zip([0, *breaks], [*breaks, len(run)], strict=True):
            for term, first, last in self.numbers.read([token.term for token in run[low:high]]):
                only = run[low + first]
                keep = last - first == 1 and only.term in self.stop_words  # French "un" is mostly "a"
                yield only if keep else Token(term, only.begin, run[low + last - 1].end)

    def _find_words(self, written: str) -> tuple[str, ...]:
        folded = fold(written if written[0].isdigit() else written.replace(".", "").replace(" ", ""))
        return (folded,) if folded[:1].isdigit() else tuple(self._respell(folded).replace("'", "").split())

    def _find_spoken_words(self, written: str) -> tuple[str, ...]:
        if written[0].isdigit():
            return tuple(
                word for part in re.findall(r"\d+", self._ungrouped(written)) for word in self.numbers.written(part)
            )
        return self._words(written) if written == "%" else tuple(lower(written).replace(".", " ").split())

    @staticmethod
    def _ungrouped(number: str) -> str:
        return re.sub(r"(?<=\d)[.,](?=\d{3}(?!\d))", "", number)

    def _find_terms(self, written: str) -> tuple[str, ...]:
        number = _WRITTEN_NUMBER.fullmatch(fold(written)) if written[0].isdigit() else None
        if not number:
            words, letters = self._words(written), written.replace(".", "").replace(" ", "").removesuffix("s")
            is_marked = len(letters.strip("'’")) > 1 and (letters.isupper() or "." in written)
            is_own = is_marked and len(words) == 1 and (words[0] in self.function_words or written in ROMAN)
            return (words[0].upper(),) if is_own and words[0] not in _TIMES_OF_DAY else words
        mark, point = self._settings["decimal"]
        whole, _, fraction = number[1].partition(mark) if number[1].count(mark) == 1 else (number[1], "", "")
        grouped = re.fullmatch(r"\d{1,3}([.,]\d{3})+", whole)
        *parts, last = [re.sub(r"\D", "", whole)] if grouped else re.split(r"\D", whole)
        terms = [term for part in parts for term in self.numbers.terms(part)]
        terms += self.numbers.terms(last, number[2])
        return (*terms, *self.words(point), *re.findall(r"\d", fraction)) if fraction else tuple(terms)

    def _find_stem(self, term: str) -> str:
        if term in self.stop_words:
            return STOP + term
        return term if term[0].isdigit() or term.isupper() else self._stemmer(term)

    @cached_property
    def _stemmer(self) -> Callable[[str], str]:
        if not self._settings["stems"] and _has_stemmer(self.code):
            return Stemmer.Stemmer(self.code, 0).stemWord
        return rewriter(self._settings["stems"])

    def _find_phonetic_key(self, term: str) -> bytes:
        """A rough pronunciation, with one ASCII letter for each phone. Other scripts are transliterated first."""
        words = self.numbers.spoken(term) if term[0].isdigit() else [term]
        phones = "".join(self._pronounce(re.sub("[^a-z0-9]", "", anyascii(word).lower())) for word in words)
        return _DOUBLED.sub(r"\1", phones).encode("ascii", "ignore")


def _has_stemmer(code: str) -> bool:
    with suppress(KeyError):
        return bool(Stemmer.Stemmer(code, 0))
    return False


def described() -> list[str]:
    """The codes of the languages that have a profile file, shipped or the user's."""
    return sorted({file.stem for folder in (_FOLDER, user_folder()) for file in folder.glob("*.toml")} - {GENERAL})


@cache
def settings(code: str) -> dict[str, Any]:
    """The general settings, overridden by raadi's file for the language and then by the user's."""
    general, *specific = (
        tomllib.loads(file.read_text("utf-8"))
        for name in (GENERAL, code)
        if (file := _FOLDER / f"{name}.toml").is_file()
    )
    return general | next(iter(specific), {}) | read_user_settings(code, general)


@cache
def profile(code: str) -> Profile:
    """Any code has a profile.

    Without a file it is the general one, with Snowball's stemmer and CLDR's number words where they exist.
    """
    return Profile(code, settings(code))


def language_code(name: str) -> str:
    """The code for what a user typed: so, SO, so-DJ, som or Somali."""
    typed = re.split("[-_]", name.strip().lower())[0]
    for code in described():
        if typed in map(str.lower, settings(code)["names"]):
            return code
    if typed != AUTO and not re.fullmatch("[a-z]{2,3}", typed):
        raise UsageError(f"'{name}' is not a language code; give one such as en, fr or so")
    return typed
