"""On a cluster's worker: take a copy of a recording, read it into batches, and hand those to other workers.

This runs beside Dask's tasks and not as one, so that reading never waits for a thread behind a recognition.
"""

import asyncio
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import distributed
from distributed.protocol.serialize import Serialize
from distributed.utils import sync

from raadi.speech.batches import End, Speech, end_of, read
from raadi.speech.workers import BATCH, LostError

_ABANDONED = 3600  # seconds without a call, after which a copy is deleted: its coordinator was killed


class Place(NamedTuple):
    """Where a batch is."""

    worker: str
    token: str
    until: float


class _Copy:
    def __init__(self, suffix: str, heard_until: float, for_speakers: bool) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="raadi-", ignore_cleanup_errors=True)
        self.file = Path(self.folder.name, f"recording{suffix}")
        self.file.touch()
        self.stream: Generator[Speech | End] = read(self.file, heard_until, BATCH, for_speakers)
        self.batches: dict[float, Speech] = {}
        self.expiry: asyncio.TimerHandle | None = None


_copies: dict[str, _Copy] = {}


async def begin(token: str, suffix: str, heard_until: float, for_speakers: bool, dask_worker: Any) -> None:
    dask_worker.handlers["raadi_speech"] = _hand_over
    _copies[token] = _Copy(suffix, heard_until, for_speakers)
    _touch(token)


async def append(token: str, content: bytes) -> None:
    with _touch(token).file.open("ab") as stream:
        await asyncio.to_thread(stream.write, content)


async def advance(token: str, heard_until: float) -> float | End:
    """The end of the next batch, which is kept until it has been heard."""
    copy = _touch(token)
    copy.batches = {until: speech for until, speech in copy.batches.items() if until > heard_until}
    speech = await asyncio.to_thread(copy.stream.__next__)
    if isinstance(speech, End):
        return speech
    copy.batches[end_of(speech)] = speech
    return end_of(speech)


def discard(token: str) -> None:
    if copy := _copies.pop(token, None):
        copy.folder.cleanup()


def fetch(place: Place) -> Speech:
    """For a task, on any worker. The samples go straight from worker to worker."""
    worker = distributed.get_worker()

    async def ask() -> Speech:
        return await worker.rpc(place.worker).raadi_speech(token=place.token, until=place.until)

    try:
        return _copies[place.token].batches[place.until] if place.token in _copies else sync(worker.loop, ask)
    except (KeyError, OSError) as error:
        raise LostError(place.worker) from error


def _hand_over(token: str, until: float) -> Any:
    return Serialize(_touch(token).batches[until])  # type: ignore[no-untyped-call]


def _touch(token: str) -> _Copy:
    copy = _copies[token]
    if copy.expiry:
        copy.expiry.cancel()
    copy.expiry = asyncio.get_running_loop().call_later(_ABANDONED, discard, token)
    return copy
