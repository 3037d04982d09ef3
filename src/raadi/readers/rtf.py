"""Rich Text Format."""

from pathlib import Path

import regex
from striprtf.striprtf import rtf_to_text

from raadi.errors import UnreadableError
from raadi.readers.text import Body, decode

_REST_OF_GROUP = r"(?<inside>(?:[^{}\\]++|\\.|\{(?&inside)\})*+)\}"
# striprtf leaves these out.
_NOTE = regex.compile(
    r"\{(?:\\\*)?\\(?:footnote|shptxt|annotation|header[lrf]?|footer[lrf]?)\b" + _REST_OF_GROUP, regex.S
)
_PICTURE = regex.compile(r"[0-9a-fA-F\n]{1000,}")
_FONTS = regex.compile(r"\{\\fonttbl" + _REST_OF_GROUP, regex.S)


def body(path: Path) -> Body:
    source = _PICTURE.sub("", decode(path).strip())  # striprtf is slow over them
    if not source.startswith(r"{\rtf"):
        raise UnreadableError("it is not an RTF document")
    # A note needs the document's code page and fonts.
    head = "".join(found[0] for found in (regex.search(r"\\ansicpg\d+", source), _FONTS.search(source)) if found)
    notes = "".join(rf"{{{note['inside']}}}\par " for note in _NOTE.finditer(source))
    return Body(_paragraphs(_NOTE.sub("", source)), _paragraphs(rf"{{\rtf1{head} {notes}}}"))


def _paragraphs(source: str) -> list[str]:
    try:
        text = rtf_to_text(regex.sub(r"\\(?:nest)?cell\b", r"\\par", source), errors="replace")
    except (IndexError, LookupError, OverflowError, ValueError) as error:
        raise UnreadableError("it is a damaged RTF document") from error
    # RTF writes a character above U+FFFF as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split("\n")
