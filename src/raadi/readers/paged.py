"""Documents of pages, some or all of which may be scans: PDF and pictures."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from raadi.readers import Scans, layout
from raadi.readers.layout import Line
from raadi.records import Transcript


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def read(path: Path, scans: Scans) -> list[Transcript]:
    if path.suffix.lower() != ".pdf" and not has_ocr():  # without the extra, a picture cannot be opened
        pages = [(list[Line](), True)] * max(scans, default=1)
    else:
        pages = list(_reader(path).pages(path))
    lines = {number: scans.get(number) or own for number, (own, _) in enumerate(pages, 1)}
    unread = tuple(number for number, (_, is_scan) in enumerate(pages, 1) if is_scan and number not in scans)
    return [Transcript(layout.segments(lines), scans=unread)]


def pictures(path: Path, numbers: list[int], side: int) -> Iterator[np.ndarray]:
    return _reader(path).pictures(path, numbers, side)


def _reader(path: Path) -> Any:
    return import_module(f"raadi.readers.{'pdf' if path.suffix.lower() == '.pdf' else 'images'}")
