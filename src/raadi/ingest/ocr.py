"""Read the scanned pages of documents, a page to a core, and keep each page as soon as it is read."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from raadi.ingest.documents import take_scans
from raadi.ingest.run import IngestRun
from raadi.machine import cores
from raadi.readers import ocr, paged
from raadi.readers.layout import Line
from raadi.records import Progress

_MOST_WORKERS = 8  # each takes some 300 MB


def read_scans(run: IngestRun, waiting: Mapping[str, Sequence[int]]) -> None:
    total, done = sum(map(len, waiting.values())), 0
    workers = min(cores(), _MOST_WORKERS, total)
    queue = deque[tuple[str, int, Future[list[Line]]]]()

    def keep() -> None:
        nonlocal done
        path, page, lines = queue.popleft()
        run.on_progress(Progress("Reading scans", done, total, Path(path).name))
        run.catalogue.scans.put(run.entries[path].digest or "", path, page, lines.result())
        done += 1
        if page == waiting[path][-1]:
            with run.attempt(run.entries[path]):
                take_scans(run, run.entries[path])
            run.publish()

    with ThreadPoolExecutor(workers, "ocr") as pool:
        for path, page, picture in _pictures(run, waiting):
            queue.append((path, page, pool.submit(ocr.read, picture, cores() // workers)))
            if len(queue) > workers:
                keep()
        while queue:
            keep()
    run.on_progress(Progress("Reading scans", total, total))


def _pictures(run: IngestRun, waiting: Mapping[str, Sequence[int]]) -> Iterator[tuple[str, int, np.ndarray]]:
    """On one thread, since PDFium allows no more."""
    for path, pages in waiting.items():
        with run.attempt(run.entries[path]):
            for page, picture in zip(pages, paged.pictures(Path(path), list(pages), ocr.SIDE), strict=True):
                yield path, page, picture
