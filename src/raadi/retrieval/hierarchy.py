"""The concepts that stand in one given relation to a word. Broader and narrower ones are followed to any depth."""

from collections.abc import Iterator

from raadi.concepts.network import Relation
from raadi.concepts.thesaurus import untagged
from raadi.concepts.wordnet import key_of, wordnet
from raadi.records import Concept
from raadi.retrieval.expansion import Seed, linked, networks_with
from raadi.store.snapshot import Snapshot

_ABSTRACT = 4  # levels at the top of WordNet's nouns, such as "entity" and "object", that are broader than everything


def around(snapshot: Snapshot, term: str, relation: str | None) -> list[Concept]:
    """What is linked to a term by itself, the strongest first. With no context, each usual sense of it counts."""
    if relation in ("G", "S"):
        return so_related(snapshot, Seed(term, next(iter(_usual_senses(term)), None)), relation)
    senses: list[int | None] = [*_usual_senses(term)] or [None]
    found = (concept for sense in senses for concept in linked(snapshot, Seed(term, sense)))
    return _distinct(term, [concept for concept in found if relation in (None, concept.relation)])


def so_related(snapshot: Snapshot, seed: Seed, relation: str) -> list[Concept]:
    """In the seed's sense or, if that has none, in the most usual sense that has."""
    senses = [] if seed.sense is None else dict.fromkeys([seed.sense, *_usual_senses(seed.text)])
    if relation in ("G", "S"):
        found = next(filter(None, (list(_in_wordnet(seed.text, s, Relation[relation])) for s in senses)), [])
        found += [
            Concept(label, relation, round(degree, 2), source, seed.text, language)
            for source, network, start in networks_with(snapshot, seed)
            if source == "thesaurus"
            for concept, degree in network.closure(start, Relation[relation]).items()
            for label, language in map(untagged, network.labels(concept))
        ]
        if found or senses:  # the archive's own links are guesses, for words that nothing else knows
            return _distinct(seed.text, found)
    seeds = [seed._replace(sense=sense) for sense in senses] or [seed]
    by_sense = [[concept for concept in linked(snapshot, own) if concept.relation == relation] for own in seeds]
    # A sense that has an opposite of its own comes before one whose neighbours have.
    strengths = [max(concept.degree for concept in own) if own and relation == "N" else bool(own) for own in by_sense]
    return by_sense[strengths.index(max(strengths))]


def _in_wordnet(text: str, sense: int, relation: Relation) -> Iterator[Concept]:
    table = wordnet()
    for concept, degree in table.closure(sense, relation).items():
        is_too_broad = relation is Relation.G and concept != table.parents[sense] and table.depth(concept) < _ABSTRACT
        for label in table.labels(concept) if not is_too_broad else ():
            if table.is_usual(concept, label):
                yield Concept(label, relation.name, round(degree, 2), "wordnet", text)


def _usual_senses(term: str) -> list[int]:
    table = wordnet()
    return [sense.concept for sense in table.senses(key_of(term)) if table.is_usual(sense.concept, sense.lemma)]


def _distinct(term: str, concepts: list[Concept]) -> list[Concept]:
    by_label: dict[str, Concept] = {}
    for concept in sorted(concepts, key=lambda concept: -concept.degree):
        by_label.setdefault(concept.label.lower(), concept)
    return [concept for label, concept in by_label.items() if label != term.lower()]
