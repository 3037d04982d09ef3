"""The stages of `Archive.add`, in order."""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

from raadi.ingest.diarization import Diarizer
from raadi.ingest.documents import take_document, untied
from raadi.ingest.metadata import merge_metadata
from raadi.ingest.moves import drop_missing, drop_superseded, follow_moves
from raadi.ingest.notes import follow_words
from raadi.ingest.run import IngestRun, Report
from raadi.ingest.scan import Scanner
from raadi.ingest.settings import apply_settings, remember_for_folders
from raadi.ingest.sheets import take_sheets
from raadi.ingest.tapes import Tapes
from raadi.ingest.ties import Ties
from raadi.ingest.transcripts import TranscriptReader
from raadi.readers import RECORDINGS
from raadi.readers.discovery import files_in
from raadi.readers.pairing import companions
from raadi.records import Progress
from raadi.store.files import Settings
from raadi.store.sources import Source

_SLOW, _SMALL = RECORDINGS | {".pdf", ".docx", ".odt", ".xlsx"}, 100_000  # suffixes, and bytes
_BATCH_SECONDS = 0.05  # for which a correction may have to wait


def ingest(
    run: IngestRun, roots: Sequence[Path], given: Settings, growing: Collection[Path], cluster: str | None
) -> Report:
    """Files that are still `growing` are left for later."""
    catalogue, scanner, named = run.catalogue, Scanner(run), set(roots)
    sheet_rows = catalogue.metadata.sheet_rows()
    remember_for_folders(run, roots, given)
    files = [file for file in files_in(roots, run.report_failure) if file != catalogue.home.catalogue]
    files += companions([file for file in files if file in named])
    busy = {*growing, *companions(list(growing))}
    found = _scan(run, scanner, [file for file in dict.fromkeys(files) if file not in busy], named)

    follow_moves(run, scanner.before)
    with catalogue.transaction():
        drop_missing(run, roots, found)
    _skip_exports(run, found, named)
    apply_settings(run, roots, given, found)
    ties = Ties(run, found)
    _absorb_transcripts(run, ties)
    take_sheets(run, ties, found, named, sheet_rows)

    reader = TranscriptReader(run, ties)
    tapes = Tapes(run, scanner, ties, reader)
    unheard = _read(run, found, {str(file) for file in busy}, ties, tapes, reader)
    drop_superseded(run)
    diarizer = Diarizer(run)
    undiarized = diarizer.due([*unheard, *found], set(unheard))
    _finish(run)
    if run.scans:
        from raadi.ingest.ocr import read_scans

        read_scans(run, run.scans)
        _finish(run)
    if run.transcripts_only:
        run.report.waiting = unheard
    elif unheard or undiarized:
        from raadi.ingest.producers import produce

        produce(run, tapes, reader.lineage, diarizer, unheard, undiarized, cluster)
        _finish(run)
    return run.report


def _scan(run: IngestRun, scanner: Scanner, files: Sequence[Path], named: Collection[Path]) -> dict[str, None]:
    """Returns those that could be read, in order."""
    _for_each(
        run, "Scanning", list(map(str, files)), lambda path: scanner.scan(file := Path(path), is_named=file in named)
    )
    found = dict.fromkeys(path for path in map(str, files) if path not in run.report.failed)
    # A recording's transcript may lie outside the folders that were given.
    for entry in list(run.entries.values()):
        is_migrated = entry.media and entry.stamp and not entry.stamp.changed
        if (entry.kind == "transcript" or is_migrated) and entry.path not in found and run.is_present(entry.path):
            scanner.scan(Path(entry.path))
    return found


def _skip_exports(run: IngestRun, found: dict[str, None], named: Collection[Path]) -> None:
    """A transcript that raadi wrote, and nobody has edited, says nothing new while the text it came from is here."""

    def is_here(source: Source) -> bool:
        if source.producer == "model":
            return run.catalogue.files.has_sound(source.recording or 0)
        entry = run.entries.get(source.path or "")
        return bool(entry and entry.digest == source.digest)

    new = [entry for path in found if (entry := run.entries[path]).recipe is None and Path(path) not in named]
    exports = run.catalogue.sources.exported([entry.digest for entry in new if entry.digest])
    skipped = [entry.path for entry in new if entry.digest in exports and all(map(is_here, exports[entry.digest]))]
    for path in skipped:
        run.skip(path, "it is raadi's own export of text that it has")
        del found[path]


def _absorb_transcripts(run: IngestRun, ties: Ties) -> None:
    """A transcript that recordings take is no document of its own, and one that has lost them is."""
    with run.catalogue.transaction():
        for entry in [entry for entry in run.entries.values() if entry.media]:
            is_taken = not untied(entry, ties)
            if is_taken and entry.kind == "document":
                run.drop(entry.path)
                run.save(entry, kind="transcript", recording=None, duration=None, language=None, recipe=None)
                run.report.removed += [entry.path] if entry.recipe else []
            elif not is_taken and entry.kind == "transcript" and run.is_present(entry.path):
                run.save(entry, kind="document", state="waiting", recipe=None)
            elif not is_taken and entry.kind == "transcript":
                run.drop(entry.path)


def _read(
    run: IngestRun, found: Collection[str], busy: Collection[str], ties: Ties, tapes: Tapes, reader: TranscriptReader
) -> list[str]:
    """Index all that needs no recognition, and return the recordings that do."""
    # Outside the given folders, only files whose pairing has changed.
    paths = [path for path in found if path in run.entries and run.entries[path].kind in ("document", "recording")]
    for entry in run.entries.values():
        if entry.path not in found and entry.path not in busy and entry.path not in run.report.failed:
            if entry.kind == "recording" and entry.recording and tapes.has_other_transcripts(entry):
                paths.append(entry.path)
            elif entry.kind == "document" and entry.media and run.is_present(entry.path):
                paths += [entry.path] if (entry.recipe or {}).get("names") != untied(entry, ties) else []
    unheard = []

    def read(path: str) -> None:
        with run.attempt(entry := run.entries[path]):
            if entry.kind == "document":
                take_document(run, entry, untied(entry, ties), reader)
            elif entry.kind == "recording" and not tapes.take(path) and run.is_present(path):
                unheard.append(path)

    _for_each(run, "Reading", [path for path in paths if path in run.entries], read)
    return unheard


def _for_each(run: IngestRun, stage: str, paths: Sequence[str], work: Callable[[str], None]) -> None:
    """Small text files share a transaction, since a commit costs more than reading one."""
    done = 0
    for is_small, group in groupby(paths, _is_small_text):
        remaining = list(group)[::-1]
        while remaining:
            run.on_progress(Progress(stage, done, len(paths), os.path.basename(remaining[-1])))  # noqa: PTH119
            deadline = time.monotonic() + _BATCH_SECONDS * is_small
            with run.catalogue.transaction() if is_small else nullcontext():
                while True:
                    work(remaining.pop())
                    done += 1
                    if not remaining or time.monotonic() >= deadline:
                        break
            run.publish()
    run.on_progress(Progress(stage, done, len(paths)))


def _is_small_text(path: str) -> bool:
    try:
        return os.path.splitext(path)[1].lower() not in _SLOW and os.path.getsize(path) < _SMALL  # noqa: PTH122, PTH202
    except OSError:
        return False


def _finish(run: IngestRun) -> None:
    follow_words(run.catalogue, run.report.indexed)
    merge_metadata(run.catalogue)
    run.catalogue.sources.sweep()
    run.embed()
