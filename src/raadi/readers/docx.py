"""Word documents: body, tables, text boxes and notes, as they read with tracked changes accepted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml import etree

from raadi.errors import UnreadableError
from raadi.readers.text import paragraphs
from raadi.readers.zipped import check_size
from raadi.records import Transcript

_MARKS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-"}
# Duplicates to remove: Word stores a text box again for old programs, and keeps moved text at its old place.
_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", qn("w:moveFrom"))


def read(path: Path) -> list[Transcript]:
    try:
        check_size(path)
        document = docx.Document(str(path))
        notes = [link.target_part for link in document.part.rels.values() if link.reltype.endswith("notes")]
        roots = [document.element, *(parse_xml(part.blob) for part in notes)]
    except (BadZipFile, KeyError, OpcError, ValueError, etree.XMLSyntaxError) as error:
        raise UnreadableError("it is not a Word document, or it is damaged or locked") from error
    return [Transcript(paragraphs(text for root in roots for text in _texts(root)))]


def _texts(root: Any) -> Iterator[str]:
    etree.strip_elements(root, *_COPIES)
    pieces: list[str] = []
    for element in root.iter(qn("w:p"), qn("w:t"), *_MARKS):
        if element.tag == qn("w:p"):
            yield "".join(pieces)
            pieces = []
        else:
            pieces.append(_MARKS.get(element.tag) or element.text or "")
    yield "".join(pieces)
