"""Find the files in folders: all but system litter, and what an archive keeps for itself."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from raadi.errors import describe
from raadi.readers import RECORDINGS, TEXTS, sheets
from raadi.store.home import BACKUP_MANIFEST, made_by_raadi

_LITTER = re.compile(
    r"(\._|\.~|~\$|\.trash|\.spotlight|\.documentrevisions|\.sync|\.st(folder|versions)|\.dropbox).*|"
    r"\.(git|hg|svn|cache|venv|fseventsd|temporaryitems|thumbnails|appledouble)|__macosx|\$recycle\.bin|"
    r"system volume information|@eadir|lost\+found|(eh)?thumbs\.db|desktop\.ini|icon\r",
    re.IGNORECASE | re.DOTALL,
)
_KNOWN = RECORDINGS | TEXTS | sheets.SUFFIXES

OnFailure = Callable[[Path, str], None]

# Unlike Path's, these take a string too, which is faster for every file of a run.
is_file, is_folder = os.path.isfile, os.path.isdir


def absolute(path: str | os.PathLike[str]) -> Path:
    """One spelling for each path. A link to a file keeps its own name, which is what its subtitles match."""
    given = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on a name such as ~$draft.txt)
    return Path(os.path.realpath(given)) if is_folder(given) else Path(os.path.realpath(given.parent), given.name)


def files_in(roots: Iterable[Path], on_failure: OnFailure) -> list[Path]:
    """Each file once, however many links lead to it. The real file gives the name. A hidden folder is not entered."""
    found: dict[str, Path] = {}
    for path in sorted((file for root in roots for file in _files(root, on_failure)), key=os.path.islink):
        found.setdefault(os.path.realpath(path) if os.path.islink(path) else str(path), path)  # noqa: PTH114
    return list(found.values())


def beside(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if not _is_litter(file.name) and is_file(file))
    except OSError:
        return []


def _files(root: Path, on_failure: OnFailure) -> Iterator[Path]:
    if not is_folder(root):
        if is_file(root):
            yield root
        else:
            on_failure(root, _why_absent(root))
        return
    visited = set()
    walk = os.walk(root, onerror=lambda error: on_failure(Path(error.filename), describe(error)), followlinks=True)
    for folder, subfolders, names in walk:
        real = Path(os.path.realpath(folder))
        if real in visited or BACKUP_MANIFEST in names:
            yield from [real / BACKUP_MANIFEST] * (BACKUP_MANIFEST in names)
            subfolders.clear()
            continue
        visited.add(real)
        if names and not os.access(real, os.X_OK):
            on_failure(real, "permission denied")
            continue
        # An archive may lie in the folder that it indexes.
        kept = sorted(name for name in subfolders if not _LITTER.fullmatch(name) and not made_by_raadi(real, name))
        subfolders[:] = (name for name in kept if not name.startswith("."))
        yield from (real / name for name in kept if name.startswith("."))
        yield from (real / name for name in sorted(names) if not _is_litter(name) and not made_by_raadi(real, name))


def _is_litter(name: str) -> bool:
    """Programs keep their settings in hidden files of no kind that we read."""
    return bool(_LITTER.fullmatch(name)) or (name.startswith(".") and Path(name).suffix.lower() not in _KNOWN)


def _why_absent(path: Path) -> str:
    try:
        path.stat()
    except PermissionError as error:
        return describe(error)
    except OSError:
        pass
    return "no such file or folder"
