"""Each file's language, model and speakers: as given now, else as its recording had them, else as its folder has."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from raadi.ingest.run import IngestRun
from raadi.readers.discovery import is_folder
from raadi.store.files import FILE_LANGUAGE, Entry, Settings


def remember_for_folders(run: IngestRun, roots: Sequence[Path], given: Settings) -> None:
    for root in filter(is_folder, roots):
        for name, value in given.items():
            run.catalogue.files.set_folder_setting(root, name, value)


def apply_settings(run: IngestRun, roots: Sequence[Path], given: Settings, found: Collection[str]) -> None:
    by_folder = run.catalogue.files.folder_settings()

    @cache
    def inherited(folder: Path) -> Settings:
        return ({} if folder.parent == folder else inherited(folder.parent)) | by_folder.get(folder, {})

    with run.catalogue.transaction():
        for path in found if by_folder else ():
            entry = run.entries[path]
            _set(run, entry, inherited(Path(path).parent) | entry.settings)
        for root in roots if given else ():
            for entry in run.catalogue.files.all(root):
                settings = entry.settings | given
                if "language" in given:
                    settings.pop(FILE_LANGUAGE, None)
                    if entry.path == str(root):
                        settings[FILE_LANGUAGE] = given["language"]
                _set(run, entry, settings)


def _set(run: IngestRun, entry: Entry, settings: Settings) -> None:
    if settings != entry.settings:
        run.save(entry, settings=settings)
        if entry.recording:
            run.catalogue.recordings.set_settings(entry.recording, settings)
