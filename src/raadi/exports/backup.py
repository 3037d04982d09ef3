"""A whole archive as open files: the catalogue's tables, its models and uploads, and a checksum of each."""

import filecmp
import json
import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from raadi import models
from raadi.errors import RaadiError, UnreadableError, about
from raadi.exports.folders import new_folder
from raadi.ingest.run import digest_of
from raadi.language.users import user_folder
from raadi.models.known import MODELS as KNOWN_MODELS
from raadi.store import dump
from raadi.store.catalogue import Catalogue
from raadi.store.database import Database
from raadi.store.home import BACKUP_MANIFEST, MODELS, UPLOADS
from raadi.store.migrations import check_format
from raadi.store.schema import FORMAT

_CHECKSUM, _LANGUAGES = "raadi-archive.sha256", "languages"  # the first is of the manifest, which holds the others


def write(catalogue: Catalogue, folder: Path) -> None:
    home, hidden = catalogue.home, shutil.ignore_patterns(".*")
    # With a connection of its own, so that corrections go on meanwhile.
    with new_folder(folder) as draft, closing(Database(catalogue.database.file, home)) as database:
        counts, identities = dump.write(database, draft)
        copies: dict[str, str] = {}
        for name in sorted(set(map(models.name_in, identities)) - KNOWN_MODELS.keys()):
            if (source := models.folder_of(name) or Path(name)).is_dir():
                copy = copies[home.portable(name)] = f"{len(copies) + 1}-{source.name}"
                shutil.copytree(source, draft / MODELS / copy, ignore=hidden)
        for source, name in ((home.uploads, UPLOADS), (user_folder(), _LANGUAGES)):
            if source.is_dir():
                shutil.copytree(source, draft / name, ignore=hidden)
        files = sorted(file for file in draft.rglob("*") if file.is_file())
        checksums = {file.relative_to(draft).as_posix(): digest_of(file) for file in files}
        facts = {"format": FORMAT, "archive": str(home.folder), "rows": counts, "models": copies, "sha256": checksums}
        (draft / BACKUP_MANIFEST).write_text(json.dumps(facts, indent=1), "utf-8")
        (draft / _CHECKSUM).write_bytes(_checksum_line(draft))


def read(folder: Path, catalogue: Catalogue) -> None:
    """Into an empty catalogue: all of it or, if any part is damaged, none."""
    home, facts = catalogue.home, _verified_manifest(folder)
    is_checked = "sha256" in facts  # format 1 had no checksums
    names = facts["sha256"] if is_checked else [file.relative_to(folder).as_posix() for file in folder.glob("*/**/*")]
    files = [Path(name) for name in names if (folder / name).is_file()]
    with ExitStack() as undo, catalogue.transaction():
        for file in files:
            if file.parts[0] in (MODELS, UPLOADS):
                _copy_new(folder / file, home.folder / file, undo)
        dump.read(catalogue, folder, facts["format"], facts["rows"], _relocation(facts, catalogue))
        for entry in () if is_checked else catalogue.files.all(home.uploads):
            if not Path(entry.path).is_file() and entry.state != "offline":
                raise UnreadableError(f"{folder / Path(entry.path).relative_to(home.folder)} is missing")
        undo.pop_all()
    for file in files:
        if file.parts[0] == _LANGUAGES and file.suffix == ".toml" and not (user_folder() / file.name).exists():
            user_folder().mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / file, user_folder() / file.name)


def _checksum_line(folder: Path) -> bytes:
    return f"{digest_of(folder / BACKUP_MANIFEST)}  {BACKUP_MANIFEST}\n".encode()


def _verified_manifest(folder: Path) -> dict[str, Any]:
    with about(folder / BACKUP_MANIFEST):
        try:
            facts = dict(json.loads((folder / BACKUP_MANIFEST).read_bytes()))
            facts |= {"format": int(facts["format"]), "archive": str(facts["archive"])}
            facts |= {name: dict(facts[name]) for name in ("rows", "models")}
        except (KeyError, TypeError, ValueError) as error:
            raise UnreadableError("it is damaged, or not the manifest of a raadi export") from error
    if (folder / _CHECKSUM).exists() or facts["format"] == FORMAT:
        with about(folder / _CHECKSUM):
            is_intact = (folder / _CHECKSUM).read_bytes() == _checksum_line(folder)
        if not is_intact:
            raise UnreadableError(f"{folder / BACKUP_MANIFEST} is damaged: its checksum does not match")
    check_format(facts["format"], "export")
    for name, checksum in facts.get("sha256", {}).items():
        with about(folder / name):
            if Path(name).anchor or ".." in (*PurePosixPath(name).parts, *Path(name).parts):
                raise UnreadableError("it lies outside the export")
            if digest_of(folder / name) != checksum:
                raise UnreadableError("it is damaged or cut short: its checksum does not match")
    return facts


def _relocation(facts: dict[str, Any], catalogue: Catalogue) -> Callable[[str], str]:
    """Models now lie in the archive. Format 1 also stored whole paths to them and to uploads."""
    home, uploads = catalogue.home, os.path.join(facts["archive"], UPLOADS, "")  # noqa: PTH118 (for the last separator)
    copies = {name: str(home.models / Path(copy).name) for name, copy in facts["models"].items()}
    if facts["format"] > 1:
        copies = {name: home.portable(copy) for name, copy in copies.items()}

    def relocate(text: str) -> str:
        if (name := models.name_in(text)) in copies:
            return copies[name] + text[len(name) :]
        return str(home.uploads / text[len(uploads) :]) if text.startswith(uploads) else text

    return relocate


def _copy_new(source: Path, target: Path, undo: ExitStack) -> None:
    def take_back(remove: Callable[[], None]) -> None:
        with suppress(OSError):
            remove()

    if target.exists():
        if not filecmp.cmp(source, target, shallow=False):
            raise RaadiError(f"{target} is in the way; import into a new folder with --archive DIR")
        return
    for folder in reversed([folder for folder in target.parents if not folder.exists()]):
        folder.mkdir(0o700)
        undo.callback(take_back, folder.rmdir)
    draft = target.with_name(f".{target.name[:100]}.importing")
    undo.callback(take_back, draft.unlink)
    shutil.copy2(source, draft)
    draft.replace(target)
    undo.callback(take_back, target.unlink)
