"""An archive's vocabulary: the words that the recogniser should expect."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import regex

from raadi.anchoring import letters
from raadi.concepts import thesaurus
from raadi.errors import NotFoundError, UsageError
from raadi.readers.text import tidy
from raadi.store.catalogue import Catalogue

MOST_PHRASES, MOST_WORDS = 20_000, 5
_NAME = regex.compile(r"\b\p{Lu}[\p{L}\p{M}]{3,}(?:['’]\p{L}{2,})?")
_WITHIN_SENTENCE = regex.compile(rf"(?<=[\p{{L}},] ){_NAME.pattern}")
_NAME_FIELDS = {"speaker", "interviewer", "location", "place", "region"}


def gather(catalogue: Catalogue) -> tuple[str, ...]:
    """The user's own list; then the names in corrections, thesauri and metadata."""
    phrases = chain(catalogue.vocabulary.all(), _corrected(catalogue), _in_thesauri(catalogue), _in_metadata(catalogue))
    return tuple(islice(dict.fromkeys(phrases), MOST_PHRASES))


def checked(phrase: str) -> str:
    if not 0 < len((phrase := tidy(phrase)).split()) <= MOST_WORDS or len(phrase) > 100:
        cause = f"'{phrase[:40]}…' is too long: " if phrase else ""
        raise UsageError(f"{cause}give a word or a name of up to {MOST_WORDS} words")
    return phrase


def add(catalogue: Catalogue, phrases: Iterable[str]) -> None:
    tidied = set(map(checked, filter(tidy, phrases)))
    if len(tidied.union(catalogue.vocabulary.all())) > MOST_PHRASES:
        raise UsageError(f"a vocabulary may have at most {MOST_PHRASES:,} entries")
    catalogue.vocabulary.add(tidied)


def remove(catalogue: Catalogue, phrases: Iterable[str]) -> None:
    tidied = set(map(tidy, phrases))
    if unknown := tidied.difference(catalogue.vocabulary.all()):
        raise NotFoundError(f"'{min(unknown)}' is not in the vocabulary that you have listed")
    catalogue.vocabulary.remove(tidied)


def _corrected(catalogue: Catalogue) -> Iterator[str]:
    for correction in catalogue.corrections.all_active():
        heard = correction.anchor.quote or ""
        yield from filter(None, [correction.replacement])
        yield from (name for name in _NAME.findall(correction.segment.text) if letters(name) not in heard)


def _in_thesauri(catalogue: Catalogue) -> Iterator[str]:
    for content in thesaurus.stored(catalogue.thesauri).values():
        yield from (name for labels in content.labels for label in labels for name in _NAME.findall(label))


def _in_metadata(catalogue: Catalogue) -> Iterator[str]:
    for fields in catalogue.metadata.merged().values():
        for field, value in fields.items():
            yield from (_NAME if field in _NAME_FIELDS else _WITHIN_SENTENCE).findall(value)
