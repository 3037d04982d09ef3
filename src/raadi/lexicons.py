"""The words that an archive's recognisers keep whole, which `hybrid` calls in vocabulary."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from raadi import models
from raadi.language import profile
from raadi.models.card import Card


def lexicon_of(used: Iterable[str], language: str) -> frozenset[str] | None:
    """Of the first of these models that has a language model of this language; None if there is none."""
    for name in map(models.name_in, used):
        folder = Path(name) if Path(name).is_absolute() else models.folder_of(name)
        if folder and models.is_ctc(folder) and Card.read(folder).language == language:
            return _terms(folder, language, models.identity(folder))
    return None


@lru_cache(4)
def _terms(folder: Path, language: str, identity: str) -> frozenset[str] | None:
    """`identity` is only a cache key."""
    from raadi.speech.lm import model_in
    from raadi.speech.lm.ngrams import JOIN

    if not (model := model_in(folder)):
        return None
    return frozenset(profile(language).terms(", ".join(word for word in model.vocabulary if not word.startswith(JOIN))))
