"""An archive's folder, and the rules for what raadi keeps there. The user's own files may lie beside it."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

CATALOGUE, INDEX, CACHE, UPLOADS, MODELS = "catalogue.sqlite", "index", "cache", "uploads", "models"
BACKUP_MANIFEST = "raadi-archive.json"
UPLOAD_NAME = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{8}")  # of a folder in UPLOADS

_DERIVED_FILE = re.compile(r"[0-9a-f]{24}\.(shard|derived|attachment|mp4|wav|levels|\d+)(\.draft)?")
_HOUSEKEEPING = re.compile(r"catalogue\.sqlite[-.].*|raadi-(\w+\.lock|index\.json.*)")
_MODEL_NAME = re.compile(r"\d+-.+")
_REPLACE_PATIENCE = 2.0  # seconds
_ZEROS = bytes(1 << 20)


class Home:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get("RAADI_ARCHIVE") or platformdirs.user_data_path("raadi", False) / "archive"
        self.folder = Path(default if folder is None else folder).expanduser().resolve()
        self.catalogue, self.index, self.cache = (self.folder / name for name in (CATALOGUE, INDEX, CACHE))
        self.uploads, self.models = self.folder / UPLOADS, self.folder / MODELS
        self._prefix = os.path.join(self.folder, "")  # noqa: PTH118 (for the last separator)
        self._carried = tuple(f"{self._prefix}{name}{os.sep}" for name in (UPLOADS, MODELS))
        self._relative_prefix = f".{os.sep}"

    def portable(self, path: str) -> str:
        """Uploads and imported models are stored relative to the archive, so that they move with it."""
        if (path + os.sep).startswith(self._carried):
            return self._relative_prefix + path.removeprefix(self._prefix)
        return path

    def located(self, stored: str) -> str:
        return self._prefix + stored[2:] if stored.startswith(self._relative_prefix) else stored


def derived_files(folder: Path) -> list[Path]:
    """The files of the index or the cache that raadi made, known by their names. It deletes no others."""
    return [file for file in folder.iterdir() if _DERIVED_FILE.fullmatch(file.name)] if folder.is_dir() else []


def made_by_raadi(folder: Path, name: str) -> bool:
    """Whether something in a folder belongs to an archive, besides its catalogue."""
    if _HOUSEKEEPING.fullmatch(name):
        return (folder / CATALOGUE).exists() or (folder.name == INDEX and folder.with_name(CATALOGUE).exists())
    pattern = {CACHE: _DERIVED_FILE, INDEX: _DERIVED_FILE, UPLOADS: UPLOAD_NAME, MODELS: _MODEL_NAME}.get(folder.name)
    return bool(pattern and pattern.fullmatch(name) and folder.with_name(CATALOGUE).exists())


def erase(file: Path) -> None:
    """Windows cannot delete a file that a reader has open or mapped, but lets its bytes be overwritten."""
    try:
        file.unlink(missing_ok=True)
    except PermissionError:
        with file.open("r+b") as stream:
            size = file.stat().st_size
            for offset in range(0, size, len(_ZEROS)):
                stream.write(_ZEROS[: size - offset])


def write_file(file: Path, content: bytes, mode: int = 0o666) -> None:
    """All or nothing, even if the power fails."""
    draft = file.with_name(file.name + ".draft")
    try:
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        deadline = time.monotonic() + _REPLACE_PATIENCE
        while time.monotonic() < deadline:
            with suppress(PermissionError):  # Windows refuses while another process reads the old file
                draft.replace(file)
                return
            time.sleep(0.01)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)  # on a full disk, it would keep the disk full
