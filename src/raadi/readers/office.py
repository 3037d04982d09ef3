"""Word's DOCX, in either schema, and OpenDocument's ODT, as they read with tracked changes accepted."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from lxml import etree

from raadi.errors import UnreadableError
from raadi.readers.text import Body
from raadi.readers.zipped import check_size

_MAIN = re.compile(r"word/document\d*\.xml|content\.xml")
_OTHERS = re.compile(r"word/((foot|end)notes|comments|(head|foot)er\d*)\.xml|styles\.xml")

# Elements are known by their local names, which Word's two schemas share.
_PARAGRAPHS = {"p", "h"}
_MARKS = {"tab": " ", "s": " ", "br": "\n", "cr": "\n", "line-break": "\n", "noBreakHyphen": "-"}
# Word stores a text box again for old programs, and both formats keep text that was moved or deleted.
_SKIPPED = {"Fallback", "moveFrom", "del", "pPr", "rPr", "tracked-changes", "note-citation", "binary-data"}


def body(path: Path) -> Body:
    main, notes = list[str](), list[str]()
    try:
        check_size(path)
        with ZipFile(path) as package:
            first = next(filter(_MAIN.fullmatch, package.namelist()))
            for name in (first, *sorted(filter(_OTHERS.fullmatch, package.namelist()))):
                root = etree.fromstring(package.read(name), etree.XMLParser(resolve_entities=False))
                for paragraph in _outermost(root):
                    inner: list[str] = []
                    (main if name == first else notes).append(_text(paragraph, inner, first == "content.xml"))
                    notes += inner
    except (BadZipFile, StopIteration, RuntimeError, ValueError, zlib.error, etree.XMLSyntaxError) as error:
        kind = "an OpenDocument text" if path.suffix.lower() == ".odt" else "a Word document"
        raise UnreadableError(f"it is not {kind}, or it is damaged or locked") from error
    return Body(main, list(dict.fromkeys(notes)))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _outermost(element: Any) -> Iterator[Any]:
    for child in element:
        if (name := _name(child)) in _PARAGRAPHS:
            yield child
        elif name not in _SKIPPED:
            yield from _outermost(child)


def _text(element: Any, inner: list[str], is_mixed: bool) -> str:
    """Paragraphs within it, of text boxes and notes, go to `inner`. With `is_mixed`, text may stand in any element."""
    pieces = [element.text or ""] if is_mixed else []
    for child in element:
        if (name := _name(child)) == "t":
            pieces.append(child.text or "")
        elif name in _MARKS:
            pieces.append(_MARKS[name])
        elif name in _PARAGRAPHS:
            inner.append(_text(child, inner, is_mixed))
        elif name == "annotation":  # it also holds its author and date
            inner += [_text(paragraph, inner, is_mixed) for paragraph in _outermost(child)]
        elif name not in _SKIPPED:
            pieces.append(_text(child, inner, is_mixed))
        if is_mixed:
            pieces.append(child.tail or "")
    return "".join(pieces)
