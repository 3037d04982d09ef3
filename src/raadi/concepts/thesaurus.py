"""The user's thesauri, and their concept network."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from raadi.concepts.network import Link, Network, Relation, key_of_stems
from raadi.language import profile
from raadi.store.arrays import Arrays
from raadi.store.postings import stem_keys
from raadi.store.thesauri import Thesauri


class Thesaurus(NamedTuple):
    labels: list[list[str]]  # for each concept, the preferred one first
    links: list[Link]


def stored(thesauri: Thesauri) -> dict[str, Thesaurus]:
    return {name: Thesaurus(labels, list(map(Link._make, links))) for name, (labels, links) in thesauri.all().items()}


def network(thesauri: Iterable[Thesaurus], languages: Sequence[str]) -> Arrays:
    """Each link also holds backwards. Labels are filed as each of the archive's languages stems them."""
    labels: list[list[str]] = []
    links = {}
    for thesaurus in thesauri:
        for source, target, relation, degree in thesaurus.links:
            pair = source + len(labels), target + len(labels)
            links[pair] = Link(*pair, relation, degree)
            links.setdefault(pair[::-1], Link(*pair[::-1], Relation(relation).inverse, degree))
        labels += thesaurus.labels
    keys: dict[str, dict[int, None]] = {}
    for language in map(profile, languages):
        for concept, synonyms in enumerate(labels):
            for label in synonyms:
                keys.setdefault(key_of_stems(stem_keys(language, language.terms(label))), {})[concept] = None
    return Network.pack(labels, {key: list(concepts) for key, concepts in keys.items()}, links.values())
