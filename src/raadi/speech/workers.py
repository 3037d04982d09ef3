"""The interface to a pool of recognition workers, and its local implementation. cluster.py has the one for Dask."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from raadi.diarization.segmentation import Excerpt, pieces_of
from raadi.errors import UnreadableError
from raadi.machine import cores
from raadi.models.known import DEFAULT
from raadi.speech.batches import End, Speech, end_of, read
from raadi.speech.coverage import Recognised, recognise_all
from raadi.speech.recogniser import Recogniser, knows, load
from raadi.speech.routing import Router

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
    speech: Any  # its Speech or, on a cluster, where that is


class Diarized(NamedTuple):
    pieces: np.ndarray


Result = Recognised | Diarized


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

    def open(self, path: Path, heard_until: float, for_speakers: bool) -> Reader: ...

    def submit(self, task: Task, batch: Batch) -> Future[Result]: ...


class _LocalReader:
    """On the caller's thread, where Ctrl-C stops it even amid hours without speech."""

    def __init__(self, path: Path, heard_until: float, seconds: float, for_speakers: bool) -> None:
        self._batches = read(path, heard_until, seconds, for_speakers)

    def advance(self, heard_until: float) -> Future[Batch | End]:
        future, speech = Future[Batch | End](), next(self._batches)
        future.set_result(speech if isinstance(speech, End) else Batch(end_of(speech), speech))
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

    def open(self, path: Path, heard_until: float, for_speakers: bool) -> Reader:
        from raadi.models.runtime import has_gpu

        return _LocalReader(path, heard_until, _GPU_BATCH if not for_speakers and has_gpu() else BATCH, for_speakers)

    def submit(self, task: Task, batch: Batch) -> Future[Result]:
        return self.executor.submit(work, task, batch.speech, self._threads, self.executor)


@contextmanager
def local_workers() -> Iterator[Workers]:
    local = LocalWorkers()
    try:
        yield local
    finally:
        local.executor.shutdown(cancel_futures=True)


def work(task: Task, speech: Speech, threads: int, helpers: Executor | None = None) -> Result:
    """What a worker does for one batch. `threads` share each model, and those of `helpers` may take a window."""
    if isinstance(speech, Excerpt):
        return Diarized(pieces_of(speech, task.folders[task.model]))

    def named(name: str) -> Recogniser:
        if name not in task.folders:
            raise MissingModelError(name)
        return load(task.folders[name], threads, task.vocabulary)

    if task.model == DEFAULT:
        return Router(named, task.trained, task.broad, helpers).recognise(speech)
    recogniser = named(task.model)
    if task.language and not knows(recogniser, task.language):
        raise UnreadableError(f"{Path(task.model).name} does not know the language '{task.language}'")
    return recognise_all(recogniser, speech, [task.language] if task.language else [])
