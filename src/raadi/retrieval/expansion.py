"""The conceptual query: concepts that the three networks link to a query's words, and the passages that hold them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from raadi.concepts.network import Network, Relation, key_of_stems
from raadi.concepts.wordnet import wordnet
from raadi.language import GENERAL, profile
from raadi.records import Concept
from raadi.retrieval.bm25 import by_stems, idf
from raadi.retrieval.scope import Scope
from raadi.retrieval.spans import Spans, exactly
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

# What a concept of degree 1 is worth beside the word itself. The user's own links are the surest.
TRUST = {"thesaurus": 0.9, "wordnet": 0.7, "archive": 0.3}
_MOST_LINKED = 150  # labels from one source for one word


class Seed(NamedTuple):
    """A word or phrase of the query."""

    text: str
    sense: int | None = None  # in WordNet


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


def linked(snapshot: Snapshot, seed: Seed, composition: str = "max-product") -> list[Concept]:
    """The strongest first, whether or not the archive holds them."""
    found = [("wordnet", link) for link in _in_wordnet(seed.sense, composition)] if seed.sense is not None else []
    for source, network, start in networks_with(snapshot, seed.text):
        links = _labelled(network, start, composition)
        found += [(source, link) for link in links if source != "archive" or link.concept != start]
    found.sort(key=lambda each: -TRUST[each[0]] * each[1].degree)
    concepts: dict[str, Concept] = {}
    for source, link in found:
        if link.label.lower() != seed.text.lower():
            concept = Concept(link.label, link.relation.name, round(link.degree, 2), source, seed.text)
            concepts.setdefault(link.label.lower(), concept)
    return list(concepts.values())


def networks_with(snapshot: Snapshot, text: str) -> Iterator[tuple[str, Network, int]]:
    """The user's and the archive's concepts that have this label, each with its source and network."""
    keys = {key_of_stems(_stems(language, text)) for language in snapshot.languages}
    for source, role in (("thesaurus", "thesaurus"), ("archive", "cooccurrence")):
        if role in snapshot.derived:
            network = Network(snapshot.derived[role])
            yield from (
                (source, network, start) for start in sorted({n for key in keys for n in network.concepts(key)})
            )


def held(snapshot: Snapshot, seed: Seed, concepts: Sequence[Concept], own: set[int], most: int) -> list[Held]:
    """The first of these concepts that the archive may hold, leaving out the query's own stems."""
    found = []
    for language in snapshot.languages:
        stemmed: dict[tuple[int, ...], Concept] = {}
        for concept in concepts:
            if concept.source != "wordnet" or language in ("en", GENERAL):
                stems = _stems(language, concept.label)
                if not own.issuperset(stems):
                    stemmed.setdefault(stems, concept)
        if not stemmed:
            continue
        keys = sorted({*_stems(language, seed.text), *(stem for stems in stemmed for stem in stems)})
        counts = dict(zip(keys, snapshot.frequencies("stem", np.array(keys, np.uint64)).tolist(), strict=True))
        # A rare synonym is worth no more than the word that it stands for.
        floor = min((counts[stem] for stem in _stems(language, seed.text)), default=0)
        present = [(stems, count) for stems in stemmed if (count := min(map(counts.__getitem__, stems)))][:most]
        rarities = idf(snapshot, np.array([max(count, floor) for _, count in present])).tolist()
        for (stems, count), rarity in zip(present, rarities, strict=True):
            concept = stemmed[stems]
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


def phrases_in_thesaurus(snapshot: Snapshot, words: Sequence[str]) -> Iterator[Seed]:
    """Runs of the query's words that the user's thesaurus knows as one concept."""
    if "thesaurus" in snapshot.derived:
        network = Network(snapshot.derived["thesaurus"])
        for first in range(len(words)):
            for last in range(first + 2, min(first + 6, len(words)) + 1):
                text = " ".join(words[first:last])
                if any(network.concepts(key_of_stems(_stems(code, text))) for code in snapshot.languages):
                    yield Seed(text)


class _Label(NamedTuple):
    label: str
    relation: Relation
    degree: float
    concept: int


def _labelled(network: Network, start: int, composition: str) -> list[_Label]:
    reached = sorted(network.reach(start, composition).items(), key=lambda item: -item[1][1])[:_MOST_LINKED]
    return [_Label(label, *link, concept) for concept, link in reached for label in network.labels(concept)]


@lru_cache(1 << 12)
def _in_wordnet(sense: int, composition: str) -> list[_Label]:
    """Only words that mostly mean the concept: "toy" is a kind of dog, but seldom."""
    table = wordnet()
    return [each for each in _labelled(table, sense, composition) if table.is_usual(each.concept, each.label)]


@lru_cache(1 << 16)
def _stems(language: str, label: str) -> tuple[int, ...]:
    """None for a label of stop words alone."""
    rules = profile(language)
    terms = rules.terms(label)
    return () if rules.stop_words.issuperset(terms) else tuple(stem_keys(rules, terms))
