"""Recognition on a Dask cluster. Workers are sent the model and the audio, so they need no shared disk."""

import logging
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from raadi import models
from raadi.errors import RaadiError, UsageError, describe
from raadi.models.card import Card
from raadi.speech.workers import BATCH

try:
    import distributed
    from distributed.comm.core import CommClosedError
except ImportError as error:
    raise RaadiError('--cluster needs raadi\'s "cluster" extra: in its folder, run pip install ".[cluster]"') from error

_CONNECT_TIMEOUT = 15  # seconds


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    """A worker's temporary folder of models, removed when the worker exits."""
    return tempfile.TemporaryDirectory(prefix="raadi-")


def _on_worker(task: Callable[..., Any], folders: dict[str, Path], threads: int, *arguments: Any) -> Any:
    """Run a task with the worker's own model folders and thread count, in place of the coordinator's."""
    here = {name: Path(_home().name) / folder for name, folder in folders.items()}
    return task(here, distributed.get_worker().state.nthreads, *arguments)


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


class DaskWorkers(Executor):
    def __init__(self, client: Any) -> None:
        self.executor: Executor = self
        self.batch, self._client, self._inner = BATCH, client, client.get_executor(pure=False, retries=3)
        self._placed: dict[Path, Path] = {}

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return self._inner.submit(_on_worker, task, *arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._inner.shutdown(wait=False)

    def capacity(self) -> int:
        """Twice the cluster's threads, so that none is idle while its next batch is in transit."""
        return 2 * max(sum(self._client.nthreads().values()), 1)

    def place(self, model: Path) -> tuple[Path, int]:
        if model not in self._placed:
            files = {file.relative_to(model): file for file in sorted(model.rglob("[!.]*")) if file.is_file()}
            if models.is_ctc(model) and Card.read(model).encoder:
                files |= {Path("encoder", file.name): file for file in sorted(models.encoder_of(model).iterdir())}
            contents = {name.as_posix(): file.read_bytes() for name, file in files.items()}
            checksum = 0
            for content in contents.values():
                checksum = zlib.crc32(content, checksum)
            folder = Path(f"{checksum:08x}", model.name)
            self._client.register_plugin(_ModelPlugin(f"raadi-{checksum:08x}", folder.as_posix(), contents))
            self._placed[model] = folder
        return self._placed[model], 1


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
        remote.shutdown()
        client.close()
