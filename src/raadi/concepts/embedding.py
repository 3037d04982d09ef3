"""Sentence embeddings, on CTranslate2."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import ctranslate2
import numpy as np

from raadi.machine import cores
from raadi.models import runtime

_MAX_TOKENS = 256
_BATCH_TOKENS = 1024  # small batches fit in the CPU's cache


class Embedder:
    def __init__(self, folder: Path, gpu: bool) -> None:
        """Pass `gpu=False` for queries: the CPU embeds one before a GPU has started."""
        self._model = runtime.load(
            ctranslate2.Encoder, folder, cores(), 1, lambda model: model.forward_batch([[0]]), gpu
        )
        self._tokenizer = runtime.tokenizer_in(folder)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def knows(self, word: str) -> bool:
        """Whether a word splits into long subword tokens. Random letters split into short ones."""
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
        return len(word.encode(errors="replace")) >= 4 * len(pieces) or not word.isascii()

    def one(self, text: str) -> np.ndarray:
        return self._pool([self._tokenizer.encode(text).ids])[0]

    def many(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, one row for each text."""
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        # Bucket texts by length, to minimise padding.
        order = sorted(range(len(texts)), key=lambda number: len(encoded[number]))
        batches: list[list[list[int]]] = [[]]
        for number in order:
            if len(batches[-1]) * len(encoded[number]) >= _BATCH_TOKENS * (16 if self._model.device == "cuda" else 1):
                batches.append([])
            batches[-1].append(encoded[number])
        with ThreadPoolExecutor(cores()) as workers:
            return np.concatenate(list(workers.map(self._pool, batches)))[np.argsort(order)]

    def _pool(self, batch: list[list[int]]) -> np.ndarray:
        """Mean pooling over each text's tokens, scaled to unit length."""
        states = runtime.to_numpy(self._model.forward_batch(batch).last_hidden_state)
        sums = np.array(
            [text_states[: len(tokens)].sum(axis=0) for text_states, tokens in zip(states, batch, strict=True)]
        )
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


embedder = cache(Embedder)
