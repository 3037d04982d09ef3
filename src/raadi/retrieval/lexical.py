"""The channels that match the query's own words, its quotations, and the concepts linked to them."""

import numpy as np

from raadi.language import profile
from raadi.language.spelling import WORD
from raadi.retrieval.analysis import Analysis
from raadi.retrieval.bm25 import by_stems, idf
from raadi.retrieval.evidence import Evidence, Occurrences
from raadi.retrieval.expansion import Held, holders
from raadi.retrieval.query import terms_by_language
from raadi.retrieval.quotations import quoted
from raadi.retrieval.scope import Scope
from raadi.store.postings import stem_key
from raadi.store.snapshot import Snapshot

_QUESTION = 5  # with this many other words in the query, a quoted phrase boosts a passage instead of being required
_SAYING = 5  # a quotation of this many words that is found nowhere may be misheard, and is not required


def word(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    weights = {language: terms.stem_weights for language, terms in analysis.terms.items()}
    scores = by_stems(snapshot, weights, scope, confidence=analysis.params.word_confidence)
    for (language, term), forms in analysis.forms.items():
        own = stem_key(profile(language).stem(term))
        # The term and its forms are one word for idf, and the best of them counts in each passage.
        count = min(sum(map(snapshot.frequency, (own, *forms))), snapshot.passages)
        rarity = float(idf(snapshot, np.array(count)))
        weighed = {language: {key: score * rarity for key, score in forms.items()}}
        best = by_stems(snapshot, weighed, scope, rarity=False, combine=np.maximum)
        scores += (best - by_stems(snapshot, {language: {own: 1}}, scope)).clip(min=0)
    return Evidence(scores, (), scores > 0)


def phrase(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    """It matches the passages that hold all the quotations."""
    holding, found = scope.passages.copy(), []
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        for quotation in analysis.query.phrases:
            if holding[part].any() and (terms := shard.profile.terms(quotation)):
                spans = quoted(shard, quotation)
                spans = spans.where(scope.owns(shard, spans.firsts))
                found.append(Occurrences(shard, spans, "word", tuple(terms)))
                holding[part] &= np.bincount(shard.passages_of(spans.firsts), minlength=len(shard)) > 0
    readings = terms_by_language(" ".join(analysis.query.phrases), snapshot)
    scores = by_stems(snapshot, {language: terms.stem_weights for language, terms in readings.items()}, scope)
    return Evidence(scores * holding, tuple(found), holding & bool(found))


def is_required(analysis: Analysis, holding: np.ndarray) -> bool:
    others, words = (len(WORD.findall(text)) for text in (analysis.query.loose, analysis.query.text))
    return others < _QUESTION if holding.any() else not others and words < _SAYING


def concept(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    """For each of the query's words, the best of its concepts counts."""
    by_word: dict[str, list[Held]] = {}
    for held in analysis.concepts:
        by_word.setdefault(held.concept.of, []).append(held)
    scores, found = np.zeros(snapshot.size, np.float32), list[Occurrences]()
    for seed, concepts in by_word.items():
        own, phrases = holders(snapshot, concepts, scope)
        scores += own
        found += [
            Occurrences(shard, spans, "meaning", tuple(shard.profile.terms(seed)), held.concept)
            for held, shard, spans in phrases
        ]
    return Evidence(scores, tuple(found), scores > 0)
