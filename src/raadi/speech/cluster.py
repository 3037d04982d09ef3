"""Recognition and diarization on a Dask cluster. Workers are sent models and recordings: they need no shared disk."""

import logging
import re
import tempfile
import threading
import time
import uuid
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from raadi import models
from raadi.errors import RaadiError, UsageError, describe
from raadi.models.card import Card
from raadi.speech.batches import End
from raadi.speech.workers import Batch, LostError, Reader, Result, Task, work

try:
    import distributed
    from distributed.comm.core import CommClosedError

    from raadi.speech import remote_reading
except ImportError as error:
    raise RaadiError('--cluster needs raadi\'s "cluster" extra: in its folder, run pip install ".[cluster]"') from error

_CONNECT_TIMEOUT = 15  # seconds
_PIECE = 8 << 20  # bytes of a recording that are sent at a time
_MAX_READERS = 64


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    """A worker's temporary folder of models, removed when the worker exits."""
    return tempfile.TemporaryDirectory(prefix="raadi-")


def _on_worker(task: Task, place: remote_reading.Place) -> Result:
    here = {name: Path(_home().name) / folder for name, folder in task.folders.items()}
    threads = distributed.get_worker().state.nthreads
    try:
        return work(task._replace(folders=here), remote_reading.fetch(place), threads)
    except (MemoryError, OSError, RuntimeError) as error:  # these may pass, so the stretch is tried again
        raise LostError(describe(error)) from error


class _ModelPlugin(distributed.WorkerPlugin):
    """Writes a model's files. The scheduler runs it on every worker, including those that join later."""

    idempotent = True

    def __init__(self, name: str, folder: str, contents: dict[str, bytes]) -> None:
        """`folder` is relative to the worker's models, and the keys of `contents` are relative to `folder`."""
        self.name, self._folder, self._contents = name, folder, contents

    def setup(self, worker: Any) -> None:
        for name, content in self._contents.items():
            file = Path(_home().name, self._folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)


class _RemoteReader:
    """Has one worker decode a recording and detect its speech."""

    def __init__(self, pool: DaskWorkers, path: Path, heard_until: float, for_speakers: bool) -> None:
        self._pool, self._path, self._heard_until, self._for_speakers = pool, path, heard_until, for_speakers
        self._token, self._worker, self._is_closed = uuid.uuid4().hex, "", False

    def advance(self, heard_until: float) -> Future[Batch | End]:
        return self._pool.callers.submit(self._advance, heard_until)

    def close(self) -> None:
        self._is_closed = True
        if self._worker:
            self._pool.release(self._worker)
            self._pool.discards.append(self._pool.callers.submit(self._call, remote_reading.discard))

    def _advance(self, heard_until: float) -> Batch | End:
        try:
            if not self._worker:
                self._send()
        except OSError as error:
            return End(heard_until, error=describe(error))
        until = self._call(remote_reading.advance, heard_until)
        return until if isinstance(until, End) else Batch(until, remote_reading.Place(self._worker, self._token, until))

    def _send(self) -> None:
        with self._path.open("rb") as stream:
            while not (self._is_closed or (worker := self._pool.claim())):
                time.sleep(1)
            if not self._is_closed:
                self._worker = worker
                self._call(remote_reading.begin, self._path.suffix, self._heard_until, self._for_speakers)
            while not self._is_closed and (content := stream.read(_PIECE)):
                self._call(remote_reading.append, content)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._pool.client.run(function, self._token, *arguments, workers=[self._worker])[self._worker]
        except (KeyError, OSError) as error:
            raise LostError(f"{self._worker}: {describe(error)}") from error


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        self.client, self.executor = client, client.get_executor(pure=False)
        self.callers = ThreadPoolExecutor(_MAX_READERS, "cluster")
        self.discards: deque[Future[None]] = deque(maxlen=_MAX_READERS)
        self._placed: dict[Path, Path] = {}
        self._reading, self._lock = Counter[str](), threading.Lock()
        self._counted = 0.0, 0

    def capacity(self) -> int:
        """Twice the cluster's threads, so that none is idle while its next batch is in transit."""
        if time.monotonic() > self._counted[0]:
            self._counted = time.monotonic() + 1, 2 * max(sum(self.client.nthreads().values()), 1)
        return self._counted[1]

    def readers(self) -> int:
        """Reading takes about a tenth of the time of recognition, and more with a small model."""
        return min(self.capacity() // 8 + 1, _MAX_READERS)

    def open(self, path: Path, heard_until: float, for_speakers: bool) -> Reader:
        return _RemoteReader(self, path, heard_until, for_speakers)

    def claim(self) -> str:
        """The worker that reads the fewest recordings, which now reads one more; or "" if there is none."""
        workers = self.client.nthreads()
        with self._lock:
            worker = min(workers, key=self._reading.__getitem__, default="")
            self._reading[worker] += 1
        return worker

    def release(self, worker: str) -> None:
        with self._lock:
            self._reading[worker] -= 1

    def submit(self, task: Task, batch: Batch) -> Future[Result]:
        return self.executor.submit(partial(_on_worker, task, batch.speech))

    def place(self, model: Path) -> Path:
        if model not in self._placed:
            files = {file.relative_to(model): file for file in sorted(model.rglob("[!.]*")) if file.is_file()}
            if models.is_ctc(model) and Card.read(model).encoder:
                files |= {Path("encoder", file.name): file for file in sorted(models.encoder_of(model).iterdir())}
            checksum = 0
            for file in files.values():
                with file.open("rb") as stream:
                    while piece := stream.read(_PIECE):
                        checksum = zlib.crc32(piece, checksum)
            folder, plugin = Path(f"{checksum:08x}", model.name), f"raadi-{checksum:08x}-{model.name}"
            sent = self.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
            if plugin not in sent:  # by an earlier run
                contents = {name.as_posix(): file.read_bytes() for name, file in files.items()}
                self.client.register_plugin(_ModelPlugin(plugin, folder.as_posix(), contents))
            self._placed[model] = folder
        return self._placed[model]


@contextmanager
def connect(address: str) -> Iterator[DaskWorkers]:
    """Connect to a Dask scheduler. TLS comes from Dask's own configuration."""
    slashes = 2 if address.startswith(("tcp:", "tls:")) else 0
    if not re.fullmatch(r"((tcp|tls)://)?\S+:\d{1,5}", address) or address.count("/") != slashes:
        raise UsageError(f"'{address}' is not a scheduler's address, such as tcp://127.0.0.1:8786")
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise RaadiError(f"no Dask scheduler answers at {address}: {describe(error)}") from error
    remote = DaskWorkers(client)
    try:
        if not client.nthreads():
            logging.getLogger("raadi").warning("waiting for workers to join %s", address)
        yield remote
    except (distributed.KilledWorker, CommClosedError, CancelledError) as error:
        raise RaadiError(f"the cluster failed ({describe(error)}); run the same command to go on") from error
    finally:
        remote.executor.shutdown(wait=False)
        wait(remote.discards, _CONNECT_TIMEOUT)
        remote.callers.shutdown(wait=False, cancel_futures=True)
        client.close()
