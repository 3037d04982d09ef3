"""From a query to what the channels look for: its graph, its terms, and the concepts that join or replace them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raadi.concepts.grammar import blank, enconvert
from raadi.concepts.unl import Graph
from raadi.records import Concept, Query
from raadi.retrieval.expansion import Held, Seed, held, linked, phrases_in_thesaurus
from raadi.retrieval.hierarchy import so_related
from raadi.retrieval.params import SearchParams
from raadi.retrieval.query import Terms, language_of, terms_by_language
from raadi.store.snapshot import Snapshot

_MOST_SEEDS, _MOST_CONCEPTS = 12, 8  # words that are expanded, and concepts for each
_MOST_ASKED = 300  # concepts for each word when they are what was asked for
_NO_GRAPH = Graph()


class Analysis(NamedTuple):
    query: Query
    params: SearchParams  # as they apply to this query
    text: str  # without the words that are not sought
    terms: dict[str, Terms]  # by language
    language: str | None = None  # the query's own, if it was parsed
    graph: Graph = _NO_GRAPH
    concepts: Sequence[Held] = ()
    split: Mapping[str, list[str]] = {}  # the terms that are sought by their roots, by language

    @property
    def length(self) -> int:
        """In distinct terms that are not stop words. Several stop words count as one more: they make it a sentence."""
        lengths = (len(set(own.content)) + (len(own.all) - len(own.content) > 1) for own in self.terms.values())
        return min(lengths, default=0)


def analyse(snapshot: Snapshot, query: Query, params: SearchParams) -> Analysis:
    if not (params.graph or params.concept or params.rerank or query.relation):
        return Analysis(query, params, query.text, terms_by_language(query.text, snapshot))
    language = language_of(query.text, snapshot)
    graph = enconvert(query.text, language)
    text = blank(query.text, graph.dropped) if params.graph else query.text
    analysis = Analysis(query, params, text, terms_by_language(text, snapshot), language.code, graph)
    if not (params.concept or query.relation):
        return analysis
    words = [word for word in graph.words if text[word.begin].isalnum()][:_MOST_SEEDS]  # a quotation is not expanded
    spans = {Seed(text[word.begin : word.end], word.sense): (word.begin, word.end) for word in words}
    seeds = dict.fromkeys([*spans, *phrases_in_thesaurus(snapshot, language.words(text)[:60])])
    concepts = {seed: _concepts(snapshot, analysis, seed) for seed in seeds}
    analysis = analysis._replace(concepts=[concept for own in concepts.values() for concept in own])
    if query.relation:
        return _in_place_of(snapshot, analysis, [span for seed, span in spans.items() if concepts[seed]])
    return analysis._replace(params=params.for_length(analysis.length)) if params.phonetic else analysis


def _concepts(snapshot: Snapshot, analysis: Analysis, seed: Seed) -> list[Held]:
    query, params = analysis.query, analysis.params
    own = {stem for terms in analysis.terms.values() for stem in terms.stems}

    def is_wanted(concept: Concept) -> bool:
        is_fitting = concept.is_synonym if params.synonyms_only else concept.relation != "N"
        # Phrases cost most to look for, and WordNet has hundreds for a common word.
        is_costly = concept.source == "wordnet" and not concept.is_synonym and not concept.label.isalpha()
        return concept.label.lower() not in query.without and (bool(query.relation) or (is_fitting and not is_costly))

    found = so_related(snapshot, seed, query.relation) if query.relation else linked(snapshot, seed, params.composition)
    return held(snapshot, seed, filter(is_wanted, found), own, _MOST_ASKED if query.relation else _MOST_CONCEPTS)


def _in_place_of(snapshot: Snapshot, analysis: Analysis, spans: list[tuple[int, int]]) -> Analysis:
    """With a relation, the concepts are sought in place of their words."""
    text = blank(analysis.text, spans) if analysis.concepts else ""
    rest = terms_by_language(text, snapshot)
    if all(terms.profile.stop_words.issuperset(terms.all) for terms in rest.values()):
        rest = terms_by_language("", snapshot)
    params = SearchParams(concept=1.0, dense=analysis.params.dense, word_confidence=analysis.params.word_confidence)
    text = " ".join([text, *(held.concept.label for held in analysis.concepts[:3])])
    return analysis._replace(text=text, terms=rest, params=params)
