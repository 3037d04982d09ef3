"""XML parsing with limits. libxml2 refuses entity expansion bombs and nesting past 256 levels; nothing is fetched."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from raadi.errors import UnreadableError
from raadi.readers.text import decode


def parse(path: Path) -> Any:
    """The root element.

    The declared encoding is ignored, since editors often re-encode a file and leave it unchanged.
    """
    text = re.sub(r"^\s*<\?xml[^>]*\?>", lambda match: "\n" * match[0].count("\n"), decode(path).lstrip("\ufeff"))
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"(, (see|use) xml.*|, use XML_.*)?, line \d+.*", "", error.msg, flags=re.DOTALL).strip()
        raise UnreadableError(f"line {error.lineno}: {cause}") from error


def checked(path: Path) -> str:
    """The document with its entities resolved, for a library that has a parser of its own."""
    root = parse(path)
    return "\n" * (root.sourceline - 1) + str(etree.tostring(root, encoding="unicode"))
