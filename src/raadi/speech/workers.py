"""The interface to a pool of recognition workers, and its local implementation. cluster.py has the one for Dask."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from raadi.errors import UnreadableError
from raadi.machine import cores
from raadi.models.known import DEFAULT
from raadi.speech.coverage import Recognised, recognise_all
from raadi.speech.recogniser import Recogniser, knows, load
from raadi.speech.routing import Router
from raadi.speech.windows import Window

BATCH, _GPU_BATCH = 70, 420  # seconds of speech after which a batch is sent
_MAX_THREADS = 4  # beyond this each worker gets more cores instead, which bounds memory


class Task(NamedTuple):
    model: str  # or DEFAULT
    language: str | None
    trained: Mapping[str, str]  # the models that may bid, by their languages
    broad: str  # the model for any other language
    vocabulary: tuple[str, ...]


class Workers(Protocol):
    executor: Executor
    batch: int

    def capacity(self) -> int:
        """How many batches may be in flight."""

    def place(self, model: Path) -> tuple[Path, int]:
        """Make a model available to the workers. Returns its folder as they see it, and how many threads share it."""


class LocalWorkers:
    """A thread pool. The runtimes release the GIL, and threads share one copy of the weights."""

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


class MissingModelError(Exception):
    """A worker needs the model of this name. Models are fetched only once some speech calls for them."""


def recognise(folders: Mapping[str, Path], threads: int, task: Task, windows: Sequence[Window]) -> Recognised:
    """What a worker does for one batch."""

    def named(name: str) -> Recogniser:
        if name not in folders:
            raise MissingModelError(name)
        return load(folders[name], threads, task.vocabulary)

    if task.model == DEFAULT:
        return Router(named, task.trained, task.broad).recognise(windows)
    recogniser = named(task.model)
    if task.language and not knows(recogniser, task.language):
        raise UnreadableError(f"{Path(task.model).name} does not know the language '{task.language}'")
    return recognise_all(recogniser, windows, [task.language] if task.language else [])
