"""A passage's sentences, each with its speaker."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from raadi.retrieval.scope import Scope
from raadi.store.shard import Shard

# It begins with the marks, and looks back only from one, since that is many times faster to scan for.
_END = re.compile(
    r"[.?!؟।።。？！\n](?:(?<=\n)|(?<=[。？！])[。？！]*"
    r"|(?<!\b[A-Z].)(?<!\b(?:Mr|Ms|Dr|St).)(?<!\bMrs.)[\"”’)]* +(?![a-z]))"
)
_LONGEST = 300  # characters; text with no punctuation is cut at a space about this often


class Sentence(NamedTuple):
    begin: int  # characters
    end: int
    speaker: str | None
    is_own: bool  # whether its words may match


def sentences_of(shard: Shard, passage: int, scope: Scope | None = None) -> list[Sentence]:
    text, turns = shard.texts[passage], shard.turns(passage)
    own = scope.own_turns(shard, passage) if scope else [True] * len(turns)
    ends = [*(offset for offset, _ in turns[1:]), len(text)]
    return [
        Sentence(low, low + len(text[low:high].rstrip()), speaker, is_own)
        for (begin, speaker), end, is_own in zip(turns, ends, own, strict=True)
        for low, high in pairwise([*_beginnings(text, begin, end), end])
    ]


def _beginnings(text: str, begin: int, end: int) -> Iterator[int]:
    breaks = [match.end() for match in _END.finditer(text, begin, end) if match.end() < end]
    for low, high in pairwise([begin, *breaks, end]):
        yield low
        while high - low > _LONGEST and (low := text.find(" ", low + _LONGEST // 2, high) + 1):
            yield low
