"""The recogniser interface, and a cached loader."""

import threading
from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from raadi import models
from raadi.errors import RaadiError, UsageError
from raadi.machine import cores
from raadi.records import Segment
from raadi.speech.biasing import Vocabulary, compiled
from raadi.speech.windows import Window


class Recogniser(Protocol):
    is_told_language: bool  # whether the language that it is given changes its words, and not only their label
    vocabulary: Vocabulary | None  # phrases that it prefers where the sound allows them

    @property
    def languages(self) -> Collection[str]:
        """The codes of the languages that it supports; empty if the model does not declare any."""

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        """Transcribe the windows. Each segment is in one of `languages`, or in any language if that is empty.

        With `timed=False`, word times may be estimates, and word probabilities may be the window's mean.
        """


def knows(recogniser: Recogniser, language: str) -> bool:
    return language in recogniser.languages or not recogniser.languages


_loading = threading.Lock()


def load(folder: Path, workers: int = 1, vocabulary: tuple[str, ...] = ()) -> Recogniser:
    """Load a model once for the process. `workers` threads share its weights and divide the cores."""
    with _loading:
        recogniser = _load(folder, workers, models.identity(folder))
    if vocabulary:
        recogniser = copy(recogniser)
        recogniser.vocabulary = compiled(vocabulary)
    return recogniser


@lru_cache(6)
def _load(folder: Path, workers: int, identity: str) -> Recogniser:
    """`identity` is only a cache key: it changes when a model is retrained into the same folder."""
    from raadi.speech.ctc import Ctc
    from raadi.speech.transducer import Transducer
    from raadi.speech.whisper import Whisper

    kinds: dict[str | None, Callable[[Path, int, int], Recogniser]] = {
        "ctc": Ctc,
        "tdt": Transducer,
        "ctranslate2": Whisper,
    }
    if any((folder / name).is_file() for name in ("embedder.onnx", "reranker.onnx")):
        raise UsageError(f"{folder.name} does not recognise speech")
    if (architecture := models.architecture(folder)) not in kinds:
        raise RaadiError(f"the model in {folder} is of a kind that this raadi cannot run: {architecture}")
    return kinds[architecture](folder, workers, max(1, cores() // workers))
