"""Long work, one job after another in a process of its own: searches stay quick, and it can be stopped at once."""

import json
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated, Literal

from fastapi import Depends, Request
from pydantic import ConfigDict

from raadi.archive import Archive
from raadi.errors import BusyError, NotFoundError, RaadiError
from raadi.store.home import UPLOAD_NAME

MOST_OPEN = 50  # jobs that are not yet finished
PATIENCE = 3600  # seconds for which an open upload may get no bytes
_DELETE_ATTEMPTS = 25
_FINISHED = ("done", "failed", "cancelled")
# An upload's state outlives the server as a hidden file: in its folder or, since that is deleted first, beside it.
_OPEN, _WAITING, _CANCELLED = ".open", ".waiting", ".cancelled"


@dataclass
class Job:
    __pydantic_config__ = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str  # of an upload, its folder's name too
    kind: Literal["upload", "index", "train"] = "upload"
    state: Literal["open", "waiting", "running", "done", "failed", "cancelled"] = "open"
    files: list[str] = field(default_factory=list)  # that were uploaded
    paths: list[str] = field(default_factory=list)  # that are indexed where they lie
    language: str | None = None
    model: str | None = None  # the folder of one to train, or to transcribe the language's recordings with
    stage: str = ""
    share: float | None = None  # of that stage
    failed: dict[str, str] = field(default_factory=dict)  # each file with its cause
    notes: list[str] = field(default_factory=list)


class Jobs:
    def __init__(self, archive: Archive) -> None:
        self._all: dict[str, Job] = {}
        self._heard: dict[str, float] = {}  # when each open upload last got bytes
        self._archive, self._root = archive, archive.home.uploads
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._lock, self._is_closed = threading.RLock(), False
        self._running: tuple[Job, subprocess.Popen[bytes]] | None = None
        self._threads = [threading.Thread(target=self._work, daemon=True)]
        self._threads[0].start()
        with suppress(OSError):  # a read-only archive can resume nothing
            self._resume()

    def __getitem__(self, name: str) -> Job:
        if name not in self._all:
            raise NotFoundError("there is no such upload or job")
        return self._all[name]

    def listed(self) -> list[Job]:
        for job in list(self._all.values()):
            if job.state == "open" and time.monotonic() - self._heard[job.id] > PATIENCE:
                self._abandon(job, "nothing was sent for an hour")
        return list(self._all.values())

    def folder(self, job: Job) -> Path:
        return self._root / job.id

    def open(self) -> Job:
        job = Job(self.new_id())
        self.folder(job).mkdir(0o700, parents=True)
        (self.folder(job) / _OPEN).touch()
        self.keep_open(job)
        self._all[job.id] = job
        return job

    def keep_open(self, job: Job) -> None:
        self._heard[job.id] = time.monotonic()

    def new_id(self) -> str:
        if sum(job.state not in _FINISHED for job in self.listed()) >= MOST_OPEN:
            raise BusyError(f"{MOST_OPEN} uploads and other jobs are under way; wait for one, or cancel it")
        return f"{time.strftime('%Y-%m-%d')}-{secrets.token_hex(4)}"

    def start(self, job: Job) -> Job:
        with self._lock:
            if job.state != "open":
                raise BusyError("that upload was started already")
            if job.kind == "upload":
                (self.folder(job) / _WAITING).write_text(job.language or "")
                (self.folder(job) / _OPEN).unlink(missing_ok=True)
            job.state, self._all[job.id] = "waiting", job
        self._queue.put(job)
        return job

    def cancel(self, job: Job) -> None:
        """Stop a job. An upload's files, which are copies of the user's, are taken out again."""
        with self._lock:
            if job.state in _FINISHED:
                raise BusyError("that job has finished")
            if job.kind == "upload":
                self._cancelled_marker(job).touch()
            job.state = "cancelled"
            if self._running and self._running[0] is job:
                self._running[1].kill()
            elif job.kind == "upload":
                self._threads.append(thread := threading.Thread(target=self._discard, args=[job], daemon=True))
                thread.start()

    def dismiss(self, job: Job) -> None:
        """Cancel one that is under way, and stop listing one that is not."""
        if job.state in _FINISHED:
            self._all.pop(job.id, None)
        else:
            self.cancel(job)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._running:
                self._running[1].kill()
        self._queue.put(None)
        for thread in self._threads:
            thread.join(5)

    def _resume(self) -> None:
        """What the previous server left unfinished."""
        waiting = (Path(entry.path) for entry in self._archive.files(self._root) if entry.state == "waiting")
        markers = [*waiting, *self._root.glob(f"*/{_WAITING}"), *self._root.glob(f"*/{_OPEN}")]
        names = {file.relative_to(self._root).parts[0] for file in markers}
        names |= {file.stem[1:] for file in self._root.glob(f".*{_CANCELLED}")}
        for name in sorted(filter(UPLOAD_NAME.fullmatch, names)):  # cancelling deletes the folder: it must be raadi's
            folder = self._root / name
            job = Job(
                name, files=sorted(f.relative_to(folder).as_posix() for f in folder.rglob("[!.]*") if f.is_file())
            )
            if self._cancelled_marker(job).exists():
                self.cancel(job)
            elif (folder / _OPEN).exists() and not (folder / _WAITING).exists():
                self._all[name] = job
                self._abandon(job, "raadi was stopped while the files were being sent")
            elif folder.is_dir():
                job.language = (folder / _WAITING).read_text() or None if (folder / _WAITING).exists() else None
                self.start(job)

    def _abandon(self, job: Job, cause: str) -> None:
        self.cancel(job)
        job.notes = [f"{cause}, so none was added"]

    def _work(self) -> None:
        for job in iter(self._queue.get, None):
            with self._lock:
                if self._is_closed:
                    return
                if job.state != "waiting":
                    continue
                command = [sys.executable, "-m", "raadi.web.worker", str(self._archive.path)]
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                job.state, self._running = "running", (job, process)
            with suppress(BrokenPipeError), process:
                if process.stdin:
                    process.stdin.write(json.dumps(asdict(job)).encode())
                    process.stdin.close()
                self._follow(job, process.stdout or ())
            self._finish(job)

    def _follow(self, job: Job, lines: Iterable[bytes]) -> None:
        for line in lines:
            with self._lock, suppress(ValueError, TypeError):
                if job.state == "running":
                    vars(job).update(json.loads(line))

    def _finish(self, job: Job) -> None:
        with self._lock:
            self._running = None
            if job.state == "running" and not self._is_closed:
                job.state, job.notes = "failed", ["it stopped unexpectedly; the terminal may say why"]
        if job.kind == "upload" and job.state == "cancelled":
            self._discard(job)
        elif job.kind == "upload" and job.state in _FINISHED:
            with suppress(OSError):
                (self.folder(job) / _WAITING).unlink()

    def _cancelled_marker(self, job: Job) -> Path:
        return self._root / f".{job.id}{_CANCELLED}"

    def _discard(self, job: Job) -> None:
        archive, folder = self._archive, self.folder(job)
        # Windows cannot delete an open file, such as one whose aborted transfer has not yet been closed.
        for _ in range(_DELETE_ATTEMPTS):
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                break
            time.sleep(0.2)
        while archive.files(folder) and not self._is_closed:
            try:
                before = {entry.path for entry in archive.files()}
                archive.remove_counting(folder, keep_transcripts=True)
                # Earlier transcripts that its tapes had taken stand alone again.
                if freed := [entry.path for entry in archive.files() if entry.path not in before]:
                    self.start(Job(self.new_id(), "index", paths=freed))
            except RaadiError:
                time.sleep(1)
        if not self._is_closed:
            self._cancelled_marker(job).unlink(missing_ok=True)


async def _jobs(request: Request) -> Jobs:
    return request.app.state.jobs


Queue = Annotated[Jobs, Depends(_jobs)]
