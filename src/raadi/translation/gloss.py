"""A word-by-word gloss: for each word, the likeliest in another language. It is not a translation."""

from functools import cache

from raadi.records import Gloss
from raadi.translation.table import Direction

_LEAST = 0.15  # probability


def gloss(table: Direction, text: str) -> list[Gloss]:
    """Stop words have none, and nor have the words that the table cannot place."""
    source, target = table.source.profile, table.target.profile

    @cache
    def word_for(term: str) -> str:
        if term[0].isdigit():
            return term
        options = () if term in source.stop_words else table.likeliest(term, 3)
        return next((word for word, chance in options if chance >= _LEAST and word not in target.stop_words), "")

    by_span: dict[tuple[int, int], list[str]] = {}
    for term, begin, end in source.tokens(text):
        by_span.setdefault((begin, end), []).extend(filter(None, [word_for(term)]))
    return [Gloss(*span, " ".join(words)) for span, words in by_span.items() if words]
