"""PDF: the lines of each page, or its picture if it is a scan."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import regex

from raadi.errors import UnreadableError
from raadi.readers.layout import Line
from raadi.readers.text import tidy

_STAMP = 200  # characters that a library may have printed on a scanned page
_SPACE = 0.1  # of a line's height: a wider gap parts two words
_RIGHT_TO_LEFT = regex.compile(r"[\p{Hebrew}\p{Arabic}\p{Syriac}\p{Thaana}\p{Nko}]")
_LEFT_TO_RIGHT_RUN = regex.compile(r"[\p{Latin}\d](?:[\p{Latin}\d .,:/@-]*[\p{Latin}\d])?")
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and Arabic letters in their joined forms
# PDFium writes U+FFFE for a hyphen at the end of a line, in place of the line break.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, pdfium.PdfDocument(file) as document:
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise UnreadableError("it is locked with a password; save an unlocked copy") from error
        raise UnreadableError("it is not a PDF, or it is damaged") from error


def pages(path: Path) -> Iterator[tuple[list[Line], bool]]:
    """Each page's lines, and whether it is a scan."""
    with _opened(path) as document:
        for page in document:
            text_page, height = page.get_textpage(), page.get_height()
            text = text_page.get_text_range()
            lines = (
                _by_position(text_page, height) if _RIGHT_TO_LEFT.search(text) else _as_written(text_page, text, height)
            )
            yield [line for line in lines if line.text], len(text) < _STAMP and _is_scan(page, bool(text.strip()))
            page.close()


def pictures(path: Path, numbers: list[int], side: int) -> Iterator[np.ndarray]:
    """Of these pages, with so many pixels on the longer side."""
    with _opened(path) as document:
        for number in numbers:
            page = document[number - 1]
            yield page.render(side / max(*page.get_size(), 1)).to_numpy()[..., :3].copy()
            page.close()


def _is_scan(page: Any, has_text: bool) -> bool:
    if not has_text:  # letters may be drawn as outlines, too
        return any(part.type != pdfium.raw.FPDF_PAGEOBJ_TEXT for part in page.get_objects())
    boxes = (part.get_bounds() for part in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return covered > page.get_width() * page.get_height() / 2


def _as_written(text_page: Any, text: str, height: float) -> Iterator[Line]:
    def box(offset: int) -> tuple[float, float, float, float]:
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(text_page, offset)
        return text_page.get_charbox(max(index, 0), loose=True)

    for line in _LINE.finditer(text):
        left, bottom, _, top = box(line.start())
        right = box(line.start() + len(line[0].rstrip()) - 1)[2]
        yield Line(_plain(line[0]), left, right, height - top, top - bottom)


class _Letter(NamedTuple):
    text: str
    origin: float
    left: float
    right: float
    top: float
    size: float


def _by_position(text_page: Any, height: float) -> Iterator[Line]:
    """PDFs store right-to-left text in pieces and in either order, so each line's letters are sorted by place."""
    for letters in _rows(text_page):
        text = "".join(letter.text for letter in letters)
        if len(_RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text)):
            # The letters of a ligature share one place, and PDFium has reversed them. Lam-alef may come either way.
            backwards = letters[::-1]
            ordered = sorted(backwards, key=lambda letter: (-round(letter.origin, 1), letter.text != "ل"))
            text = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], _spaced(ordered, -1))
        else:
            text = _spaced(letters, 1)
        _, _, lefts, rights, tops, sizes = zip(*letters, strict=True)
        yield Line(_plain(text), min(lefts), max(rights), height - max(tops), max(sizes))


def _rows(text_page: Any) -> list[list[_Letter]]:
    """Without the spaces and line breaks that PDFium has guessed."""
    rows, baseline, x, y = list[list[_Letter]](), math.inf, ctypes.c_double(), ctypes.c_double()
    for index in range(text_page.count_chars()):
        if not pdfium.raw.FPDFText_IsGenerated(text_page, index):
            letter = chr(pdfium.raw.FPDFText_GetUnicode(text_page, index)).replace("\x02", "-")
            pdfium.raw.FPDFText_GetCharOrigin(text_page, index, x, y)
            left, bottom, right, top = text_page.get_charbox(index, loose=True)
            if not rows or (abs(y.value - baseline) > (top - bottom) / 2 and not unicodedata.combining(letter)):
                rows.append([])
                baseline = y.value
            rows[-1].append(_Letter(letter, x.value, left, right, top, top - bottom))
    return rows


def _spaced(letters: list[_Letter], direction: int) -> str:
    pieces, reach = [], math.inf
    for letter in letters:
        near, far = sorted((direction * letter.left, direction * letter.right))
        pieces.append(" " * (near - reach > _SPACE * letter.size) + letter.text)
        reach = far if reach == math.inf else max(reach, far)
    return "".join(pieces)


def _plain(text: str) -> str:
    return tidy(_SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text.replace("\ufffe", "-")))
