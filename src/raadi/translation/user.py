"""Add a user's sentence pairs and word lists to an archive."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from raadi import models
from raadi.concepts.vectors import quantise
from raadi.errors import RaadiError, UnreadableError, about
from raadi.models.known import ENGLISH_EMBEDDER
from raadi.readers.text import tidy
from raadi.records import OnProgress, Progress
from raadi.store.catalogue import Catalogue
from raadi.store.lexicons import Lexicon
from raadi.translation.learning import MOST_PAIRS, Pair
from raadi.translation.pairs import languages_from, ordered, read

_AT_ONCE = 1024  # sentences between two reports of progress


def add(catalogue: Catalogue, paths: Sequence[Path], given: str | Iterable[str], on_progress: OnProgress) -> int:
    """All of the files or, if one is bad, none. Gives the number of pairs."""
    lexicons, languages = [], languages_from(given)
    for path in paths:
        with about(path):
            if len(pairs := read(path, languages)) > MOST_PAIRS:
                raise UnreadableError(f"it has more than the limit of {MOST_PAIRS:,} pairs")
        lexicons.append(Lexicon(tidy(path.name), tuple(ordered(languages)), pairs, None))
    if len({lexicon.name for lexicon in lexicons}) < len(lexicons):
        raise RaadiError("two of the files have the same name, and one would replace the other")
    if "en" in languages:
        lexicons = [lexicon._replace(vectors=_english_vectors(lexicon.pairs, on_progress)) for lexicon in lexicons]
    with catalogue.transaction():
        for lexicon in lexicons:
            catalogue.lexicons.put(lexicon)
    return sum(len(lexicon.pairs) for lexicon in lexicons)


def _english_vectors(pairs: Sequence[Pair], on_progress: OnProgress) -> np.ndarray | None:
    from raadi.concepts.embedding import embedder

    try:
        encoder, parts = embedder(models.fetch(ENGLISH_EMBEDDER, on_progress), False), []
    except RaadiError as error:
        logging.getLogger("raadi").warning("these pairs give no sentence vectors: %s", error)
        return None
    for first in range(0, len(pairs), _AT_ONCE):
        on_progress(Progress("Embedding", first, len(pairs)))
        parts.append(quantise(encoder.many([english for english, _ in pairs[first : first + _AT_ONCE]])))
    return np.concatenate(parts)
