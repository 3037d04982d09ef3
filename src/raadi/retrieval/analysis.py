"""From a query to what the channels look for: its graph, its terms, and the concepts that join or replace them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from raadi.concepts.derived_indexes import MULTILINGUAL
from raadi.concepts.grammar import blank, enconvert
from raadi.concepts.unl import Graph
from raadi.language import GENERAL, profile
from raadi.records import Concept, Query
from raadi.retrieval import crossing
from raadi.retrieval.crossing import Crossing, Translation
from raadi.retrieval.expansion import Held, Seed, held, linked, phrases_in_thesaurus
from raadi.retrieval.forms import Forms, forms_of, may_have_forms
from raadi.retrieval.hierarchy import so_related
from raadi.retrieval.params import SearchParams
from raadi.retrieval.query import Terms, content_tokens, language_of, terms_by_language, terms_in, unquoted
from raadi.store.snapshot import Snapshot

_MOST_SEEDS, _MOST_CONCEPTS = 12, 8  # words that are expanded, and concepts for each
_MOST_ASKED = 300  # concepts for each word when they are what was asked for
_NO_GRAPH = Graph()
_EMBEDDED = {"en", *MULTILINGUAL}  # languages between which sentence vectors carry a question, with no table


class Analysis(NamedTuple):
    query: Query
    params: SearchParams  # as they apply to this query
    text: str  # without the words that are not sought
    terms: dict[str, Terms]  # by language
    language: str | None = None  # the query's own, if it was parsed
    graph: Graph = _NO_GRAPH
    concepts: Sequence[Held] = ()
    split: Mapping[str, list[str]] = {}  # the terms that are sought by their roots, by language
    translations: Sequence[Translation] = ()
    forms: Mapping[tuple[str, str], Forms] = {}  # by language and term: the other words that say it

    @property
    def foreign(self) -> set[str]:
        """The archive's languages that the query is plainly not in, and is translated into."""
        return {code for code, own in self.terms.items() if own.asked_in}

    @property
    def length(self) -> int:
        """In distinct terms that are not stop words. Several stop words count as one more: they make it a sentence."""
        sources = [own.asked_in.code for own in self.terms.values() if own.asked_in]
        readings = terms_in(self.text, sources[:1]) if sources else self.terms
        lengths = (len(set(own.content)) + (len(own.all) - len(own.content) > 1) for own in readings.values())
        return min(lengths, default=0)


def analyse(snapshot: Snapshot, query: Query, params: SearchParams) -> Analysis:
    analysis = _parsed(snapshot, query, params)
    forms = {
        (code, term): own
        for code, terms in analysis.terms.items()
        for term in terms.content
        if may_have_forms(terms.profile, term)
        and (
            own := {
                key: score for shard, _ in snapshot.in_language(code) for key, score in forms_of(shard, term).items()
            }
        )
    }
    return analysis._replace(forms=forms) if forms else analysis


def _parsed(snapshot: Snapshot, query: Query, params: SearchParams) -> Analysis:
    if not (params.graph or params.concept or params.rerank or query.relation):
        return Analysis(query, params, query.text, terms_by_language(query.text, snapshot))
    crossed = crossing.crossings(snapshot, query.loose) if params.translation else {}
    sources = (own.table.source.profile for own in crossed.values() if own.is_sure)
    language = next(sources, None) or language_of(query.text, snapshot)
    graph = enconvert(query.text, language)
    text = blank(query.text, graph.dropped) if params.graph else query.text
    analysis = Analysis(query, params, text, terms_by_language(text, snapshot), language.code, graph)
    if not (params.concept or query.relation):
        return analysis
    words = [word for word in graph.words if text[word.begin].isalnum()][:_MOST_SEEDS]  # a quotation is not expanded
    spans = {Seed(text[word.begin : word.end], word.sense, language.code): (word.begin, word.end) for word in words}
    seeds = dict.fromkeys([*spans, *phrases_in_thesaurus(snapshot, language.words(text)[:60], language.code)])
    concepts = {seed: _concepts(snapshot, analysis, seed) for seed in seeds}
    analysis = analysis._replace(concepts=[concept for own in concepts.values() for concept in own])
    if query.relation:
        return _in_place_of(snapshot, analysis, [span for seed, span in spans.items() if concepts[seed]])
    analysis = _translated(snapshot, analysis, crossed)
    return analysis._replace(params=params.for_length(analysis.length)) if params.phonetic else analysis


def _translated(snapshot: Snapshot, analysis: Analysis, crossed: Mapping[str, Crossing]) -> Analysis:
    """A quotation is sought as it is."""
    terms, found = dict(analysis.terms), list[Translation]()
    senses, loose = {word.begin: word.sense for word in analysis.graph.words}, unquoted(analysis.text)
    for target, (table, is_sure) in crossed.items():
        found += (own := list(crossing.translations(snapshot, table, loose, senses, analysis.query.without)))
        if is_sure:
            terms[target] = crossing.untranslated(table, analysis.text, own)
    if analysis.params.crossed and (asked_in := profile(analysis.language or GENERAL)).code in _EMBEDDED:
        for target in (_EMBEDDED & terms.keys()) - {asked_in.code, *crossed}:
            if crossing.is_rather_in(snapshot, analysis.text, asked_in, profile(target)):
                words = (analysis.text[begin:end] for _, begin, end in content_tokens(analysis.text, asked_in))
                terms[target] = replace(terms_in(" ".join(words), [target])[target], asked_in=asked_in)
    return analysis._replace(terms=terms, translations=found)


def _concepts(snapshot: Snapshot, analysis: Analysis, seed: Seed) -> list[Held]:
    query, params = analysis.query, analysis.params
    own = {stem for terms in analysis.terms.values() for stem in terms.stems}

    def is_wanted(concept: Concept) -> bool:
        is_fitting = concept.is_synonym if params.synonyms_only else concept.relation != "N"
        # Phrases cost most to look for, and WordNet has hundreds for a common word.
        is_costly = concept.source == "wordnet" and not concept.is_synonym and not concept.label.isalpha()
        return concept.label.lower() not in query.without and (bool(query.relation) or (is_fitting and not is_costly))

    if query.relation:
        found = list(filter(is_wanted, so_related(snapshot, seed, query.relation)))
        found += crossing.equivalents(snapshot, analysis.language or "", found) if params.translation else ()
        return held(snapshot, seed, found, own, _MOST_ASKED)
    if snapshot.languages.keys().isdisjoint(("en", GENERAL)):  # WordNet's words cannot be there
        seed = seed._replace(sense=None)
    return held(snapshot, seed, filter(is_wanted, linked(snapshot, seed, params.composition)), own, _MOST_CONCEPTS)


def _in_place_of(snapshot: Snapshot, analysis: Analysis, spans: list[tuple[int, int]]) -> Analysis:
    """With a relation, the concepts are sought in place of their words."""
    text = blank(analysis.text, spans) if analysis.concepts else ""
    rest = terms_by_language(text, snapshot)
    if all(terms.profile.stop_words.issuperset(terms.all) for terms in rest.values()):
        rest = terms_by_language("", snapshot)
    params = SearchParams(concept=1.0, dense=analysis.params.dense, word_confidence=analysis.params.word_confidence)
    text = " ".join([text, *(held.concept.label for held in analysis.concepts[:3])])
    return analysis._replace(text=text, terms=rest, params=params)
