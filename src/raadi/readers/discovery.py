"""Find the files to index."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from raadi.errors import describe
from raadi.readers import RECORDINGS, TEXTS, sheets
from raadi.store.home import BACKUP_MANIFEST, made_by_raadi

_LITTER = re.compile(r"\.|~\$|__MACOSX$|\$RECYCLE\.BIN$|System Volume Information$|@eaDir$", re.IGNORECASE)
# Most files of these kinds are no transcripts, so in a folder they must show that they are.
_SIGNS = {
    ".json": re.compile(rb'"segments"\s*:\s*\[\s*\{'),
    ".xml": re.compile(rb"<(\w+:)?ROOT\b[^>]*>\s*<(\w+:)?record\b"),
}
_SNIFFED = 4 << 20  # bytes

OnFailure = Callable[[Path, str], None]


# These use os.path, whose tests answer False in a folder that cannot be read. Path's raise there before Python 3.14.
is_file, is_folder = os.path.isfile, os.path.isdir


def absolute(path: str | os.PathLike[str]) -> Path:
    """One spelling for each path. A link to a file keeps its own name, which is what its subtitles match."""
    given = Path(path).expanduser()
    return Path(os.path.realpath(given)) if is_folder(given) else Path(os.path.realpath(given.parent), given.name)


def files_in(roots: Iterable[Path], on_failure: OnFailure) -> list[Path]:
    """Each file once, however many links lead to it. The real file gives the name."""
    found: dict[str, Path] = {}
    for path in sorted((file for root in roots for file in _files(root, on_failure)), key=os.path.islink):
        found.setdefault(os.path.realpath(path) if os.path.islink(path) else str(path), path)  # noqa: PTH114
    return list(found.values())


def beside(folder: Path) -> list[Path]:
    try:
        return sorted(filter(_wanted, folder.iterdir()))
    except OSError:
        return []


def _files(root: Path, on_failure: OnFailure) -> Iterator[Path]:
    if not is_folder(root):
        if not is_file(root):
            on_failure(root, _why_absent(root))
        elif root.suffix.lower() not in RECORDINGS | TEXTS | sheets.SUFFIXES:
            on_failure(root, f"raadi does not read {root.suffix or 'such'} files")
        else:
            yield root
        return
    visited = set()
    walk = os.walk(root, onerror=lambda error: on_failure(Path(error.filename), describe(error)), followlinks=True)
    for folder, subfolders, names in walk:
        real = Path(os.path.realpath(folder))
        if real in visited or BACKUP_MANIFEST in names:
            subfolders.clear()
            continue
        visited.add(real)
        if names and not os.access(real, os.X_OK):
            on_failure(real, "permission denied")
        # An archive may lie in the folder that it indexes.
        subfolders[:] = sorted(name for name in subfolders if not _LITTER.match(name) and not made_by_raadi(real, name))
        yield from (real / name for name in sorted(names) if _wanted(real / name) and not made_by_raadi(real, name))


def _why_absent(path: Path) -> str:
    try:
        path.stat()
    except PermissionError as error:
        return describe(error)
    except OSError:
        pass
    return "no such file or folder"


def _wanted(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".jsonl":  # a collection's queries lie beside its corpus
        return path.name.lower() == "corpus.jsonl"
    # A .tsv in a folder is mostly a training manifest or a list of answers, so it is taken only by name.
    known = suffix in RECORDINGS or suffix in TEXTS or suffix in (".csv", ".xlsx")
    if not known or _LITTER.match(path.name) or not is_file(path):
        return False
    try:
        if suffix in _SIGNS:
            with path.open("rb") as file:
                return bool(_SIGNS[suffix].search(file.read(_SNIFFED).replace(b"\0", b"")))
    except OSError:
        pass  # reading it will name the cause
    return True
