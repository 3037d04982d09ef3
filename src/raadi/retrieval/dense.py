"""The two vector spaces as channels: LSA, and sentence embeddings."""

from collections.abc import Callable, Container
from functools import cache

import numpy as np

from raadi import models
from raadi.concepts.derived_indexes import embedded, embedded_for
from raadi.concepts.lsa import Space
from raadi.concepts.vectors import cosines, unit
from raadi.concepts.wordnet import wordnet
from raadi.language import profile
from raadi.language.spelling import WORD
from raadi.models.known import ENGLISH_EMBEDDER
from raadi.retrieval.analysis import Analysis
from raadi.retrieval.evidence import Evidence
from raadi.retrieval.scope import Scope
from raadi.retrieval.sentences import sentences_of
from raadi.store.snapshot import Snapshot
from raadi.translation import distilled
from raadi.translation.available import student_of

# Cosines below which likeness alone makes no hit.
LEAST_LATENT, LEAST_EMBEDDED = 0.2, 0.25
_EMBEDDED_AGAIN = 16  # passages


def space_of(snapshot: Snapshot) -> Space | None:
    return Space(snapshot.derived["space"]) if "space" in snapshot.derived else None


def by_lsa(snapshot: Snapshot, query: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    scores = np.zeros(snapshot.size, np.float32)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        if wanted[part].any():
            scores[part] = cosines(snapshot.derived[f"{shard.name}.latent"]["vectors"], query) * wanted[part]
    return scores


def lsa(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    """For the passages that `dense` has no vector of."""
    wanted = scope.shares(snapshot) == 1 if scope.turns else np.ones(snapshot.size, bool)
    folder_of = cache(models.folder_of)  # it looks on the disk, and shards are many
    for model, _, part, arrays in embedded_for(snapshot, analysis.language) if analysis.params.dense else ():
        if folder_of(model):
            wanted[part] &= arrays["known"] == 0
    wanted &= ~snapshot.in_languages(analysis.foreign) if analysis.foreign else True
    if not wanted.any() or not (space := space_of(snapshot)):
        return Evidence(np.zeros(snapshot.size, np.float32))
    weights = {held.stems[0]: held.concept.degree / 10 for held in analysis.concepts if len(held.stems) == 1}
    for terms in analysis.terms.values():
        weights |= terms.stem_weights
    scores = by_lsa(snapshot, space.fold_query(weights), wanted)
    return Evidence(scores, (), scores >= LEAST_LATENT)


def sentence_vectors(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> dict[str, Evidence]:
    """Each passage's cosine with the query: `dense` by one model, and `distilled` where a student takes part."""
    stems = np.array([stem for terms in analysis.terms.values() for stem in terms.stems], np.uint64)
    text, is_known = " ".join(analysis.text.split()), bool(snapshot.frequencies("stem", stems).any())
    embed = cache(lambda model: _embed(model, text, is_known))
    student = student_of(snapshot.derived, analysis.language or "") if analysis.foreign else None
    evidence = {"dense": _dense(snapshot, analysis.language, scope, (lambda model: None) if student else embed)}
    if analysis.foreign and analysis.params.distilled and (student or analysis.language == "en"):
        query = (
            distilled.embed(student, profile(analysis.language or "").terms(text))
            if student
            else embed(ENGLISH_EMBEDDER)
        )
        if query is not None:
            evidence["distilled"] = _distilled(snapshot, analysis.foreign, query, scope)
    return evidence


def _distilled(snapshot: Snapshot, languages: Container[str], query: np.ndarray, scope: Scope) -> Evidence:
    scores = np.zeros(snapshot.size, np.float32)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        arrays, student = snapshot.derived.get(f"{shard.name}.distilled"), student_of(snapshot.derived, shard.language)
        if shard.language in languages and arrays and student:
            projected = student["basis"].astype(np.float32) @ query
            scores[part] = cosines(arrays["vectors"], projected) * np.linalg.norm(projected)
        elif shard.language in languages and (arrays := snapshot.derived.get(f"{shard.name}.{ENGLISH_EMBEDDER}")):
            scores[part] = cosines(arrays["vectors"], query) * arrays["known"]
    scores *= scope.shares(snapshot) if scope.turns else 1
    return Evidence(scores, (), scores >= LEAST_EMBEDDED)


def _dense(
    snapshot: Snapshot, language: str | None, scope: Scope, embed: Callable[[str], np.ndarray | None]
) -> Evidence:
    scores, model_of = np.zeros(snapshot.size, np.float32), {}
    for model, shard, part, arrays in embedded_for(snapshot, language):
        if arrays["known"].any() and (vector := embed(model)) is not None:
            scores[part], model_of[shard] = cosines(arrays["vectors"], vector) * arrays["known"], model
    if scope.turns:
        # A passage's vector holds other speakers' words too, so the likeliest are embedded again without those.
        mixed = np.flatnonzero(scope.passages & (scores > 0) & (scope.shares(snapshot) < 1))
        likeliest, scores[mixed] = mixed[np.argsort(-scores[mixed])[:_EMBEDDED_AGAIN]], 0
        for passage in likeliest.tolist():
            shard, own = snapshot.locate(passage)
            words = " ".join(shard.texts[own][s.begin : s.end] for s in sentences_of(shard, own, scope) if s.is_own)
            scores[passage] = np.dot(_embed(model_of[shard], words, True), embed(model_of[shard]))
    return Evidence(scores, (), scores >= LEAST_EMBEDDED)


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
    for shard, places, own in snapshot.by_shard(passages) if space else ():
        rows[places] = snapshot.derived[f"{shard.name}.latent"]["vectors"][own]
    return unit(rows)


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
