"""Plain text, and the decoding and tidying that all text formats share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from raadi.decoding import decoded
from raadi.errors import UnreadableError
from raadi.records import Segment, Transcript

# Control characters could drive a terminal, and a lone surrogate cannot be encoded as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_SAMPLE, _MOST_UNPRINTABLE = 10_000, 0.04  # characters, and their share; random bytes have a tenth


class Body(NamedTuple):
    """What a document holds. A paragraph keeps its line breaks."""

    paragraphs: Sequence[str]
    notes: Sequence[str] = ()  # footnotes, comments, text boxes and page headers
    media: tuple[str, ...] = ()  # its links to a recording

    def as_document(self) -> list[Transcript]:
        return [Transcript(paragraphs([*self.paragraphs, *self.notes]))]

    @property
    def lines(self) -> list[str]:
        return [line for paragraph in self.paragraphs for line in paragraph.split("\n")]


def decode(path: Path) -> str:
    text = decoded(path.read_bytes()).replace("\0", "")
    if len(_UNPRINTABLE.findall(sample := text[:_SAMPLE])) > _MOST_UNPRINTABLE * len(sample) + 2:
        raise UnreadableError("it is not text in any known encoding")
    return re.sub(r"\r*\n|\r", "\n", text)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(text).split()))


def paragraphs(texts: Iterable[str]) -> tuple[Segment, ...]:
    return tuple(Segment(text) for text in map(tidy, texts) if text)


def body(path: Path) -> Body:
    return Body(re.split(r"\n\s*\n", decode(path)))
