"""Follow files that have moved, and tell those that were deleted from those on a disk that is unplugged."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from raadi.ingest.run import IngestRun
from raadi.store.files import Entry


def follow_moves(run: IngestRun, before: Mapping[str, Entry]) -> None:
    """A file that has moved takes its link, settings and text along. `before` is the catalogue before the scan."""
    moves = _moves(run, before)
    moved_sounds = {old.recording for old, _ in moves if old.kind == "recording"}
    files, sources = run.catalogue.files, run.catalogue.sources
    with run.catalogue.transaction():
        read = [sources.read_from(old.path) for old, _ in moves]  # all first: two files may have swapped names
        for (old, new), from_old in zip(moves, read, strict=True):
            is_renamed = Path(old.path).name != Path(new.path).name
            for source in (source for source in from_old if source.digest == old.digest):
                # Whoever renames or moves a transcript without its tape means it for the tape that it now lies by.
                stays_tied = source.recording in moved_sounds and not is_renamed
                sources.put(replace(source, path=new.path, fit=source.fit if stays_tied else None))
            run.save(new, link=old.link, settings=old.settings, digest=new.digest or _digest(old, new))
        for path in {old.path for old, _ in moves} - {new.path for _, new in moves}:
            if not run.is_present(path):
                _drop(run, path)
            elif run.entries[path].link == before[path].link:  # another file has its name now
                run.save(run.entries[path], link=files.new_link(path, None, fresh=True))
        _follow_folders(run, moves)


def drop_missing(run: IngestRun, roots: Sequence[Path], found: Collection[str]) -> None:
    """An unplugged disk leaves no folder, an empty one, or one that cannot be read."""
    is_in_use = cache(_is_in_use)
    expected = {entry.path for root in roots for entry in run.catalogue.files.all(root)}
    for path in sorted(expected.difference(found)):
        if run.is_present(path):
            continue
        if is_in_use(Path(path).parent) or run.entries[path].kind == "other":
            _drop(run, path)
            continue
        if run.entries[path].state == "indexed":
            run.save(run.entries[path], state="offline")
        if run.entries[path].kind != "transcript":
            run.report.offline.append(path)


def drop_superseded(run: IngestRun) -> None:
    """A transcript that was both moved and edited is known only once it has been read."""
    arrived = {run.entries[path].recording for path in run.report.indexed if path in run.entries} - {None}
    for entry in list(run.entries.values()):
        if entry.kind == "document" and entry.recording in arrived and not run.is_present(entry.path):
            _drop(run, entry.path)
    run.report.offline = [path for path in run.report.offline if path in run.entries]


def _moves(run: IngestRun, before: Mapping[str, Entry]) -> list[tuple[Entry, Entry]]:
    def has_arrived(entry: Entry) -> bool:
        return entry.recipe is None or _content(entry) != _content(before.get(entry.path))

    def has_left(entry: Entry) -> bool:
        return _content(entry) != _content(run.entries.get(entry.path)) or not run.is_present(entry.path)

    arrivals = [entry for entry in run.entries.values() if _content(entry) and has_arrived(entry)]
    arrived = set(map(_content, arrivals))
    departures = [entry for entry in before.values() if _content(entry) in arrived and has_left(entry)]
    arrivals = [entry for entry in arrivals if run.is_present(entry.path)]
    moves = []
    for parts in (2, 1, 0):  # of several copies, first pair those whose paths end alike
        waiting: dict[object, list[Entry]] = {}
        for entry in departures:
            waiting.setdefault((_content(entry), _tail(entry, parts)), []).append(entry)
        unpaired = []
        for new in arrivals:
            if olds := waiting.get((_content(new), _tail(new, parts))):
                moves.append((olds.pop(), new))
            else:
                unpaired.append(new)
        arrivals, departures = unpaired, [entry for entries in waiting.values() for entry in entries]
    return moves


def _follow_folders(run: IngestRun, moves: Iterable[tuple[Entry, Entry]]) -> None:
    """A folder that has moved keeps its settings for files that come later, and its edited files are not offline."""
    folders: dict[Path, Path] = {}
    for old_folder, new_folder in {(Path(old.path).parent, Path(new.path).parent) for old, new in moves}:
        while old_folder not in folders and not os.path.exists(old_folder):  # noqa: PTH110 (it may be unreadable)
            folders[old_folder] = new_folder
            if old_folder.name != new_folder.name:
                break
            old_folder, new_folder = old_folder.parent, new_folder.parent
    for folder, settings in run.catalogue.files.folder_settings().items() if folders else ():
        for name, value in settings.items() if folder in folders else ():
            run.catalogue.files.set_folder_setting(folders[folder], name, value, overrule=False)
    for entry in list(run.entries.values()) if folders else ():
        path = Path(entry.path)
        if (
            entry.kind != "recording"
            and path.parent in folders
            and str(folders[path.parent] / path.name) in run.entries
        ):
            _drop(run, entry.path)


def _content(entry: Entry | None) -> int | str | None:
    if not entry:
        return None
    return entry.recording if entry.kind == "recording" else entry.digest


def _digest(old: Entry, new: Entry) -> str | None:
    return old.digest if old.stamp and new.stamp and old.stamp[:2] == new.stamp[:2] else None


def _tail(entry: Entry, parts: int) -> tuple[str, ...]:
    return tuple(entry.path.split(os.sep)[-parts:]) if parts else ()  # noqa: PTH206 (Path is slow for every file)


def _drop(run: IngestRun, path: str) -> None:
    if run.entries[path].kind not in ("transcript", "other"):
        run.report.removed.append(path)
    run.drop(path)


def _is_in_use(folder: Path) -> bool:
    try:
        with os.scandir(folder) as listing:
            return any(listing) and os.access(folder, os.X_OK)
    except OSError:
        return False
