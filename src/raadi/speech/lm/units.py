"""Words to LM tokens. A root that continues a word is marked, so an ARPA file shows which units it uses."""

from raadi.language import Profile
from raadi.speech.lm.ngrams import JOIN, NGrams

UNITS = ("word", "root", "hybrid")


def as_roots(word: str, language: Profile) -> tuple[str, ...]:
    first, *rest = language.roots(word)
    return (first, *(JOIN + root for root in rest))


def tokens_of(word: str, model: NGrams, language: Profile) -> tuple[str, ...]:
    return as_roots(word, language) if model.is_open and word not in model else (word,)
