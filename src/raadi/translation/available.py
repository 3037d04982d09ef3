"""The tables that an archive can use: raadi's own, joined by what it learns from the user's pairs and its layers."""

import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from raadi.language import profile
from raadi.store.arrays import Arrays, map_arrays
from raadi.store.catalogue import Catalogue
from raadi.store.index import Effort
from raadi.store.snapshot import Snapshot
from raadi.translation import distilled
from raadi.translation.learning import MOST_PAIRS, Pair, learn
from raadi.translation.pairs import in_layers
from raadi.translation.table import Direction, directions, merged

SHIPPED = Path(__file__).parent / "shipped"
_TABLE = "table."  # begins the role of a derived one, before its languages
_LEAST_LAYER_PAIRS = 5  # fewer may be two speakers who talk at once
_STUDENT = "grams", "vectors", "scales", "basis"

Languages = tuple[str, ...]
Directions = dict[tuple[str, str], Direction]

_by_snapshot = WeakKeyDictionary[Snapshot, Directions]()


def tables(snapshot: Snapshot) -> Directions:
    """By source and target."""
    if snapshot not in _by_snapshot:
        own = (directions(arrays, languages) for languages, arrays in _learned(snapshot.derived).items())
        _by_snapshot[snapshot] = shipped_directions() | {pair: one for both in own for pair, one in both.items()}
    return _by_snapshot[snapshot]


def student_of(derived: Mapping[str, Arrays], language: str) -> Arrays | None:
    arrays = derived.get(f"{_TABLE}en-{language}") or shipped().get(("en", language))
    return arrays if arrays and "basis" in arrays else None


def derive(catalogue: Catalogue, snapshot: Snapshot, effort: Effort) -> dict[str, Arrays]:
    """The learned tables, and the distilled vectors of each shard."""
    derived = {role: arrays for role, arrays in snapshot.derived.items() if role.startswith(_TABLE)}
    if effort is not Effort.QUICK:
        documents = catalogue.documents.in_two_languages() if len(snapshot.languages) > 1 else []
        fingerprints = [profile(code).fingerprint for code in sorted(snapshot.languages)]
        tag = np.array([zlib.crc32(repr((catalogue.lexicons.generation(), documents, fingerprints)).encode())])
        if not derived or any(arrays["tag"] != tag for arrays in derived.values()):
            learned = _learn_all(catalogue, documents)
            derived = {_TABLE + "-".join(languages): arrays | {"tag": tag} for languages, arrays in learned}
    for shard in snapshot.shards:
        if student := student_of(derived, shard.language):
            role, mark = f"{shard.name}.distilled", np.array([zlib.crc32(student["scales"].data)])
            kept = snapshot.derived.get(role, {})
            is_current = kept.get("tag") == mark
            derived[role] = kept if is_current else {"vectors": distilled.embed_shard(student, shard), "tag": mark}
    return derived


def _learn_all(catalogue: Catalogue, documents: list[int]) -> Iterator[tuple[Languages, Arrays]]:
    pairs, vectors = dict[Languages, list[Pair]](), dict[Languages, list[np.ndarray]]()
    in_archive: dict[Languages, dict[Pair, None]] = {}
    for _, own in groupby(catalogue.documents.read(documents), lambda document: document.path):
        for codes, pair in in_layers(segment for document in own for segment in document.segments):
            in_archive.setdefault(tuple(codes), {})[pair] = None
    embedded: dict[Languages, list[str]] = {}
    for lexicon in catalogue.lexicons.all():
        pairs.setdefault(lexicon.languages, []).extend(lexicon.pairs)
        if lexicon.vectors is not None:
            embedded.setdefault(lexicon.languages, []).extend(text for _, text in lexicon.pairs)
            vectors.setdefault(lexicon.languages, []).append(lexicon.vectors)
    for languages, found in in_archive.items():
        if len(found) >= _LEAST_LAYER_PAIRS:
            pairs.setdefault(languages, []).extend(list(found)[:: -(-len(found) // MOST_PAIRS)])
    for languages, own_pairs in pairs.items():
        parts = (learn(own_pairs[at : at + MOST_PAIRS], languages) for at in range(0, len(own_pairs), MOST_PAIRS))
        ours = shipped().get(languages)
        if not (learned := list(filter(None, [ours, *parts]))):
            continue
        student = {name: ours[name] for name in _STUDENT} if ours else {}
        if len(texts := embedded.get(languages, [])) >= (ours["pairs"][0] if ours else distilled.LEAST_PAIRS):
            student = distilled.distil(texts, profile(languages[1]), np.concatenate(vectors[languages]))
        yield languages, merged(learned, languages) | student


def _learned(derived: Mapping[str, Arrays]) -> dict[Languages, Arrays]:
    roles = (role for role in derived if role.startswith(_TABLE))
    return {tuple(role.removeprefix(_TABLE).split("-")): derived[role] for role in roles}


@cache
def shipped() -> dict[Languages, Arrays]:
    return {tuple(file.stem.split("-")): map_arrays(file) for file in sorted(SHIPPED.glob("*.safetensors"))}


@cache
def shipped_directions() -> Directions:
    both = (directions(arrays, languages) for languages, arrays in shipped().items())
    return {pair: one for own in both for pair, one in own.items()}
