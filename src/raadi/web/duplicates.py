"""Keep an upload from adding a file that the archive has already, whose hits would then all be doubled."""

import filecmp
import logging
from contextlib import suppress
from pathlib import Path

from raadi.archive import Archive
from raadi.readers.discovery import files_in
from raadi.readers.pairing import companions
from raadi.readers.sheets import SUFFIXES


def drop_duplicates(archive: Archive, folder: Path) -> list[Path]:
    """Delete such copies. A new transcript or tape that came with one goes beside the earlier copy, and is returned."""
    files, by_size = files_in([folder], lambda *_: None), dict[int, list[Path]]()
    for entry in archive.files():
        for known in (Path(entry.path), *entry.transcripts) if entry.state in ("indexed", "waiting") else ():
            with suppress(OSError):
                by_size.setdefault(known.stat().st_size, []).append(known)
    originals: dict[Path, Path] = {}
    for file in sorted(files, key=lambda file: len(file.name)):
        same_size = by_size.setdefault(file.stat().st_size, [])
        # Within an upload, each folder's tape needs its own transcript, whatever that says.
        rivals = (own for own in same_size if not own.is_relative_to(folder) or file.name.startswith(f"{own.stem} ("))
        if original := next((own for own in rivals if filecmp.cmp(own, file, shallow=False)), None):
            originals[file] = original
        else:
            same_size.append(file)
    has_news, moved = len(originals) < len(files), list[Path]()
    for file, original in originals.items():
        if has_news and file.suffix.lower() in SUFFIXES:
            continue  # its rows may describe the new files
        moves = {new: original.with_name(new.name) for new in companions([file]) if new not in originals}
        is_ours = original.is_relative_to(archive.home.uploads) and original.name == file.name
        if not moves or (is_ours and not any(target.exists() for target in moves.values())):
            moved += [new.rename(target) for new, target in moves.items()]
            file.unlink()
            logging.getLogger("raadi").warning("%s: the archive has it already, as %s", file, original.name)
    return moved
