"""Where a quotation is said. Its accents and tone marks count, though a search ignores them otherwise."""

import numpy as np

from raadi.language.spelling import marks_of
from raadi.retrieval.forms import WITH_PARTICLES, in_other_forms
from raadi.retrieval.spans import Spans, exactly, united
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard


def quoted(shard: Shard, text: str) -> Spans:
    terms = shard.profile.terms(text)
    spans = united(exactly(shard, stem_keys(shard.profile, terms)), in_other_forms(shard, terms, WITH_PARTICLES))
    return as_marked(shard, spans._replace(scores=np.ones(len(spans.firsts))), text)


def as_marked(shard: Shard, spans: Spans, text: str) -> Spans:
    """Those that have the marks of the text's words. A word that is typed with none may have any."""
    for offset, (_, begin, end) in enumerate(shard.profile.tokens(text)):
        if any(marks := marks_of(text[begin:end])) and len(spans.firsts):
            written = map(marks_of, shard.written(np.minimum(spans.firsts + offset, spans.lasts)))
            spans = spans.where(np.array([own[: len(marks)] == marks[: len(own)] for own in written], bool))
    return spans
