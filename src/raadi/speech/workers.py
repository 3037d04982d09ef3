"""The interface to a pool of recognition workers, and its local implementation. cluster.py has the one for Dask."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from raadi.errors import UnreadableError
from raadi.machine import cores
from raadi.models.known import DEFAULT
from raadi.speech.batches import End, read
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
    folders: Mapping[str, Path]  # of the models that have been placed


class Batch(NamedTuple):
    until: float  # seconds
    speech: Any  # its windows or, on a cluster, where they are


class MissingModelError(Exception):
    """A worker needs the model of this name. Models are fetched only once some speech calls for them."""


class LostError(Exception):
    """A worker has failed, or is gone with the batches that it had read."""


class Reader(Protocol):
    def advance(self, heard_until: float) -> Future[Batch | End]:
        """The next batch. Those up to `heard_until` will not be asked for again."""

    def close(self) -> None: ...


class Workers(Protocol):
    def capacity(self) -> int:
        """How many batches may be in flight."""

    def readers(self) -> int:
        """How many recordings may be read at once."""

    def place(self, model: Path) -> Path:
        """Make a model available to the workers. Returns its folder as they know it."""

    def open(self, path: Path, heard_until: float) -> Reader: ...

    def submit(self, task: Task, batch: Batch) -> Future[Recognised]: ...


class _LocalReader:
    """On the caller's thread, where Ctrl-C stops it even amid hours without speech."""

    def __init__(self, path: Path, heard_until: float, seconds: float) -> None:
        self._batches = read(path, heard_until, seconds)

    def advance(self, heard_until: float) -> Future[Batch | End]:
        future, windows = Future[Batch | End](), next(self._batches)
        future.set_result(windows if isinstance(windows, End) else Batch(windows[-1].end, windows))
        return future

    def close(self) -> None:
        self._batches.close()


class LocalWorkers:
    """A thread pool. The runtimes release the GIL, and threads share one copy of the weights."""

    def __init__(self) -> None:
        self._threads = min(cores(), _MAX_THREADS)
        self.executor = ThreadPoolExecutor(self._threads, "recogniser")

    def capacity(self) -> int:
        return self._threads + 1

    def readers(self) -> int:
        return 1

    def place(self, model: Path) -> Path:
        return model

    def open(self, path: Path, heard_until: float) -> Reader:
        from raadi.models.runtime import has_gpu

        return _LocalReader(path, heard_until, _GPU_BATCH if has_gpu() else BATCH)

    def submit(self, task: Task, batch: Batch) -> Future[Recognised]:
        return self.executor.submit(recognise, task, batch.speech, self._threads, self.executor)


@contextmanager
def local_workers() -> Iterator[Workers]:
    local = LocalWorkers()
    try:
        yield local
    finally:
        local.executor.shutdown(cancel_futures=True)


def recognise(task: Task, windows: Sequence[Window], threads: int, helpers: Executor | None = None) -> Recognised:
    """What a worker does for one batch. `threads` share each model, and those of `helpers` may take a window."""

    def named(name: str) -> Recogniser:
        if name not in task.folders:
            raise MissingModelError(name)
        return load(task.folders[name], threads, task.vocabulary)

    if task.model == DEFAULT:
        return Router(named, task.trained, task.broad, helpers).recognise(windows)
    recogniser = named(task.model)
    if task.language and not knows(recogniser, task.language):
        raise UnreadableError(f"{Path(task.model).name} does not know the language '{task.language}'")
    return recognise_all(recogniser, windows, [task.language] if task.language else [])
