"""Terms that say the same in other signs: II and 2, the eighties and the 1980s, and US for one who types "us"."""

import re
from functools import lru_cache

_UNITS = "", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"
ROMAN = {"X" * (number // 10) + _UNITS[number % 10]: str(number) for number in range(1, 40)}
_BY_NUMBER = {number: numeral for numeral, number in ROMAN.items()}
_DECADE = re.compile(r"(19)?([2-9]0s)")


@lru_cache(1 << 14)
def equivalents(term: str) -> tuple[str, ...]:
    """Of numerals of one letter, which are mostly something else, `numeral_of` tells."""
    if decade := _DECADE.fullmatch(term):
        return (decade[2],) if decade[1] else (f"18{term}", f"19{term}", f"20{term}")
    if len(numeral := _BY_NUMBER.get(term.removesuffix("th"), "")) > 1:
        return (numeral,)
    if len(term) > 1 and (number := ROMAN.get(term.upper())):
        # In lower case it may be a word, as "vi" is in Swedish.
        return term.swapcase(), *((number, f"{number}th") if term.isupper() or term in ("ii", "iii") else ())
    return ()


def numeral_of(term: str) -> tuple[str, ...]:
    """What stands for a term after a name, as in World War I."""
    if len(term) == 1 and (number := ROMAN.get(term.upper())):
        return (number,)
    return (numeral.lower(),) if len(numeral := _BY_NUMBER.get(term, "")) == 1 else ()
