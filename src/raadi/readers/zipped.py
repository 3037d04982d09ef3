"""Limits on formats that are zip files."""

from pathlib import Path
from zipfile import ZipFile

from raadi.errors import UnreadableError

_MOST_XML = 200 << 20  # bytes unpacked: some 20,000 pages
_MOST_UNPACKED = 2 << 30  # with pictures


def check_size(path: Path) -> None:
    """Refuse zip bombs. The stated sizes can be trusted, since zipfile never unpacks more than a member states."""
    with ZipFile(path) as package:
        sizes = [(member.filename, member.file_size) for member in package.infolist()]
    xml = sum(size for name, size in sizes if name.endswith((".xml", ".rels")))
    if xml > _MOST_XML or sum(size for _, size in sizes) > _MOST_UNPACKED:
        raise UnreadableError(f"it unpacks to more than the limit of {_MOST_XML >> 20} MB of text or 2 GB in all")
