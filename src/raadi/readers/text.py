"""Plain text, and the decoding and tidying that all text formats share."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from raadi.errors import UnreadableError
from raadi.records import Segment, Transcript

# Control characters could drive a terminal, and a lone surrogate cannot be encoded as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def decode(path: Path) -> str:
    match = from_bytes(path.read_bytes()).best()
    if match is None:
        raise UnreadableError("it is not text in any known encoding")
    return re.sub(r"\r*\n|\r", "\n", str(match))


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub("", text).split()))


def paragraphs(texts: Iterable[str], page: int | None = None) -> tuple[Segment, ...]:
    return tuple(Segment(text, page=page) for text in map(tidy, texts) if text)


def read(path: Path) -> list[Transcript]:
    return [Transcript(paragraphs(re.split(r"\n\s*\n", decode(path))))]
