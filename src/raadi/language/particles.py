"""The particles that Arabic, Hebrew and Korean attach to a word. Their scripts tell them apart, in any text."""

import re
from functools import lru_cache

_SCRIPTS = re.compile("[א-תء-ي가-힣]{3}|[가-힣]")  # a Semitic word of two letters is in too many others
_PREFIXES = "|".join(["[وف]?(?:[بك]?(?:ال)?|لل?)", "ו?(?:כ?ש)?(?:[בלכ]|מ?ה?)"])
_KOREAN_CASES = "에게서?|한테서?|에서?|께서?|으?로[서써]?|부터|까지|처럼|보다|마다|하고|이?랑|[와과]"
_KOREAN_ENDINGS = "[은는이가을를의도만]|이?나|이?라[고는]?|이?다|입니다|였다|이었다"
_SUFFIXES = "|".join(["ه[امن]?|هما|ك[من]?|نا|ي", "ות|ים|נו|[וי]", f"들?(?:{_KOREAN_CASES})?(?:{_KOREAN_ENDINGS})?"])
# Those that a query's word can lose, since few words begin or end so by themselves.
_SURE = re.compile(
    "|".join(["^(?:[وف]?[بك]?ال|لل)(?=...)", "^ו?ה(?=...)", f"(?<=..)(?:{_KOREAN_CASES}|[은는을를의])$"])
)


def takes_particles(term: str) -> bool:
    return bool(_SCRIPTS.match(term))


def core(term: str) -> str:
    """The letters that all its forms have. Arabic's feminine ending changes before a suffix."""
    return _SURE.sub("", term).removesuffix("ة")


@lru_cache(1 << 10)
def with_particles(term: str) -> re.Pattern[str]:
    ending = "[ةت]" * term.endswith("ة")
    return re.compile(f"(?:{_PREFIXES})?{re.escape(core(term))}{ending}(?:{_SUFFIXES})?")


def is_with_particles(term: str, written: str) -> bool:
    return takes_particles(term) and bool(with_particles(term).fullmatch(written))
