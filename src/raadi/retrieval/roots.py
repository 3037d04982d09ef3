"""The channel that matches words by their roots, in order (Nimaan et al.)."""

from collections import Counter
from collections.abc import Callable, Container

import numpy as np

from raadi.language import Profile
from raadi.retrieval.analysis import Analysis
from raadi.retrieval.bm25 import by_roots, idf
from raadi.retrieval.evidence import Evidence
from raadi.retrieval.query import Weights
from raadi.retrieval.scope import Scope
from raadi.store.postings import root_keys
from raadi.store.snapshot import Snapshot

_KNOWN = 3  # passages, each counting as much as its confidence

Lexicons = Callable[[str], Container[str] | None]  # for a language, the terms that its recogniser keeps whole


def root(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    params, weights = analysis.params, dict[str, Weights]()
    for language, split in analysis.split.items():
        weights[language] = _weights(snapshot, analysis.terms[language].profile, split, params.split == "oov")
    # Beside phonetic matching, roots only order the hits, and a text's neighbouring passages help.
    orders = bool(params.phonetic)
    scores = by_roots(snapshot, weights, params.word_confidence, orders)
    scores *= scope.shares(snapshot) if scope.turns else 1
    return Evidence(scores, (), None if orders else scores > 0)


def pairs_of(language: Profile, term: str) -> list[int]:
    return memoryview(root_keys(language, term)).cast("I").tolist()


def split_terms(snapshot: Snapshot, analysis: Analysis, lexicons: Lexicons) -> dict[str, list[str]]:
    """The terms that are looked for by their roots."""
    if analysis.params.split == "all":
        return {code: terms.content for code, terms in analysis.terms.items()}
    if analysis.params.split == "suited":
        return {
            code: terms.all for code, terms in analysis.terms.items() if terms.profile.has_roots and not terms.asked_in
        }
    return {
        code: [
            term
            for term, stem in zip(terms.content, terms.stems, strict=True)
            if not (_is_known(snapshot, stem) if lexicon is None else term in lexicon)
        ]
        for code, terms in analysis.terms.items()
        for lexicon in [lexicons(code)]
    }


def _is_known(snapshot: Snapshot, stem: int) -> bool:
    """For text, and recognisers with no lexicon: whether it is written somewhere, or heard often and surely."""
    heard = 0.0
    for shard in snapshot.shards:
        postings = shard.postings["stem"]
        own = postings.slice_of(stem) or slice(0, 0)
        sure = np.full(own.stop - own.start, 255) if postings.confidences is None else postings.confidences[own]
        sure = sure if shard.live is None else sure[shard.live[postings.entries[own]]]
        heard += np.where(sure == 255, _KNOWN, sure / 255).sum()
    return heard >= _KNOWN


def _weights(snapshot: Snapshot, language: Profile, split: list[str], by_word: bool) -> Weights:
    weights = Counter[int]()
    for term in split:
        pairs, weight = pairs_of(language, term), 1.0
        if by_word:  # long or short, a word is worth the same
            rarities = idf(snapshot, snapshot.frequencies("root", np.array(pairs, np.uint32)))
            weight = float(idf(snapshot, np.ones(1))[0] / rarities.sum())
        weights.update(dict.fromkeys(pairs, weight))
    return dict(weights)
