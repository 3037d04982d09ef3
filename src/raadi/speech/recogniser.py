"""The recogniser interface, and a cached loader."""

import threading
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from raadi import models
from raadi.machine import cores
from raadi.records import Segment
from raadi.speech.windows import Window


class Recogniser(Protocol):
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


def load(folder: Path, workers: int = 1) -> Recogniser:
    """Load a model once for the process. `workers` threads share its weights and divide the cores."""
    with _loading:
        return _load(folder, workers, models.identity(folder))


@lru_cache(4)
def _load(folder: Path, workers: int, identity: str) -> Recogniser:
    """`identity` is only a cache key: it changes when a model is retrained into the same folder."""
    from raadi.speech.ctc import Ctc
    from raadi.speech.whisper import Whisper

    return (Ctc if models.is_ctc(folder) else Whisper)(folder, workers, max(1, cores() // workers))
