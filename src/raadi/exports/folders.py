"""Writing into folders without ever overwriting."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from raadi.errors import NotFoundError, UsageError
from raadi.exports.transcripts import MAIN, encoded, format_named, of_tier, suffix_of
from raadi.store.catalogue import Catalogue
from raadi.store.files import Entry


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Filled aside and renamed, so that an export that was interrupted is never taken for a whole one."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty; give a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch, "export")).mkdir(mode=0o700)
        yield draft
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)


def unused(path: Path) -> Path:
    """This path, or the first like "name (2).wav" that is free."""
    free, number = path, 1
    while free.exists():
        free = path.with_stem(f"{path.stem} ({(number := number + 1)})")
    return free


def render(catalogue: Catalogue, path: Path, kind: str, name: str | None, tier: str | None) -> bytes:
    """The catalogue notes its digest, to know it again if it is saved in a folder that is indexed."""
    fields = catalogue.metadata.merged([str(path)]).get(str(path), {})
    transcript = replace(catalogue.documents.transcript(path, name), fields=tuple(fields.items()))
    if tier and not (chosen := of_tier(transcript, tier)).segments:
        tiers = dict.fromkeys(segment.tier or MAIN for segment in transcript.segments)
        raise NotFoundError(f"{path.name} has no tier '{tier}'; it has {', '.join(tiers) or 'none'}")
    content = encoded(chosen if tier else transcript, kind, path)
    if catalogue.is_writable:
        catalogue.sources.add_export(hashlib.sha256(content).hexdigest(), path)
    return content


def write_transcripts(
    catalogue: Catalogue, entries: Sequence[Entry], folder: Path, kind: str, tier: str | None
) -> list[Path]:
    """With a `tier`, only of the files that have it."""
    kind = format_named(kind)
    paths = [Path(entry.path) for entry in entries if catalogue.documents.end(entry.path) is not None]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared, written = len(list(takewhile(lambda names: len(set(names)) == 1, levels))) or 1, []
    with new_folder(folder) as draft:
        for path in paths:
            (subfolder := draft.joinpath(*path.parent.parts[shared:])).mkdir(parents=True, exist_ok=True)
            for name in catalogue.documents.names(path):
                stem = re.sub(r'[\\/:*?"<>|]', "_", f"{path.stem} {name[:100]}") if name else path.stem
                file = unused(subfolder / f"{stem}{suffix_of(kind)}")
                with suppress(NotFoundError):
                    file.write_bytes(render(catalogue, path, kind, name, tier))
                    written.append(folder / file.relative_to(draft))
        if tier and not written:
            raise NotFoundError(f"no transcript has a tier '{tier}'")
    return written
