"""Index files as they arrive. Folders are polled, since network drives send no events."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from raadi.errors import BusyError
from raadi.ingest.run import Report
from raadi.readers.discovery import files_in
from raadi.store.home import CATALOGUE


def watch(roots: Sequence[Path], add: Callable[[Collection[Path]], Report], settle: float) -> Iterator[Report]:
    """Call `add`, with the files that are still growing, whenever the others have changed."""
    since: dict[tuple[Path, int, int], float] = {}
    indexed = None
    while True:
        began = time.monotonic()
        # A file that was only moved has settled already. Waiting would drop it from the archive meanwhile.
        by_content = {state[1:]: first for state, first in since.items()}
        since = {state: since.get(state, by_content.get(state[1:], began)) for state in _states(roots)}
        walk = time.monotonic() - began
        settled = {state for state, first in since.items() if began - first >= settle}
        if settled != indexed and (settled or not since):
            try:
                yield add({path for path, *_ in since.keys() - settled})
                indexed = settled
            except BusyError as error:
                logging.getLogger("raadi").warning("%s", error)
        time.sleep(max(settle / 4, 10 * walk))


def _states(roots: Sequence[Path]) -> Iterator[tuple[Path, int, int]]:
    for file in (file for file in files_in(roots, lambda path, cause: None) if file.name != CATALOGUE):
        with suppress(OSError):
            status = file.stat()
            yield file, status.st_size, status.st_mtime_ns
