"""Keep a pool of workers busy with the batches of many recordings, and give each recording's results in order."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing
from itertools import islice
from pathlib import Path
from typing import Any

from raadi import models
from raadi.errors import RaadiError, UnreadableError, describe
from raadi.models.known import BROAD_RECOGNISER, DEFAULT, DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER
from raadi.records import OnProgress, quiet
from raadi.speech.batches import End
from raadi.speech.jobs import Job, Part
from raadi.speech.workers import Batch, LostError, MissingModelError, Reader, Result, Task, Workers, local_workers

_BACKLOG = 4  # times the capacity: finished batches that may wait behind slow ones
_MAX_LOSSES = 3  # of one recording's reader, with no progress between them


def run(jobs: Iterable[Job], cluster: str | None = None, on_progress: OnProgress = quiet) -> Iterator[Part]:
    """Locally, or on the Dask scheduler at the address `cluster`.

    Parts of different jobs may alternate, but the last parts come in the order of the jobs.
    """
    with _workers(cluster) as pool, closing(_Schedule(pool, _Dispatcher(pool, on_progress), jobs)) as schedule:
        while schedule.start_more() or schedule.wait():
            yield from schedule.collect()


def _workers(cluster: str | None) -> AbstractContextManager[Workers]:
    if not cluster:
        return local_workers()
    from raadi.speech.cluster import connect  # Dask is an optional extra

    return connect(cluster)


class _Dispatcher:
    """Gives batches to the workers, and each model when the first batch needs it."""

    def __init__(self, pool: Workers, on_progress: OnProgress) -> None:
        self._pool, self._on_progress = pool, on_progress
        self._folders: dict[str, Path] = {}
        self._trained, self._broad = models.trained(), BROAD_RECOGNISER

    def submit(self, job: Job, batch: Batch) -> Future[Result]:
        self._provide(job.model)
        task = Task(job.model, job.language, self._trained, self._broad, job.vocabulary, dict(self._folders))
        return self._pool.submit(task, batch)

    def provide_or_do_without(self, model: str) -> None:
        """One stretch in another language must not stop a run on a machine that is offline."""
        if model not in (self._broad, *self._trained.values()):
            return  # another batch has found it missing
        try:
            self._provide(model)
        except RaadiError as error:
            logging.getLogger("raadi").warning("%s takes the place of %s: %s", LANGUAGE_IDENTIFIER, model, error)
            self._trained = {language: name for language, name in self._trained.items() if name != model}
            self._broad = LANGUAGE_IDENTIFIER if model == self._broad else self._broad

    def _provide(self, model: str) -> None:
        for name in (DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER) if model == DEFAULT else (model,):
            if name not in self._folders:
                self._folders[name] = self._pool.place(models.fetch(name, self._on_progress))


class _Stream:
    """One job under way."""

    def __init__(self, job: Job, pool: Workers, dispatcher: _Dispatcher) -> None:
        self.job, self._pool, self._dispatcher = job, pool, dispatcher
        self._heard_until, self._losses = job.heard_until, 0
        self._open()

    def _open(self) -> None:
        self.reader: Reader = self._pool.open(self.job.path, self._heard_until, self.job.finds_speakers)
        self.reading: Future[Batch | End] | None = None
        self.pending: deque[tuple[Batch, Future[Result]]] = deque()
        self.end: End | None = None

    def advance(self) -> None:
        self.reading = self.reader.advance(self._heard_until)

    def futures(self, most_pending: int | None = None) -> list[Future[Any]]:
        return [*filter(None, [self.reading]), *(future for _, future in islice(self.pending, most_pending))]

    def collect(self) -> Iterator[Part]:
        try:
            self._submit()
            while self.pending and self.pending[0][1].done() and not _missing_model(self.pending[0][1]):
                part = self._part(*self.pending.popleft())
                self._heard_until, self._losses = part.until, 0
                yield part
        except LostError as error:
            if self._losses == _MAX_LOSSES:
                raise RaadiError(f"workers keep failing on {self.job.path} ({error})") from error
            self._losses += 1
            self.close()
            self._open()

    def close(self) -> None:
        for future in self.futures():
            future.cancel()
        self.reader.close()

    def _submit(self) -> None:
        if self.reading and self.reading.done():
            if isinstance(batch := self.reading.result(), End):
                self.end = batch
            else:
                self.pending.append((batch, self._dispatcher.submit(self.job, batch)))
            self.reading = None
        for place, (batch, future) in enumerate(list(self.pending)):
            if model := _missing_model(future):
                self._dispatcher.provide_or_do_without(model)
                self.pending[place] = batch, self._dispatcher.submit(self.job, batch)

    def _part(self, batch: Batch, future: Future[Result]) -> Part:
        try:
            return Part(self.job, batch.until, **future.result()._asdict())
        except UnreadableError as error:
            return Part(self.job, batch.until, error=describe(error))


class _Schedule:
    def __init__(self, pool: Workers, dispatcher: _Dispatcher, jobs: Iterable[Job]) -> None:
        self._pool, self._dispatcher, self._jobs = pool, dispatcher, iter(jobs)
        self._active: list[_Stream] = []
        self._unended: deque[_Stream] = deque()  # whose last parts are still to be given

    def start_more(self) -> bool:
        """Read one more batch if there is room, of the earliest job that can give one."""
        futures, capacity = self._futures(), self._pool.capacity()
        if sum(not future.done() for future in futures) >= capacity or len(futures) >= _BACKLOG * capacity:
            return False
        unread = [stream for stream in self._active if not stream.end]
        stream = next((stream for stream in unread if not stream.reading), None)
        if not stream and len(unread) < self._pool.readers() and (job := next(self._jobs, None)):
            stream = _Stream(job, self._pool, self._dispatcher)
            self._active.append(stream)
            self._unended.append(stream)
        if stream:
            stream.advance()
        return bool(stream)

    def wait(self) -> bool:
        """Until there may be something to collect or to start. False once all jobs are done."""
        running = [future for future in self._futures() if not future.done()]
        awaited = [future for stream in self._active for future in stream.futures(most_pending=1)]
        wait(running + awaited, return_when=FIRST_COMPLETED)
        return bool(self._active)

    def collect(self) -> Iterator[Part]:
        for stream in list(self._active):
            yield from stream.collect()
            if stream.end and not stream.pending:
                stream.close()
                self._active.remove(stream)
        while self._unended and (end := self._unended[0].end) and not self._unended[0].pending:
            yield Part(self._unended.popleft().job, last=True, **end._asdict())

    def close(self) -> None:
        for stream in self._active:
            stream.close()

    def _futures(self) -> list[Future[Any]]:
        return [future for stream in self._active for future in stream.futures()]


def _missing_model(future: Future[Result]) -> str | None:
    error = future.exception() if future.done() else None
    return str(error) if isinstance(error, MissingModelError) else None
