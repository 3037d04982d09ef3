"""Number normalisation, so that a number in digits matches the same number in words."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from raadi.language.spelling import WORD

_CARDINAL, _YEAR, _ORDINAL = "spellout-numbering", "spellout-numbering-year", "spellout-ordinal"
_WITH_AND = "spellout-numbering-verbose"
_STYLES = _YEAR, _WITH_AND, _CARDINAL
_YEARS = range(1100, 2100)
# In most languages the first have all the words of the second, and of every other number.
_SIMPLE = *range(102), *range(200, 2100, 100), 201, 1001, 1905
_JOINED = 108, 111, 183, 321, 456, 679, 842, 1012, 1234, 1567, 1808, 1998, 2005, 2049
_MAX_DIGITS = 12  # a longer run is a code, which nobody says as one number
_NUMERAL = re.compile(r"(\d+)([a-z]*)")


class Numbers:
    """Numbers below 2100 become one term, in digits. Larger ones become several: 25, 1000, 300."""

    def __init__(self, code: str, rules: Mapping[str, str], split: Callable[[str], list[str]]) -> None:
        self._split = split
        known = not rules and code in RbnfEngine.get_supported_languages()
        self._engine = RbnfEngine.for_language(code) if known else RbnfEngine(code)
        for value, rule in rules.items():
            self._engine.add_rule(value, f"{rule};", _CARDINAL)

    def terms(self, digits: str, suffix: str = "") -> list[str]:
        """The terms of a written number. The suffix is that of 21st or 1990s."""
        if suffix:
            return [digits + ("s" if suffix == "s" else "th")]
        if len(digits) > _MAX_DIGITS or int(digits) < _YEARS.stop:
            return [digits.lstrip("0") or "0"]
        return [term for term, _, _ in self.read(self._spell_out(int(digits), _CARDINAL))] or [digits]

    def spoken(self, term: str) -> Sequence[str]:
        """How a term in digits is usually said."""
        numeral = _NUMERAL.fullmatch(term)
        if not numeral or len(term) > _MAX_DIGITS:
            return [term]
        number, suffix = int(numeral[1]), numeral[2]
        style = _ORDINAL if suffix == "th" else _YEAR if number in _YEARS else _CARDINAL
        words = self._spell_out(number, style) or self._spell_out(number, _CARDINAL) or [numeral[1]]
        return [*words[:-1], words[-1].removesuffix("y") + "ies"] if suffix == "s" and number % 100 else words

    def written(self, digits: str) -> list[str]:
        """A number spelled out, with accents kept; in digits if the language has no rules for numbers."""
        with suppress(RbnfError):
            if _CARDINAL in self._engine.rulesets and len(digits) <= _MAX_DIGITS:
                return WORD.findall(self._engine.format_number(int(digits), ruleset_names=[_CARDINAL]).text.lower())
        return [digits]

    def read(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Inverse text normalisation: each term with the slice of `words` that it covers. The longest number wins."""
        term_of, prefixes = self._table
        first = 0
        while first < len(words):
            term, end, last = words[first], first + 1, first + 1
            while last <= len(words) and (run := tuple(words[first:last])) in prefixes:
                # In "two thousand five hundred", five belongs to the hundred.
                taken = len(run) > 1 and last < len(words) and (run[-1], words[last]) in self._hundreds
                if run in term_of and not taken:
                    term, end = term_of[run], last
                last += 1
            yield term, first, end
            first = end

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word of a number. Most texts have none, and the whole table takes a fifth of a second to make."""
        simple, joined = (
            {word for style in _STYLES for number in numbers for word in self._spell_out(number, style)}
            for numbers in (_SIMPLE, _JOINED)
        )
        if simple >= joined:
            return frozenset(simple.union(*self._ordinals_and_decades))
        return frozenset(word for run in self._table[0] for word in run)  # as in German, each is a word of its own

    @cached_property
    def _ordinals_and_decades(self) -> dict[tuple[str, ...], str]:
        term_of = {self._spell_out(number, _ORDINAL): f"{number}th" for number in range(1, 101)}
        if term_of.keys() != {()}:  # only English, of the languages we have rules for, writes 1990s
            for decade in (*range(20, 100, 10), *range(1110, 2100, 10)):
                term_of[tuple(self.spoken(f"{decade}s"))] = f"{decade}s"
        return term_of

    @cached_property
    def _hundreds(self) -> frozenset[tuple[str, ...]]:
        return frozenset(self._spell_out(number, _CARDINAL) for number in range(100, 1000, 100))

    @cached_property
    def _table(self) -> tuple[dict[tuple[str, ...], str], set[tuple[str, ...]]]:
        """The term for each sequence of number words, and the set of all prefixes of those sequences."""
        term_of = dict(self._ordinals_and_decades)
        for style in _STYLES:
            numbers = _YEARS if style == _YEAR else range(_YEARS.stop)
            term_of.update((self._spell_out(number, style), str(number)) for number in numbers)
        term_of.pop((), None)
        # People say "a hundred and five" as often as "one hundred and five".
        one = self._spell_out(1, _CARDINAL)
        for run, term in list(term_of.items()):
            if len(run) > 1 and run[:1] == one and term.isdigit() and int(term) >= 100:
                term_of.setdefault(run[1:], term)
        return term_of, {run[:length] for run in term_of for length in range(1, len(run) + 1)}

    def _spell_out(self, number: int, style: str) -> tuple[str, ...]:
        if style not in self._engine.rulesets:
            return ()
        try:
            return tuple(self._split(self._engine.format_number(number, ruleset_names=[style]).text))
        except RbnfError:
            return ()
