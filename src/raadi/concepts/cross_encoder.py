"""A cross-encoder reads a question and a passage together, and says how well the passage answers."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from raadi import models
from raadi.errors import RaadiError
from raadi.machine import cores
from raadi.models.known import RERANKER
from raadi.models.runtime import tokenizer_in
from raadi.models.sessions import session

_QUESTION_TOKENS, _PASSAGE_TOKENS = 64, 320


class CrossEncoder:
    def __init__(self, folder: Path) -> None:
        self._session, self._threads = session(folder / "reranker.onnx", threads=1), ThreadPoolExecutor(cores())
        self._tokenizer = tokenizer_in(folder)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def judge(self, question: str, passages: Sequence[Sequence[str]]) -> list[tuple[float, list[float]]]:
        """For each passage, given as sentences: its logit, and the model's attention on each sentence."""
        *asked, separator = self._tokenizer.encode(question).ids
        return list(self._threads.map(partial(self._judge, [*asked[:_QUESTION_TOKENS], separator]), passages))

    def _judge(self, question: list[int], sentences: Sequence[str]) -> tuple[float, list[float]]:
        encoded = [self._tokenizer.encode(sentence, add_special_tokens=False).ids for sentence in sentences]
        passage = [token for tokens in encoded for token in tokens][:_PASSAGE_TOKENS]
        tokens = np.array([[*question, *passage, question[-1]]], np.int64)
        positions = np.arange(tokens.size, dtype=np.int64)[None]
        inputs = {"tokens": tokens, "positions": positions, "types": (positions >= len(question)).astype(np.int64)}
        logit, attention = self._session.run(None, inputs)
        owners = np.arange(len(sentences)).repeat(list(map(len, encoded)))[:_PASSAGE_TOKENS]
        return logit.item(), np.bincount(owners, attention[len(question) : -1], len(sentences)).tolist()


@cache
def cross_encoder() -> CrossEncoder | None:
    """None if it cannot be had, which is said once."""
    logger = logging.getLogger("raadi")
    try:
        return CrossEncoder(models.fetch(RERANKER, lambda progress: logger.warning("%s", progress.stage)))
    except RaadiError as error:
        logger.warning("hits are not reranked: %s", error)
        return None
