"""The indexes derived from the shards: the LSA space, the concept networks, and each passage's vectors."""

import zlib

import numpy as np

from raadi.concepts import thesaurus
from raadi.concepts.lsa import Space, fit
from raadi.language import GENERAL
from raadi.models.known import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from raadi.store.arrays import Arrays
from raadi.store.catalogue import Catalogue
from raadi.store.embeddings import digests_of
from raadi.store.index import Effort
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot
from raadi.translation import available

WIDTH = 384  # of both embedding models' vectors
_SMALL, _TINY = 1000, 50  # passages up to which any change gets a new fit; and up to which a correction waits for one
_DRIFT, _INTERIM_DRIFT = 0.25, 1.0  # share of passages come or gone since the fit at which it is made again
_WORTH_A_MODEL = 0.01  # share of passages; less may be a few stretches whose language was misheard
MULTILINGUAL = set(
    "ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no pl pt "
    "ro ru sk sl sq sr sv th tr uk ur vi zh".split()
)


def derive(catalogue: Catalogue, snapshot: Snapshot, effort: Effort) -> dict[str, Arrays]:
    if not snapshot.passages:
        return {}
    concepts = _latent(snapshot, effort) | _thesaurus(catalogue, snapshot)
    return concepts | _vectors(catalogue, snapshot) | available.derive(catalogue, snapshot, effort)


def embedded(snapshot: Snapshot) -> list[tuple[str, Shard, slice, Arrays]]:
    """Each model of each shard that has any, English's first, with its `vectors`, `digests` and `known`."""
    return [
        (model, shard, part, snapshot.derived[f"{shard.name}.{model}"])
        for shard, part in zip(snapshot.shards, snapshot.parts, strict=True)
        for model in (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER)
        if f"{shard.name}.{model}" in snapshot.derived
    ]


def embedded_for(snapshot: Snapshot, language: str | None) -> list[tuple[str, Shard, slice, Arrays]]:
    """One for each shard: the model that suits a query in this language, where there is a choice."""
    listed = embedded(snapshot)
    return list({own[1]: own for own in (listed if language in MULTILINGUAL else listed[::-1])}.values())


def unembedded(snapshot: Snapshot) -> list[tuple[str, Shard, np.ndarray]]:
    """The passages that still wait for their vectors."""
    return [
        (model, shard, np.flatnonzero((arrays["known"] == 0) & snapshot.live[part]))
        for model, shard, part, arrays in embedded(snapshot)
    ]


def _latent(snapshot: Snapshot, effort: Effort) -> dict[str, Arrays]:
    old = snapshot.derived
    stale = "space" not in old or _has_drifted(snapshot, old["space"]["fitted"], effort)
    roles = {f"{shard.name}.latent": shard for shard in snapshot.shards}
    derived = {} if stale else {role: old[role] for role in ("space", "cooccurrence", *roles) if role in old}
    if roles.keys() <= derived.keys():
        return derived
    # These need SciPy, which a search should not wait for.
    from raadi.concepts.cooccurrence import learn
    from raadi.concepts.matrix import counts_of, sample

    if stale:
        matrix = sample(snapshot)
        if not matrix.counts.nnz:
            return {}
        fitted = np.array([snapshot.documents[snapshot.live].max(), snapshot.passages])
        derived = {"space": fit(matrix) | {"fitted": fitted}, "cooccurrence": learn(matrix)}
    space = Space(derived["space"])
    for role, shard in roles.items():
        if role not in derived:
            derived[role] = {"vectors": space.fold_passages(counts_of(shard, space.keys))}
    return derived


def _has_drifted(snapshot: Snapshot, fitted: np.ndarray, effort: Effort) -> bool:
    if effort is Effort.QUICK and snapshot.passages > _TINY:
        return False
    last_document, passages = fitted.tolist()
    come = int((snapshot.documents[snapshot.live] > last_document).sum())
    gone = passages - (snapshot.passages - come)
    return come + gone > passages * (_INTERIM_DRIFT if effort is Effort.INTERIM else _DRIFT) * (
        snapshot.passages > _SMALL
    )


def _vectors(catalogue: Catalogue, snapshot: Snapshot) -> dict[str, Arrays]:
    derived, chosen = {}, _models(snapshot)
    for shard in snapshot.shards:
        for model in chosen.get(shard.language, ()):
            role = f"{shard.name}.{model}"
            arrays = snapshot.derived.get(role) or {
                "digests": digests_of(model, map(shard.texts.__getitem__, range(len(shard)))),
                "vectors": np.zeros((len(shard), WIDTH), np.int8),
                "known": np.zeros(len(shard), np.uint8),
            }
            unknown = np.flatnonzero(arrays["known"] == 0)
            found, vectors = catalogue.embeddings.load(arrays["digests"][unknown])
            if found:
                arrays = {name: array.copy() for name, array in arrays.items()}
                arrays["vectors"][unknown[found]], arrays["known"][unknown[found]] = vectors, 1
            derived[role] = arrays
    return derived


def _models(snapshot: Snapshot) -> dict[str, list[str]]:
    """English keeps its own model, which is better, and has the other too for questions in other languages."""
    others = MULTILINGUAL & snapshot.languages.keys()
    is_worth_it = sum(snapshot.languages[code] for code in others) >= _WORTH_A_MODEL * snapshot.passages
    # Text that is too short to identify is mostly a note or a title, in the language of the rest.
    main = next((code for code in snapshot.languages if code != GENERAL), "en")
    chosen = {code: [MULTILINGUAL_EMBEDDER] for code in (*others, "en") if is_worth_it}
    chosen["en"] = [ENGLISH_EMBEDDER, *chosen.get("en", ())]
    return chosen | {GENERAL: chosen.get(main, [])[:1]}


def _thesaurus(catalogue: Catalogue, snapshot: Snapshot) -> dict[str, Arrays]:
    if not (numbers := catalogue.thesauri.generation()):
        return {}
    languages = sorted(snapshot.languages)
    tag = zlib.crc32(repr((numbers, languages)).encode())
    old = snapshot.derived.get("thesaurus")
    if old and old["tag"][0] == tag:
        return {"thesaurus": old}
    return {
        "thesaurus": thesaurus.network(thesaurus.stored(catalogue.thesauri).values(), languages)
        | {"tag": np.array([tag])}
    }
