"""What kind of file one is: by its suffix, or else by what it holds."""

import re
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from raadi.errors import UnreadableError
from raadi.readers import RECORDINGS, TEXTS, sheets
from raadi.store.home import BACKUP_MANIFEST, CATALOGUE

FileKind = Literal["recording", "document", "sheet"]

# Most files with these suffixes are no transcripts, so in a folder they must show that they are.
_SIGNS = {
    ".json": (
        re.compile(rb'"(text|transcript|word|content|value|sentence)"\s*:\s*"', re.I),
        re.compile(rb'"(start\w*|begin\w*|from|ts|timestamps?)"\s*:\s*\[?\s*"?\d[\d.:,s]{0,20}["\s,}\]]', re.I),
    ),
    ".xml": (re.compile(rb"<(\w+:)?ROOT\b[^>]*>\s*<(\w+:)?record\b"),),
}
_SNIFFED = 4 << 20  # bytes
_ADVICE = {
    suffix: advice
    for suffixes, advice in {
        ".doc .dot .pages .wpd .wps": "save it as DOCX",
        ".xls .ods .numbers": "save it as XLSX or CSV",
        ".ppt .pptx .odp .key .epub .djvu": "save it as PDF",
        ".zip .7z .rar .tar .gz .tgz": "unpack it",
        ".ds2 .dvf .msv": "convert it to WAV with its recorder's program",
        ".heic .gif": "if it is a page, save it as JPEG",
    }.items()
    for suffix in suffixes.split()
}


class OtherKindError(UnreadableError):
    """Nothing is wrong with the file, but raadi does not read such files."""


def kind_of(path: Path, is_named: bool = False) -> FileKind:
    """A file that `is_named`, and not only found in a folder, is tried with less to go on."""
    suffix = path.suffix.lower()
    if not is_named:
        _check_wanted(path, suffix)
    if suffix in sheets.SUFFIXES:
        return "sheet"
    if suffix in TEXTS:
        return "document"
    if suffix in RECORDINGS or (suffix not in _ADVICE and _has_sound(path)):
        return "recording"
    advice = f"; {_ADVICE[suffix]}" if suffix in _ADVICE else ""
    raise OtherKindError(f"raadi does not read {suffix[:20] or 'such'} files{advice}")


def by_kind(paths: Iterable[Path], named: Container[Path]) -> dict[Path, FileKind]:
    """Those that raadi reads."""
    kinds = {}
    for path in paths:
        with suppress(UnreadableError, OSError):
            kinds[path] = kind_of(path, path in named)
    return kinds


def _check_wanted(path: Path, suffix: str) -> None:
    if path.name.startswith("."):
        raise OtherKindError("it is hidden; name it to have it read")
    if not path.is_file():
        raise OtherKindError("it is a link that leads nowhere" if path.is_symlink() else "it is not a regular file")
    if path.name == CATALOGUE:
        raise OtherKindError("it is an archive's catalogue; name that archive's uploads to have them read")
    if path.name == BACKUP_MANIFEST:
        raise OtherKindError("its folder is a backup, which `raadi import` reads")
    if suffix == ".jsonl" and path.name.lower() != "corpus.jsonl":
        raise OtherKindError("in a folder, only corpus.jsonl is taken for a collection; name it to have it read")
    if suffix == ".tsv":
        raise OtherKindError("in a folder, a .tsv file is mostly a training manifest; name it to have it read")
    if suffix in _SIGNS:
        with path.open("rb") as file:
            head = file.read(_SNIFFED).replace(b"\0", b"")
        if not all(sign.search(head) for sign in _SIGNS[suffix]):
            raise OtherKindError(f"it is {suffix[1:].upper()}, but no timed transcript")


def _has_sound(path: Path) -> bool:
    from raadi.readers.audio import is_decodable

    return is_decodable(path)
