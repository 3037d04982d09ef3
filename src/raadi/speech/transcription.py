"""Transcribe many files in parallel batches, and yield the results in order."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from raadi import models
from raadi.errors import UnreadableError, describe
from raadi.language import AUTO, language_code
from raadi.readers.audio import Audio
from raadi.readers.transcripts import in_order
from raadi.records import OnProgress, Progress, Segment, Transcript, quiet
from raadi.speech.windows import Window, windows_of
from raadi.speech.workers import Workers, local_workers, recognise
from raadi.times import clock


@dataclass(frozen=True)
class Job:
    path: Path
    model: Path
    language: str | None = None
    heard_until: float = 0.0  # seconds already transcribed by an earlier run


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


_Pending = tuple[Part, Future[list[Segment]] | None]


def run(jobs: Iterable[Job], cluster: str | None = None) -> Iterator[Part]:
    """Each job's parts in order, recognised locally or on the Dask scheduler at the address `cluster`."""
    pending: deque[_Pending] = deque()
    with _workers(cluster) as pool:
        for job in jobs:
            for submitted in _submit(pool, job):
                pending.append(submitted)
                yield from _make_room(pending, pool.capacity())
        while pending:
            yield _result(*pending.popleft())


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
    folder = models.fetch(model or models.default_for(code), on_progress)
    segments, seconds_done, total = list[Segment](), 0.0, sum(durations)
    error: str | None = None
    on_progress(Progress("Transcribing", 0, total))
    for part in run(Job(path, folder, None if code == AUTO else code) for path in paths):
        segments.extend(part.segments)
        error = error or part.error
        on_progress(Progress("Transcribing", min(seconds_done + part.until, total), total, part.job.path.name))
        if part.last:
            if part.note:
                logging.getLogger("raadi").warning("%s: %s", part.job.path, part.note)
            yield (UnreadableError(f"{part.job.path}: {error}") if error else Transcript(in_order(segments)))
            error, segments, seconds_done = None, [], seconds_done + durations.pop(0)


def _workers(cluster: str | None) -> AbstractContextManager[Workers]:
    if not cluster:
        return local_workers()
    from raadi.speech.cluster import connect  # Dask is an optional extra

    return connect(cluster)


def _submit(pool: Workers, job: Job) -> Iterator[_Pending]:
    try:
        audio, model = Audio(job.path), pool.place(job.model)
        remaining = (window for window in windows_of(audio) if window.end > job.heard_until)
        for batch in _batches(remaining, pool.batch):
            yield Part(job, batch[-1].end), pool.executor.submit(recognise, *model, batch, job.language)
        yield Part(job, audio.seconds_read, last=True, note=_gap_note(audio), envelope=audio.envelope), None
    except (UnreadableError, OSError) as error:
        yield Part(job, job.heard_until, last=True, error=describe(error)), None


def _make_room(pending: deque[_Pending], capacity: int) -> Iterator[Part]:
    """Yield finished parts in order, and block until another batch may be submitted.

    Any finished batch frees a slot. Results that wait behind a slow batch are capped at four times the capacity.
    """
    while pending:
        running = [future for _, future in pending if future and not future.done()]
        if pending[0][1] not in running or len(pending) > 4 * capacity:
            yield _result(*pending.popleft())
        elif len(running) > capacity:
            wait(running, return_when=FIRST_COMPLETED)
        else:
            return


def _result(part: Part, future: Future[list[Segment]] | None) -> Part:
    try:
        return replace(part, segments=future.result()) if future else part
    except UnreadableError as error:
        return replace(part, error=describe(error))


def _gap_note(audio: Audio) -> str | None:
    if not audio.gaps:
        return None
    gaps = ", ".join(f"{clock(start)}–{clock(end)}" for start, end in audio.gaps[:10])
    more = " and later" if len(audio.gaps) > 10 else ""
    return f"no sound could be decoded at {gaps}{more}"


def _batches(stream: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """Batches of `size`, but never one window alone at the end: a short one needs the others for language ID."""
    buffer: list[Window] = []
    for window in stream:
        buffer.append(window)
        if len(buffer) == size + 2:
            yield buffer[:size]
            buffer = buffer[size:]
    if len(buffer) > size:
        yield buffer[:-2]
        buffer = buffer[-2:]
    if buffer:
        yield buffer
