"""Uploads, indexed one after another in a process of their own: searches stay quick, and it can be stopped at once."""

import json
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

from raadi.archive import Archive
from raadi.errors import BusyError, NotFoundError
from raadi.store.home import UPLOAD_NAME

MOST_OPEN = 50  # uploads that are not yet finished
_DELETE_ATTEMPTS = 25
_FINISHED = ("done", "failed", "cancelled")


@dataclass
class Job:
    id: str  # its folder's name too
    state: str = "open"  # then waiting, running, and one of done, failed and cancelled
    files: list[str] = field(default_factory=list)
    language: str | None = None
    stage: str = ""
    share: float | None = None  # of that stage
    failed: dict[str, str] = field(default_factory=dict)  # each file with its cause
    notes: list[str] = field(default_factory=list)


class Jobs:
    def __init__(self, archive: Archive) -> None:
        self.all: dict[str, Job] = {}
        self._archive, self._root = archive, archive.home.uploads
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._lock, self._is_closed = threading.Lock(), False
        self._running: tuple[Job, subprocess.Popen[bytes]] | None = None
        # Resume the uploads that the previous server left unfinished.
        waiting = (Path(entry.path) for entry in archive.files(self._root) if entry.state == "waiting")
        names = {file.relative_to(self._root).parts[0] for file in [*waiting, *self._root.glob("*/.waiting")]}
        for name in filter(UPLOAD_NAME.fullmatch, names):  # cancelling deletes the folder, so it must be raadi's
            marker = self._root / name / ".waiting"
            job = self.all[name] = Job(name, files=sorted(file.name for file in marker.parent.glob("[!.]*")))
            self.start(job, (marker.read_text() or None) if marker.exists() else None)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def __getitem__(self, name: str) -> Job:
        if name not in self.all:
            raise NotFoundError("there is no such upload")
        return self.all[name]

    def folder(self, job: Job) -> Path:
        return self._root / job.id

    def open(self) -> Job:
        if sum(job.state not in _FINISHED for job in self.all.values()) >= MOST_OPEN:
            raise BusyError(f"{MOST_OPEN} uploads are under way; wait for one, or cancel it")
        job = Job(f"{time.strftime('%Y-%m-%d')}-{secrets.token_hex(4)}")
        self.folder(job).mkdir(0o700, parents=True)
        self.all[job.id] = job
        return job

    def start(self, job: Job, language: str | None) -> None:
        if job.state != "open":
            raise BusyError("that upload was started already")
        job.state, job.language = "waiting", language
        with suppress(OSError):
            (self.folder(job) / ".waiting").write_text(language or "")
        self._queue.put(job)

    def cancel(self, job: Job) -> None:
        """Stop a job and delete its files, which are copies of the user's."""
        with self._lock:
            if job.state in _FINISHED:
                raise BusyError("that upload has finished")
            job.state = "cancelled"
            if self._running and self._running[0] is job:
                self._running[1].kill()
            else:
                self._queue.put(job)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._running:
                self._running[1].kill()
        self._queue.put(None)
        self._thread.join(5)

    def _work(self) -> None:
        for job in iter(self._queue.get, None):
            with self._lock:
                if self._is_closed:
                    return
                if job.state == "waiting":
                    arguments = [str(self._archive.path), str(self.folder(job)), job.language or ""]
                    command = [sys.executable, "-m", "raadi.web.indexer", *arguments]
                    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
                    job.state, self._running = "running", (job, process)
            if self._running:
                with process:
                    self._follow(job, process.stdout or ())
                self._running = None
            if job.state == "cancelled":
                self._discard(job)
            elif not self._is_closed:
                with suppress(OSError):
                    (self.folder(job) / ".waiting").unlink()
                if job.state == "running":
                    job.state, job.notes = "failed", ["indexing stopped unexpectedly; the terminal may say why"]

    def _follow(self, job: Job, lines: Iterable[bytes]) -> None:
        for line in lines:
            with self._lock, suppress(ValueError):
                if job.state == "running":
                    vars(job).update(json.loads(line))

    def _discard(self, job: Job) -> None:
        # Windows cannot delete an open file, such as one whose aborted transfer has not yet been closed.
        for _ in range(_DELETE_ATTEMPTS):
            shutil.rmtree(self.folder(job), ignore_errors=True)
            if not self.folder(job).exists():
                break
            time.sleep(0.2)
        while self._archive.files(self.folder(job)) and not self._is_closed:
            try:
                self._archive.remove(self.folder(job))
            except BusyError:
                time.sleep(1)
