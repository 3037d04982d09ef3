"""Which passages a search may return."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypedDict

import numpy as np

from raadi.errors import UsageError
from raadi.labels import is_automatic
from raadi.language import GENERAL, language_code, profile
from raadi.readers.discovery import absolute
from raadi.store.catalogue import Catalogue
from raadi.store.snapshot import Snapshot


class Filters(TypedDict, total=False):
    under: str | os.PathLike[str] | None  # a folder or a file
    language: str | None
    kind: str | None  # "recording" or "document"
    where: Mapping[str, str] | None  # words that fields of metadata must hold; for a date, its beginning or FROM..TO


def where_from(conditions: Iterable[str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in conditions]
    if not all(name and value for name, _, value in pairs) or len({name for name, *_ in pairs}) < len(pairs):
        raise UsageError("a filter on metadata is FIELD=VALUE, once for each field")
    return {name: value for name, _, value in pairs}


def allowed(snapshot: Snapshot, catalogue: Catalogue, filters: Filters) -> np.ndarray:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    under, language, kind = filters.get("under"), filters.get("language"), filters.get("kind")
    if kind and kind not in ("recording", "document"):
        raise UsageError(f"there is no kind '{kind}'; choose from recording, document")
    passages = snapshot.live
    if language:
        passages = passages & _in_language(snapshot, language)
    if under or kind:
        passages = passages & _of(snapshot, catalogue.documents.numbers(absolute(under) if under else None, kind))
    for name, wanted in (filters.get("where") or {}).items():
        passages = passages & _described(snapshot, catalogue, " ".join(name.casefold().split()), wanted)
    return passages


def _described(snapshot: Snapshot, catalogue: Catalogue, name: str, wanted: str) -> np.ndarray:
    files = catalogue.metadata.merged()
    if name not in (names := {"speaker", "tier", "date", "language", *(key for own in files.values() for key in own)}):
        raise UsageError(f"no file has a field '{name}'; choose from {', '.join(sorted(names))}")
    values = {path: own[name] for path, own in files.items() if name in own}
    fits = _dated(wanted) if name == "date" else _holding(wanted)
    if name == "speaker" and any(map(is_exactly := _naming(wanted), [*snapshot.speakers, *values.values()])):
        fits = is_exactly
    passages = _of(snapshot, catalogue.documents.numbers_of(path for path, value in values.items() if fits(value)))
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True) if name in ("speaker", "tier") else ():
        # Where a passage's speaker has a name, that overrules the list of all who speak in the file.
        numbers, labels = shard.speakers if name == "speaker" else shard.tiers, shard.labels
        fitting = np.array([bool(number) and fits(labels[number]) for number in range(len(labels))])
        is_unnamed = np.array([not number or is_automatic(labels[number]) for number in range(len(labels))])
        passages[part] = fitting[numbers] | (is_unnamed[numbers] & passages[part])
    return (
        passages | _in_language(snapshot, wanted) if name == "language" and wanted in snapshot.languages else passages
    )


def _plain(text: str) -> str:
    return f" {' '.join(profile(GENERAL).words(text.replace('_', ' ')))} "


def _holding(wanted: str) -> Callable[[str], bool]:
    return lambda value: _plain(wanted) in _plain(value)


def _naming(wanted: str) -> Callable[[str], bool]:
    """A field may list several names."""
    return lambda value: _plain(wanted) in map(_plain, [value, *value.split(";")])


def _dated(wanted: str) -> Callable[[str], bool]:
    from raadi.readers import dates

    try:
        first, last = (dates.iso(each.strip()) for each in (wanted.split("..", 1) * 2)[:2])
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not (first + last)[:4].isdigit():
        return _holding(wanted)
    # "Spring 1974" is of 1974.
    return lambda value: any(
        first <= each and each[: len(last)] <= last for each in re.findall(r"\d{4}(?:-\d\d\b){0,2}", value)
    )


def _in_language(snapshot: Snapshot, language: str) -> np.ndarray:
    passages = np.zeros(snapshot.size, bool)
    for _, part in snapshot.in_language(language_code(language)):
        passages[part] = True
    return passages


def _of(snapshot: Snapshot, documents: list[int]) -> np.ndarray:
    return np.isin(snapshot.documents, np.array(documents, np.int64)) if snapshot.size else np.zeros(0, bool)
