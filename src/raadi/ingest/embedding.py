"""Compute the sentence vectors that are missing. The text is already searchable by word and sound."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from raadi import models
from raadi.concepts.derived_indexes import embedded, unembedded
from raadi.concepts.vectors import quantise
from raadi.errors import RaadiError
from raadi.models.known import RERANKER
from raadi.records import OnProgress, Progress, quiet
from raadi.store.catalogue import Catalogue
from raadi.store.embeddings import digests_of
from raadi.store.index import Effort, Index
from raadi.store.passages import passages
from raadi.store.snapshot import Snapshot

_AT_ONCE = 512  # passages between two saves
_PUBLISH_EVERY = 20.0  # seconds


def embed(catalogue: Catalogue, index: Index, on_progress: OnProgress = quiet) -> bool:
    """False if a model cannot be had."""
    waiting = unembedded(index.snapshot())
    done, total, published = 0, sum(len(missing) for *_, missing in waiting), time.monotonic()
    if not total:
        return True
    from raadi.concepts.embedding import embedder
    from raadi.models.runtime import has_gpu

    for model, shard, missing in waiting:
        for first in range(0, len(missing), _AT_ONCE):
            try:
                encoder = embedder(models.fetch(model, on_progress), total > _AT_ONCE and has_gpu())
            except RaadiError as error:
                logging.getLogger("raadi").warning("no sentence embeddings for now: %s", error)
                break
            texts = [shard.texts[passage] for passage in missing[first : first + _AT_ONCE].tolist()]
            catalogue.embeddings.save(digests_of(model, texts), quantise(encoder.many(texts)))
            done += len(texts)
            on_progress(Progress("Embedding", done, total))
            if time.monotonic() - published > _PUBLISH_EVERY:
                index.update(Effort.INTERIM)
                published = time.monotonic()
    index.update(Effort.INTERIM)
    if done and "en" in index.snapshot().languages:
        with suppress(RaadiError):  # now, so that searching needs no network; a search says if it is missing
            models.fetch(RERANKER, on_progress)
    return done == total


def embed_documents(catalogue: Catalogue, snapshot: Snapshot, numbers: Iterable[int]) -> None:
    """Of documents that `snapshot` does not have yet, in the languages that it has vectors of. It downloads nothing."""
    in_use = {(shard.language, model) for model, shard, _, arrays in embedded(snapshot) if arrays["known"].any()}
    texts: dict[str, list[str]] = {}
    for document in catalogue.documents.read(numbers) if in_use else ():
        for passage in passages(document.segments, document.cuts):
            for model in (model for language, model in in_use if language == passage.language):
                texts.setdefault(model, []).append(passage.text)
    for model, candidates in texts.items():
        known = set(catalogue.embeddings.load(digests_of(model, candidates))[0])
        new = [text for place, text in enumerate(candidates) if place not in known]
        if new and (folder := models.folder_of(model)):
            from raadi.concepts.embedding import embedder

            catalogue.embeddings.save(digests_of(model, new), quantise(embedder(folder, False).many(new)))
