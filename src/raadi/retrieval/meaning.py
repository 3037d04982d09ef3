"""The two vector spaces as channels: LSA, and sentence embeddings."""

import numpy as np

from raadi import models
from raadi.concepts.derived_indexes import WIDTH, embedded
from raadi.concepts.lsa import Space
from raadi.concepts.vectors import cosines, unit
from raadi.concepts.wordnet import wordnet
from raadi.language.spelling import WORD
from raadi.store.snapshot import Snapshot

# Cosines below which likeness alone makes no hit.
LEAST_LATENT, LEAST_EMBEDDED = 0.2, 0.25


def space_of(snapshot: Snapshot) -> Space | None:
    return Space(snapshot.derived["space"]) if "space" in snapshot.derived else None


def by_lsa(snapshot: Snapshot, query: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    scores = np.zeros(snapshot.size, np.float32)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        if wanted[part].any():
            scores[part] = cosines(snapshot.derived[f"{shard.name}.latent"]["vectors"], query) * wanted[part]
    return scores


def by_embedding(snapshot: Snapshot, text: str, is_known: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each passage's cosine with the text, and whether it has one. `is_known`: the archive holds one of the words."""
    scores, has = np.zeros(snapshot.size, np.float32), np.zeros(snapshot.size, bool)
    vectors: dict[str, np.ndarray | None] = {}
    for model, _, part, arrays in embedded(snapshot):
        if arrays["known"].any():
            if model not in vectors:
                vectors[model] = _embed(model, text, is_known)
            if (vector := vectors[model]) is not None:
                scores[part], has[part] = cosines(arrays["vectors"], vector), arrays["known"]
    return scores, has


def _embed(model: str, text: str, is_known: bool) -> np.ndarray | None:
    """None for a text that means nothing: a model gives any string a vector, and some passage is always nearest."""
    from raadi.concepts.embedding import embedder

    if not (folder := models.folder_of(model)):  # an archive copied to a machine that lacks the model
        return None
    encoder = embedder(folder, False)
    if is_known or any(
        encoder.knows(word) or (len(word) > 3 and wordnet().senses(word)) for word in WORD.findall(text)
    ):
        return encoder.one(text)
    return None


def latent_vectors(snapshot: Snapshot, passages: np.ndarray) -> np.ndarray:
    """Unit vectors, one a row."""
    space = space_of(snapshot)
    rows = np.zeros((len(passages), space.dimensions if space else 0), np.int8)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True) if space else ():
        own = (part.start <= passages) & (passages < part.stop)
        rows[own] = snapshot.derived[f"{shard.name}.latent"]["vectors"][passages[own] - part.start]
    return unit(rows)


def sentence_vectors(snapshot: Snapshot, passages: np.ndarray) -> np.ndarray:
    """Each model has its own columns, since vectors of two models cannot be compared."""
    shards = embedded(snapshot)
    names = sorted({model for model, *_ in shards})
    rows = np.zeros((len(passages), len(names), WIDTH), np.int8)
    for model, _, part, arrays in shards:
        own = (part.start <= passages) & (passages < part.stop)
        rows[own, names.index(model)] = arrays["vectors"][passages[own] - part.start]
    return unit(rows.reshape(len(passages), len(names) * WIDTH))


def like(snapshot: Snapshot, passage: int) -> np.ndarray:
    """Each passage's likeness to one: the mean cosine over the spaces that this one has a place in."""
    scores, latent = [], latent_vectors(snapshot, np.array([passage]))[0]
    if latent.any():
        scores.append(by_lsa(snapshot, latent, snapshot.live))
    for own_model, _, own, own_arrays in embedded(snapshot):
        if own.start <= passage < own.stop and own_arrays["known"][passage - own.start]:
            scores.append(np.zeros(snapshot.size, np.float32))
            for model, _, part, arrays in embedded(snapshot):
                if model == own_model:
                    scores[-1][part] = cosines(arrays["vectors"], unit(own_arrays["vectors"][passage - own.start]))
    return np.mean(scores, axis=0) if scores else np.zeros(snapshot.size, np.float32)
