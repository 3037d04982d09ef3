"""The interface to a pool of recognition workers, and its local implementation. cluster.py has the one for Dask."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from raadi.errors import UnreadableError
from raadi.machine import cores
from raadi.records import Segment
from raadi.speech.recogniser import knows, load
from raadi.speech.windows import Window

BATCH = 3  # windows decoded together: more gain little on a CPU, and each takes 60 MB in whisper-base
_GPU_BATCH = 16
_MAX_THREADS = 4  # beyond this each worker gets more cores instead, which bounds memory


class Workers(Protocol):
    executor: Executor
    batch: int

    def capacity(self) -> int:
        """How many batches may be in flight."""

    def place(self, model: Path) -> tuple[Path, int]:
        """Make a model available to the workers. Returns its folder as they see it, and how many threads share it."""


class LocalWorkers:
    """A thread pool. CTranslate2 releases the GIL, and threads share one copy of the weights."""

    def __init__(self) -> None:
        self._threads, self.batch = min(cores(), _MAX_THREADS), BATCH
        self.executor: Executor = ThreadPoolExecutor(self._threads, "recogniser")

    def capacity(self) -> int:
        return self._threads

    def place(self, model: Path) -> tuple[Path, int]:
        from raadi.models.runtime import has_gpu

        if has_gpu():
            load(model, self._threads)  # only loading a model shows whether the GPU works
        self.batch = _GPU_BATCH if has_gpu() else BATCH
        return model, self._threads


@contextmanager
def local_workers() -> Iterator[Workers]:
    local = LocalWorkers()
    try:
        yield local
    finally:
        local.executor.shutdown(cancel_futures=True)


def recognise(model: Path, threads: int, windows: Sequence[Window], language: str | None) -> list[Segment]:
    """The task that a worker runs for one batch."""
    recogniser = load(model, threads)
    if language and not knows(recogniser, language):
        raise UnreadableError(f"{model.name} does not know the language '{language}'")
    return recogniser.recognise(windows, [language] if language else [])
