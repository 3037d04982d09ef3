"""Sentence embeddings, on CTranslate2."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import ctranslate2
import numpy as np

from raadi.concepts.vectors import unit
from raadi.machine import cores
from raadi.models import runtime

_MAX_TOKENS = 254  # in one pass, besides the two special tokens
_BATCH_TOKENS = 1024  # small batches fit in the CPU's cache


class Embedder:
    def __init__(self, folder: Path, gpu: bool) -> None:
        """Pass `gpu=False` for queries: the CPU embeds one before a GPU has started."""
        self._model = runtime.load(
            ctranslate2.Encoder, folder, cores(), 1, lambda model: model.forward_batch([[0]]), gpu
        )
        self._tokenizer = runtime.tokenizer_in(folder)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def knows(self, word: str) -> bool:
        """Whether a word splits into long subword tokens. Random letters split into short ones."""
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
        return len(word.encode(errors="replace")) >= 4 * len(pieces) or not word.isascii()

    def one(self, text: str) -> np.ndarray:
        return unit(sum(self._pool([window])[0] for window in self._windows(text)))

    def many(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, one row for each text."""
        windows = [self._windows(text) for text in texts]
        encoded = [window for own in windows for window in own]
        # Bucket them by length, to minimise padding.
        order = sorted(range(len(encoded)), key=lambda number: len(encoded[number]))
        batches: list[list[list[int]]] = [[]]
        for number in order:
            if len(batches[-1]) * len(encoded[number]) >= _BATCH_TOKENS * (16 if self._model.device == "cuda" else 1):
                batches.append([])
            batches[-1].append(encoded[number])
        with ThreadPoolExecutor(cores()) as workers:
            sums = np.concatenate(list(workers.map(self._pool, batches)))[np.argsort(order)]
        return unit(np.add.reduceat(sums, np.cumsum([0, *map(len, windows[:-1])])))

    def _windows(self, text: str) -> list[list[int]]:
        """A text in even parts that each fit one pass, between the special tokens."""
        first, *tokens, last = self._tokenizer.encode(text).ids
        size = math.ceil(len(tokens) / math.ceil(len(tokens) / _MAX_TOKENS)) if tokens else 1
        return [[first, *tokens[begin : begin + size], last] for begin in range(0, len(tokens) or 1, size)]

    def _pool(self, batch: list[list[int]]) -> np.ndarray:
        """The sum over each one's tokens: mean pooling, but for the scale."""
        states = runtime.to_numpy(self._model.forward_batch(batch).last_hidden_state)
        return np.array(
            [text_states[: len(tokens)].sum(axis=0) for text_states, tokens in zip(states, batch, strict=True)]
        )


embedder = cache(Embedder)
