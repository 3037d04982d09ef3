"""Transcribe many files in parallel batches, and yield the results in order."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from raadi import models
from raadi.errors import RaadiError, UnreadableError, describe
from raadi.language import AUTO, language_code
from raadi.models.known import BROAD_RECOGNISER, DEFAULT, DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER
from raadi.readers.audio import Audio
from raadi.readers.transcripts import in_order
from raadi.records import OnProgress, Progress, Segment, Transcript, quiet
from raadi.speech.coverage import Gap, Recognised
from raadi.speech.windows import Window, windows_of
from raadi.speech.workers import MissingModelError, Task, Workers, local_workers, recognise
from raadi.times import listed

_LEAST_BATCH = 15  # seconds


@dataclass(frozen=True)
class Job:
    path: Path
    model: str  # its name or folder; or DEFAULT, with no language
    language: str | None = None
    heard_until: float = 0.0  # seconds already transcribed by an earlier run
    vocabulary: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    """The next stretch of a job's transcript. A job's final part has `last` set."""

    job: Job
    until: float
    segments: list[Segment] = field(default_factory=list)
    last: bool = False
    note: str | None = None  # what could not be decoded
    error: str | None = None
    envelope: bytes = b""  # of the whole recording, in the last part
    gaps: list[Gap] = field(default_factory=list)  # speech that got no words
    models: tuple[str, ...] = ()  # that DEFAULT chose


class _Pending(NamedTuple):
    part: Part
    future: Future[Recognised] | None = None
    windows: Sequence[Window] = ()


class _Dispatcher:
    """Gives batches to the workers, and each model when the first batch needs it."""

    def __init__(self, pool: Workers, on_progress: OnProgress) -> None:
        self.pool, self._on_progress = pool, on_progress
        self._folders: dict[str, Path] = {}
        self._threads, self._trained, self._broad = 1, models.trained(), BROAD_RECOGNISER

    def provide(self, model: str) -> None:
        for name in (DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER) if model == DEFAULT else (model,):
            if name not in self._folders:
                self._folders[name], self._threads = self.pool.place(models.fetch(name, self._on_progress))

    def submit(self, part: Part, windows: Sequence[Window]) -> _Pending:
        self.provide(part.job.model)
        task = Task(part.job.model, part.job.language, self._trained, self._broad, part.job.vocabulary)
        future = self.pool.executor.submit(recognise, dict(self._folders), self._threads, task, windows)
        return _Pending(part, future, windows)

    def result(self, pending: _Pending) -> Part:
        try:
            return replace(pending.part, **pending.future.result()._asdict()) if pending.future else pending.part
        except MissingModelError as error:
            self._provide_or_do_without(str(error))
            return self.result(self.submit(pending.part, pending.windows))
        except UnreadableError as error:
            return replace(pending.part, error=describe(error))

    def _provide_or_do_without(self, model: str) -> None:
        """One stretch in another language must not stop a run on a machine that is offline."""
        if model not in (self._broad, *self._trained.values()):
            return  # another batch has found it missing
        try:
            self.provide(model)
        except RaadiError as error:
            logging.getLogger("raadi").warning("%s takes the place of %s: %s", LANGUAGE_IDENTIFIER, model, error)
            self._trained = {language: name for language, name in self._trained.items() if name != model}
            self._broad = LANGUAGE_IDENTIFIER if model == self._broad else self._broad


def run(jobs: Iterable[Job], cluster: str | None = None, on_progress: OnProgress = quiet) -> Iterator[Part]:
    """Each job's parts in order, recognised locally or on the Dask scheduler at the address `cluster`."""
    pending: deque[_Pending] = deque()
    with _workers(cluster) as pool:
        dispatcher = _Dispatcher(pool, on_progress)
        for job in jobs:
            for submitted in _submit(dispatcher, job):
                pending.append(submitted)
                yield from _make_room(dispatcher, pending)
        while pending:
            yield dispatcher.result(pending.popleft())


def transcribe(
    path: str | PathLike[str], *, language: str | None = None, model: str | PathLike[str] | None = None
) -> Transcript:
    """Transcribe one recording, without an archive."""
    (result,) = transcribe_all([Path(path)], language, model)
    if isinstance(result, UnreadableError):
        raise result
    return result


def transcribe_all(
    paths: Sequence[Path],
    language: str | None,
    model: str | PathLike[str] | None,
    on_progress: OnProgress = quiet,
) -> Iterator[Transcript | UnreadableError]:
    """For each file in order, its transcript or its error."""
    code = language_code(language or AUTO)
    durations = []
    for path in paths:
        try:
            durations.append(Audio(path).duration)
        except (UnreadableError, OSError):
            durations.append(0.0)  # reported when its turn comes
    name = models.resolve(model or DEFAULT)
    name = models.available_default(code, on_progress) if name == DEFAULT else name
    segments, gaps, seconds_done, total = list[Segment](), list[Gap](), 0.0, sum(durations)
    error: str | None = None
    on_progress(Progress("Transcribing", 0, total))
    for part in run((Job(path, name, None if code == AUTO else code) for path in paths), on_progress=on_progress):
        segments.extend(part.segments)
        gaps.extend(part.gaps)
        error = error or part.error
        on_progress(Progress("Transcribing", min(seconds_done + part.until, total), total, part.job.path.name))
        if part.last:
            for note in filter(None, (part.note, listed("speech got no words at", gaps))):
                logging.getLogger("raadi").warning("%s: %s", part.job.path, note)
            yield (
                UnreadableError(f"{part.job.path}: {error}")
                if error
                else Transcript(in_order(segments), gaps=tuple(gaps))
            )
            error, segments, gaps, seconds_done = None, [], [], seconds_done + durations.pop(0)


def _workers(cluster: str | None) -> AbstractContextManager[Workers]:
    if not cluster:
        return local_workers()
    from raadi.speech.cluster import connect  # Dask is an optional extra

    return connect(cluster)


def _submit(dispatcher: _Dispatcher, job: Job) -> Iterator[_Pending]:
    try:
        audio = Audio(job.path)
        remaining = (window for window in windows_of(audio) if window.end > job.heard_until)
        for batch in _batches(remaining, dispatcher.pool):
            yield dispatcher.submit(Part(job, batch[-1].end), batch)
        note = listed("no sound could be decoded at", audio.gaps)
        yield _Pending(Part(job, audio.seconds_read, last=True, note=note, envelope=audio.envelope))
    except (UnreadableError, OSError) as error:
        yield _Pending(Part(job, job.heard_until, last=True, error=describe(error)))


def _make_room(dispatcher: _Dispatcher, pending: deque[_Pending]) -> Iterator[Part]:
    """Yield finished parts in order, and block until another batch may be submitted.

    Any finished batch frees a slot. Results that wait behind a slow batch are capped at four times the capacity.
    """
    capacity = dispatcher.pool.capacity()
    while pending:
        running = [future for _, future, _ in pending if future and not future.done()]
        if pending[0].future not in running or len(pending) > 4 * capacity:
            yield dispatcher.result(pending.popleft())
        elif len(running) > capacity:
            wait(running, return_when=FIRST_COMPLETED)
        else:
            return


def _batches(stream: Iterable[Window], pool: Workers) -> Iterator[list[Window]]:
    """Little speech is never left alone at the end: it needs the rest for language ID."""
    full, batch = list[Window](), list[Window]()
    for window in stream:
        batch.append(window)
        seconds = sum(window.seconds for window in batch)
        if full and seconds >= _LEAST_BATCH:
            yield full
            full = []
        if seconds >= pool.batch:
            full, batch = batch, []
    if full or batch:
        yield full + batch
