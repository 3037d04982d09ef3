"""The user's thesauri, and their concept network."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from raadi.concepts.network import Link, Network, Relation, key_of_stems
from raadi.language import GENERAL, profile
from raadi.store.arrays import Arrays
from raadi.store.postings import stem_keys
from raadi.store.thesauri import Thesauri


class Thesaurus(NamedTuple):
    labels: list[list[str]]  # for each concept, the preferred one first; perhaps `tagged` with its language
    links: list[Link]


def tagged(label: str, language: str) -> str:
    return f"{label}\t{language}" if language else label


def untagged(label: str) -> tuple[str, str | None]:
    text, _, language = label.partition("\t")
    return text, language or None


def key_in(language: str | None, label: str) -> str:
    """Of a tagged label: in one language, or in whichever it has."""
    if language is None:
        return f"* {' '.join(profile(GENERAL).words(label))}"
    return f"{language} {key_of_stems(stem_keys(profile(language), profile(language).terms(label)))}"


def stored(thesauri: Thesauri) -> dict[str, Thesaurus]:
    return {name: Thesaurus(labels, list(map(Link._make, links))) for name, (labels, links) in thesauri.all().items()}


def network(thesauri: Iterable[Thesaurus], languages: Sequence[str]) -> Arrays:
    """Each link also holds backwards. Labels with no tag are filed as each of the archive's languages stems them."""
    labels: list[list[str]] = []
    links = {}
    for thesaurus in thesauri:
        for source, target, relation, degree in thesaurus.links:
            pair = source + len(labels), target + len(labels)
            links[pair] = Link(*pair, relation, degree)
            links.setdefault(pair[::-1], Link(*pair[::-1], Relation(relation).inverse, degree))
        labels += thesaurus.labels
    keys: dict[str, dict[int, None]] = {}
    for concept, synonyms in enumerate(labels):
        for label, code in map(untagged, synonyms):
            untagged_keys = (key_of_stems(stem_keys(own, own.terms(label))) for own in map(profile, languages))
            for key in (key_in(code, label), key_in(None, label)) if code else untagged_keys:
                keys.setdefault(key, {})[concept] = None
    return Network.pack(labels, {key: list(concepts) for key, concepts in keys.items()}, links.values())
