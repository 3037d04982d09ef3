"""The parts of compounds, in languages that write them as one word.

A part begins and ends where the word may be hyphenated, so "Ende" is in Wo-chen-en-de and not in Ka-len-der.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

from raadi.language.spelling import fold

COMPOUNDING = {code: code for code in ("af", "da", "de", "is", "nb", "nl", "nn", "sv")} | {"no": "nb"}
SHORTEST = 3  # letters of a part
_LINK = re.compile(r"(?:e?s|e?n|er?)$")  # that joins a part to the next
# These derive a word from another, and do not make it a compound.
_PREFIXES = frozenset("ver ent zer vor aus auf ein mit nach ont her voor aan uit for und van mis miss".split())
_SUFFIXES = re.compile(
    r"(?:lich|lijk|lig|heit|keit|heid|het|hed|ung|ing|bar|baar|ten|den|nen|gen|ren|len|ter|der)\w{0,2}"
)


def parts(word: str, code: str) -> Iterator[str]:
    """Folded, and also without their linking sounds. Most are no words; the caller looks for one that is."""
    syllables = list(map(fold, _hyphenator(COMPOUNDING[code])(word.lower()).split("-")))
    for first, end in combinations(range(len(syllables) + 1), 2):
        before, part, after = ("".join(run) for run in (syllables[:first], syllables[first:end], syllables[end:]))
        is_bounded = all(not rest or len(rest) >= SHORTEST for rest in (before, after))
        if (before or after) and is_bounded and before not in _PREFIXES and not _SUFFIXES.fullmatch(after):
            yield from (part, _LINK.sub("", part)) if after else (part,)


@cache
def _hyphenator(code: str) -> Callable[[str], str]:
    import pyphen

    return pyphen.Pyphen(lang=code).inserted
