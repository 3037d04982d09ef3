"""What is derived from a recording's file for playing it, kept while there is room."""

import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from raadi.store.home import derived_files

_MOST_BYTES = 2 << 30  # besides the latest file
_making: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


def cached(cache: Path, source: Path, suffix: str, make: Callable[[Path, Path], object]) -> Path:
    """`make` is given the source and a file to fill, unless that was done since the source last changed."""
    status = source.stat()
    key = hashlib.sha256(repr((source, status.st_size, status.st_mtime_ns, suffix)).encode()).hexdigest()[:24]
    with _making[target := cache / f"{key}.{suffix}"]:
        if not target.exists():
            cache.mkdir(0o700, exist_ok=True)
            _make_room(cache)
            draft = target.with_suffix(f".{os.getpid()}.draft")
            try:
                draft.touch(0o600)
                make(source, draft)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    return target


def _make_room(cache: Path) -> None:
    total = 0
    with suppress(OSError):
        for file in sorted(derived_files(cache), key=lambda file: -file.stat().st_mtime):
            if (total := total + file.stat().st_size) > _MOST_BYTES:
                file.unlink()
