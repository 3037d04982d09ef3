"""The conceptual query: concepts that the three networks link to a query's words, and the passages that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import tee
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from raadi.concepts.network import Network, Relation, key_of_stems
from raadi.concepts.thesaurus import key_in, untagged
from raadi.concepts.wordnet import wordnet
from raadi.language import GENERAL, profile
from raadi.records import Concept
from raadi.retrieval.bm25 import by_stems, idf
from raadi.retrieval.query import language_of
from raadi.retrieval.scope import Scope
from raadi.retrieval.spans import Spans, exactly
from raadi.retrieval.variants import is_word
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

# What a concept of degree 1 is worth beside the word itself. The user's own links are the surest.
TRUST = {"thesaurus": 0.9, "lexicon": 0.9, "wordnet": 0.7, "archive": 0.3}
_MOST_LINKED = 150  # concepts for one word


class Seed(NamedTuple):
    """A word or phrase of the query."""

    text: str
    sense: int | None = None  # in WordNet
    language: str = ""  # the query's, if it is known


class Held(NamedTuple):
    """A concept that the archive holds, as one language stems it."""

    concept: Concept
    language: str
    stems: tuple[int, ...]
    weight: float  # in BM25's units
    frequency: float  # passages that hold its rarest stem
    own_frequency: float  # and those that hold the query's word

    def is_commoner_than(self, passages: float) -> bool:
        """And than the query's word."""
        return self.frequency > max(passages, self.own_frequency)


def linked(snapshot: Snapshot, seed: Seed, composition: str = "max-product") -> Iterator[Concept]:
    """The strongest first, whether or not the archive holds them. Most callers need only the first few."""
    starts: list[tuple[str, Network, int]] = [("wordnet", wordnet(), seed.sense)] if seed.sense is not None else []
    reached = [
        (-TRUST[source] * degree, source, network, concept, relation, degree)
        for source, network, start in [*starts, *networks_with(snapshot, seed)]
        for concept, (relation, degree) in network.reach(start, composition).items()
        if source != "archive" or concept != start
    ]
    seen = {seed.text.lower()}
    for _, source, network, concept, relation, degree in sorted(reached, key=itemgetter(0))[:_MOST_LINKED]:
        for label, language in map(untagged, network.labels(concept)):
            # Of WordNet's, only words that mostly mean the concept: "toy" is a kind of dog, but seldom.
            # Two letters, as for a state, mostly mean something else in a text.
            is_plain = len(label) > 2 or (relation is Relation.P and degree == 1)
            if label.lower() not in seen and (source != "wordnet" or (is_plain and wordnet().is_usual(concept, label))):
                seen.add(label.lower())
                yield Concept(label, relation.name, round(degree, 2), source, seed.text, language)


def networks_with(snapshot: Snapshot, seed: Seed) -> Iterator[tuple[str, Network, int]]:
    """The user's and the archive's concepts that have this label, each with its source and network."""
    keys = _keys(snapshot, seed)
    for source, role in (("thesaurus", "thesaurus"), ("archive", "cooccurrence")):
        if role in snapshot.derived:
            network = Network(snapshot.derived[role])
            yield from (
                (source, network, start) for start in sorted({n for key in keys for n in network.concepts(key)})
            )


def _keys(snapshot: Snapshot, seed: Seed) -> set[str]:
    """A label that is tagged with another language counts only if the query's own has no such word."""
    keys = {key_of_stems(_stems(language, seed.text)) for language in snapshot.languages}
    if "thesaurus" in snapshot.derived:
        language = profile(seed.language) if seed.language else language_of(seed.text, snapshot)
        keys.add(own := key_in(language.code, seed.text))
        is_own = all(is_word(language, term) for term in language.terms(seed.text))
        if not is_own and not Network(snapshot.derived["thesaurus"]).concepts(own):
            keys |= {key_in(code, seed.text) for code in (None, *snapshot.languages)}
    return keys


def held(snapshot: Snapshot, seed: Seed, concepts: Iterable[Concept], own: set[int], most: int) -> list[Held]:
    """The first of these concepts that the archive may hold, leaving out the query's own stems."""
    found = []
    for language, candidates in zip(snapshot.languages, tee(concepts, len(snapshot.languages)), strict=True):
        present: dict[tuple[int, ...], tuple[Concept, int]] = {}
        for concept in candidates:
            written_in = "en" if concept.source == "wordnet" else concept.language or language
            stems = _stems(language, concept.label) if language in (written_in, GENERAL) else ()
            if not own.issuperset(stems) and (count := min(map(snapshot.frequency, stems))):
                present.setdefault(stems, (concept, count))
                if len(present) == most:
                    break
        # A rare synonym is worth no more than the word that it stands for.
        floor = min(map(snapshot.frequency, _stems(language, seed.text)), default=0)
        rarities = idf(snapshot, np.array([max(count, floor) for _, count in present.values()])).tolist()
        for (stems, (concept, count)), rarity in zip(present.items(), rarities, strict=True):
            found.append(Held(concept, language, stems, TRUST[concept.source] * concept.degree * rarity, count, floor))
    return found


def holders(
    snapshot: Snapshot, concepts: Sequence[Held], scope: Scope
) -> tuple[np.ndarray, list[tuple[Held, Shard, Spans]]]:
    """Each passage's best score among these concepts (the fuzzy "or"), and where those of several words stand."""
    weights: dict[str, dict[int, float]] = {}
    for held in concepts:
        if len(held.stems) == 1:
            weights.setdefault(held.language, {})[held.stems[0]] = held.weight
    scores, phrases = by_stems(snapshot, weights, scope, rarity=False, combine=np.maximum), []
    for held in concepts:
        for shard, part in snapshot.in_language(held.language) if len(held.stems) > 1 else ():
            spans = exactly(shard, held.stems)
            if len(spans.firsts) and len((spans := spans.where(scope.owns(shard, spans.firsts))).firsts):
                np.maximum.at(scores[part], shard.passages_of(spans.firsts), np.float32(held.weight))
                phrases.append((held, shard, spans))
    return scores, phrases


def phrases_in_thesaurus(snapshot: Snapshot, words: Sequence[str], language: str) -> Iterator[Seed]:
    """Runs of the query's words that the user's thesaurus knows as one concept."""
    if "thesaurus" in snapshot.derived:
        network = Network(snapshot.derived["thesaurus"])
        for first in range(len(words)):
            for last in range(first + 2, min(first + 6, len(words)) + 1):
                seed = Seed(" ".join(words[first:last]), None, language)
                if any(map(network.concepts, _keys(snapshot, seed))):
                    yield seed


@lru_cache(1 << 16)
def _stems(language: str, label: str) -> tuple[int, ...]:
    """None for a label of stop words alone."""
    rules = profile(language)
    terms = rules.terms(label)
    return () if rules.stop_words.issuperset(terms) else tuple(stem_keys(rules, terms))
