"""Which passages a search may return."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypedDict

import numpy as np

from raadi.errors import UsageError
from raadi.labels import is_automatic
from raadi.language import GENERAL, language_code, profile
from raadi.readers.discovery import absolute
from raadi.retrieval.scope import Scope
from raadi.store.catalogue import Catalogue
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

_EDGE = 40  # characters at each end of a quotation, by which its passages are known


class Filters(TypedDict, total=False):
    under: str | os.PathLike[str] | None  # a folder or a file
    language: str | None
    kind: str | None  # "recording" or "document"
    where: Mapping[str, str] | None  # words that fields of metadata must hold; for a date, a period that it overlaps


def where_from(conditions: Iterable[str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in conditions]
    if not all(name and value for name, _, value in pairs) or len({name for name, *_ in pairs}) < len(pairs):
        raise UsageError("a filter on metadata is FIELD=VALUE, once for each field")
    return {name: value for name, _, value in pairs}


def allowed(snapshot: Snapshot, catalogue: Catalogue, filters: Filters) -> Scope:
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
    scope = Scope(passages)
    for name, wanted in (filters.get("where") or {}).items():
        scope = _described(snapshot, catalogue, scope, " ".join(name.casefold().split()), wanted)
    return scope


def _described(snapshot: Snapshot, catalogue: Catalogue, scope: Scope, name: str, wanted: str) -> Scope:
    files = catalogue.metadata.merged()
    if name not in (
        names := {"speaker", "tier", "tag", "date", "language", *(key for own in files.values() for key in own)}
    ):
        raise UsageError(f"no file has a field '{name}'; choose from {', '.join(sorted(names))}")
    values = {path: own[name] for path, own in files.items() if name in own}
    fits = _dated(wanted) if name == "date" else _holding(wanted)
    if name == "speaker" and any(map(is_exactly := _naming(wanted), [*snapshot.speakers, *values.values()])):
        fits = is_exactly
    passages = _of(snapshot, catalogue.documents.numbers_of(path for path, value in values.items() if fits(value)))
    parts = dict(zip(snapshot.shards, snapshot.parts, strict=True))
    if name == "speaker":
        of_files = {shard: passages[part].repeat(np.diff(shard.passage_turns)) for shard, part in parts.items()}
        return scope.said_in({shard: _labelled(shard, shard.speakers, fits, own) for shard, own in of_files.items()})
    for shard, part in parts.items() if name == "tier" else ():
        passages[part] = _labelled(shard, shard.tiers, fits, passages[part])
    if name == "tag":
        passages |= _tagged(snapshot, catalogue, wanted)
    is_language = name == "language" and wanted in snapshot.languages
    return scope.within(passages | _in_language(snapshot, wanted) if is_language else passages)


def _tagged(snapshot: Snapshot, catalogue: Catalogue, tag: str) -> np.ndarray:
    """The passages that hold some of the words of a note with this tag."""
    tagged = np.zeros(snapshot.size, bool)
    for path, notes in catalogue.notes.by_file().items():
        notes = [note for note in notes if _plain(tag) in map(_plain, note.tags)]
        own = np.flatnonzero(_of(snapshot, catalogue.documents.numbers_of([path]))) if notes else np.zeros(0, int)
        for shard, places, passages in snapshot.by_shard(own):
            starts, ends = shard.intervals[passages].T
            for note in notes:
                if note.start is not None:
                    holds_it = (starts < (note.end or 0)) & (note.start < ends)
                else:
                    holds_it = [_shares_words(shard.texts[passage], note.anchor.exact) for passage in passages]
                chosen: np.ndarray = places[holds_it]
                tagged[own[chosen]] = True
    return tagged


def _shares_words(passage: str, quotation: str) -> bool:
    passage = passage.replace("\n", " ")
    return bool(quotation) and (quotation[:_EDGE] in passage or quotation[-_EDGE:] in passage or passage in quotation)


def _labelled(shard: Shard, numbers: np.ndarray, fits: Callable[[str], bool], of_file: np.ndarray) -> np.ndarray:
    """Where a speaker or tier has a name, that overrules the list of all that the file has."""
    labels = [shard.labels[number] for number in range(len(shard.labels))]
    is_fitting = np.array([bool(label) and fits(label) for label in labels])
    return is_fitting[numbers] | (np.array([not label or is_automatic(label) for label in labels])[numbers] & of_file)


def _plain(text: str) -> str:
    return f" {' '.join(profile(GENERAL).words(text.replace('_', ' ')))} "


def _holding(wanted: str) -> Callable[[str], bool]:
    return lambda value: _plain(wanted) in _plain(value)


def _naming(wanted: str) -> Callable[[str], bool]:
    """A field may list several names."""
    return lambda value: _plain(wanted) in map(_plain, [value, *value.split(";")])


def _dated(wanted: str) -> Callable[[str], bool]:
    from raadi.readers.dates import interval, intervals_in

    try:
        first, last = interval(wanted)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return lambda value: any(first <= end and start <= last for start, end in intervals_in(value))


def _in_language(snapshot: Snapshot, language: str) -> np.ndarray:
    passages = np.zeros(snapshot.size, bool)
    for _, part in snapshot.in_language(language_code(language)):
        passages[part] = True
    return passages


def _of(snapshot: Snapshot, documents: list[int]) -> np.ndarray:
    return np.isin(snapshot.documents, np.array(documents, np.int64)) if snapshot.size else np.zeros(0, bool)
