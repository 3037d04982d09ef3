"""Pictures of pages. A TIFF file may hold many. Pillow comes with the `ocr` extra."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from raadi.errors import UnreadableError
from raadi.readers.layout import Line

_FORMATS = ("BMP", "JPEG", "JPEG2000", "PNG", "TIFF", "WEBP")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),
            Image.open(file, "r", _FORMATS) as image,
        ):
            yield image
    except Image.DecompressionBombError as error:
        raise UnreadableError("it is larger than the limit of 178 million pixels") from error
    except (OSError, EOFError, SyntaxError, TypeError, ValueError) as error:
        raise UnreadableError("it is not a picture, or it is damaged") from error


def pages(path: Path) -> list[tuple[list[Line], bool]]:
    """As `pdf.pages`."""
    with _opened(path) as image:
        return [([], True)] * (image.n_frames if image.format == "TIFF" else 1)


def pictures(path: Path, numbers: list[int], side: int) -> Iterator[np.ndarray]:
    """As `pdf.pictures`."""
    with _opened(path) as image:
        for number in numbers:
            image.seek(number - 1)
            page: Any = ImageOps.exif_transpose(image)
            if page.mode.startswith("I"):  # 16 bits, which converting would clip
                page = Image.fromarray((np.asarray(page) >> 8).astype(np.uint8))
            if page.has_transparency_data:
                page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
            page = page.convert("L")
            page.thumbnail((side, side))
            yield np.asarray(page.convert("RGB"))
