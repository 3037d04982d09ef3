"""The sentence of a passage that answers a query."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from raadi.retrieval.matches import Match
from raadi.retrieval.scope import Scope
from raadi.retrieval.sentences import Sentence, sentences_of
from raadi.store.shard import Shard

_QUESTION_END = re.compile(r"[?؟？][\"”’)]*\s*$")
_ASIDES = 4  # sentences after a question within which its reply begins
_MATCHES = 0.5  # what a sentence's share of the matches counts for, beside its share of the cross-encoder's attention
_RIVALS, _CLOSE = 3, 0.5  # sentences that may be the answer, and the share of the best score that they need


class Answer(NamedTuple):
    sentence: Sentence
    matches: Sequence[Match]  # in it, or in the question that it replies to
    exchange: str  # the text of both


def answers(
    shard: Shard,
    passage: int,
    matches: Sequence[Match],
    scope: Scope | None = None,
    attention: Sequence[float] = (),
    wants_reply: bool = False,
) -> list[Answer]:
    """The likeliest, and its close rivals. With `wants_reply`, a question is not the answer, but what follows it."""
    text, sentences = shard.texts[passage], sentences_of(shard, passage, scope)
    by_sentence: list[list[Match]] = [[] for _ in sentences]
    for match in matches:
        by_sentence[bisect_right(sentences, shard.spans.data[match.first, 0], key=lambda s: s.begin) - 1].append(match)
    weights = [sum({match.terms: match.weight for match in own}.values()) for own in by_sentence]
    scores = [_MATCHES * weight / (sum(weights) or 1) for weight in weights]
    if total := sum(attention):
        scores = [score + share / total for score, share in zip(scores, attention, strict=True)]
    ranked = sorted((n for n, sentence in enumerate(sentences) if sentence.is_own), key=lambda n: -scores[n]) or [0]
    found: dict[int, Answer] = {}
    for number in (number for number in ranked[:_RIVALS] if scores[number] >= _CLOSE * scores[ranked[0]]):
        reply = _reply_to(text, sentences, number) if wants_reply else number
        exchange = " ".join(text[s.begin : s.end] for s in sentences[number : reply + 1] if s.is_own)
        found.setdefault(reply, Answer(sentences[reply], by_sentence[number] + by_sentence[reply], exchange))
    return list(found.values())


def _reply_to(text: str, sentences: Sequence[Sentence], asked: int) -> int:
    """If that sentence is a question, the number of the first that answers it with more than "Um"; else its own."""
    asker = sentences[asked].speaker
    own_turn = next((n for n in range(asked, len(sentences)) if sentences[n].speaker != asker), asked + 1)
    if not any(_is_question(text, sentences[n]) for n in (asked, min(own_turn - 1, asked + 1))):
        return asked
    replies = [
        number
        for number, sentence in enumerate(sentences[asked + 1 : asked + 1 + _ASIDES], asked + 1)
        if sentence.is_own and (sentence.speaker != asker or not asker) and not _is_question(text, sentence)
    ]
    return next((n for n in replies if " " in text[sentences[n].begin : sentences[n].end]), [*replies, asked][0])


def _is_question(text: str, sentence: Sentence) -> bool:
    return bool(_QUESTION_END.search(text, sentence.begin, sentence.end))
