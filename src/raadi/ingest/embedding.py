"""Compute the sentence vectors that are missing. The text is already searchable by word and sound."""

import logging
import time
from collections.abc import Collection

import numpy as np

from raadi import models
from raadi.concepts.derived_indexes import unembedded
from raadi.concepts.vectors import quantise
from raadi.errors import RaadiError
from raadi.records import OnProgress, Progress, quiet
from raadi.store.catalogue import Catalogue
from raadi.store.embeddings import digests_of
from raadi.store.index import Effort, Index

_AT_ONCE = 512  # passages between two saves
_PUBLISH_EVERY = 20.0  # seconds


def embed(catalogue: Catalogue, index: Index, on_progress: OnProgress = quiet, only: Collection[int] = ()) -> bool:
    """False if a model cannot be had. Given `only` some documents, it downloads none."""
    waiting = unembedded(index.snapshot())
    if only:
        waiting = [
            (model, shard, passages[np.isin(shard.numbers[shard.documents[passages]], list(only))])
            for model, shard, passages in waiting
            if len(passages) and models.folder_of(model)
        ]
    done, total, published = 0, sum(len(passages) for *_, passages in waiting), time.monotonic()
    if not total:
        return True
    from raadi.concepts.embedding import embedder
    from raadi.models.runtime import has_gpu

    for model, shard, passages in waiting:
        for first in range(0, len(passages), _AT_ONCE):
            try:
                encoder = embedder(models.fetch(model, on_progress), total > _AT_ONCE and has_gpu())
            except RaadiError as error:
                logging.getLogger("raadi").warning("no sentence embeddings for now: %s", error)
                break
            texts = [shard.texts[passage] for passage in passages[first : first + _AT_ONCE].tolist()]
            catalogue.embeddings.save(digests_of(model, texts), quantise(encoder.many(texts)))
            done += len(texts)
            on_progress(Progress("Embedding", done, total))
            if time.monotonic() - published > _PUBLISH_EVERY:
                index.update(Effort.INTERIM)
                published = time.monotonic()
    index.update(Effort.QUICK if only else Effort.INTERIM)
    return done == total
