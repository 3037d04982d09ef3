"""Why a search gave its hits."""

from typing import Any

import numpy as np

from raadi.records import Explanation
from raadi.retrieval.crossing import as_concepts
from raadi.retrieval.dense import latent_vectors, space_of
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.selection import select


def explain(ranking: Ranking, k: int, weak: bool) -> Explanation:
    (hits, passages), analysis = select(ranking, k, weak), ranking.analysis
    graph, places = analysis.graph, {word: place for place, word in enumerate(analysis.graph.words)}
    words = [
        {name: getattr(word, name) for name in ("headword", "restrictions", "attributes")}
        | {"text": analysis.query.text[word.begin : word.end]}
        for word in graph.words
    ]
    phrases = {found.concept for found in ranking.occurrences}
    present = (held for held in analysis.concepts if len(held.stems) == 1 or held.concept in phrases)
    return Explanation(
        analysis.query.typed,
        str(graph),
        words,
        [(relation, places[head], places[dependent]) for relation, head, dependent in graph.arcs],
        [
            *as_concepts(ranking.snapshot, analysis.translations),
            *dict.fromkeys(held.concept for held in sorted(present, key=lambda held: -held.weight)),
        ],
        hits,
        [_reason(ranking, passage) for passage in passages],
    )


def _reason(ranking: Ranking, passage: int) -> dict[str, Any]:
    params, associations = ranking.analysis.params, {}
    evidence = {name: round(getattr(params, name) * float(own[passage]), 3) for name, own in ranking.signals.items()}
    terms = ranking.analysis.terms.get(ranking.snapshot.locate(passage)[0].language)
    if terms and (space := space_of(ranking.snapshot)):
        cosines = space.association(terms.stems, latent_vectors(ranking.snapshot, np.array([passage]))[0])
        associations = {
            term: round(cosine, 2) for term, cosine in zip(terms.content, cosines.tolist(), strict=True) if cosine
        }
    return {"evidence": {name: part for name, part in evidence.items() if part}, "associations": associations}
