"""Note what lies at each path now: a recording by its sound, and any other file by its bytes."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from raadi.errors import UnreadableError
from raadi.ingest.run import IngestRun, digest_of
from raadi.readers import MOST_BYTES
from raadi.readers.discovery import is_file
from raadi.readers.kinds import OtherKindError, kind_of
from raadi.readers.pairing import can_transcribe, media_of
from raadi.store.files import Entry, Stamp

if TYPE_CHECKING:
    from raadi.ingest.identity import Identities


class Scanner:
    def __init__(self, run: IngestRun) -> None:
        self._run, self._catalogue = run, run.catalogue
        self.before = dict(run.entries)  # as the run found them

    @cached_property
    def identities(self) -> Identities:
        from raadi.ingest.identity import Identities  # it needs PyAV, which a folder of documents does not

        return Identities(self._catalogue, self.before.values())

    def scan(self, path: Path, again: bool = False, is_named: bool = True) -> None:
        earlier = self._run.entries.get(str(path))
        entry = earlier if earlier and earlier.kind != "other" else Entry(str(path), "document", "waiting")
        with self._run.attempt(entry):
            stamp = Stamp.of(path) if is_file(path) else None
            if (
                earlier
                and stamp
                and stamp == earlier.stamp
                and not again
                and not (is_named and earlier.kind == "other")
            ):
                if earlier.kind == "other":
                    self._run.report.unread[earlier.path] = earlier.note or ""
                return
            if not (kind := self._kind(path, stamp, is_named, is_indexed=entry is earlier)):
                return
            stamp, entry = stamp or Stamp.of(path), entry if entry is earlier else replace(entry, kind=kind)
            if kind == "recording":
                self._scan_recording(entry, stamp)
                return
            digest = digest_of(path) if stamp.size <= MOST_BYTES else None  # reading it will name the limit
            is_known = digest == entry.digest and entry.stamp and entry.stamp.changed  # format 1 kept no media links
            media = entry.media if is_known else media_of(path) if can_transcribe(path) else None
            files = self._catalogue.files
            link = entry.link or files.lost_link(digest) or files.new_link(entry.path, None)
            self._run.save(entry, stamp=stamp, digest=digest, media=media, link=link)

    def _kind(self, path: Path, stamp: Stamp | None, is_named: bool, is_indexed: bool) -> str | None:
        """None for a file that is left unread. If the user named it, that is a failure."""
        try:
            return kind_of(path, is_named or is_indexed)
        except OtherKindError as error:
            if is_named:
                self._run.report_failure(path, str(error))
            else:
                self._run.skip(str(path), str(error), stamp)
            return None

    def _scan_recording(self, entry: Entry, stamp: Stamp) -> None:
        catalogue = self._catalogue
        try:
            recording, duration = self.identities.identify(Path(entry.path), stamp, entry)
        except UnreadableError:
            # With a transcript it can still be searched. Without one, recognising it names the cause.
            if entry.recording and catalogue.sources.of_recording(entry.recording, "model"):
                raise
            recording, duration = entry.recording or catalogue.recordings.add(), None
        if recording == entry.recording:
            is_same_file = entry.stamp and entry.stamp[:2] == stamp[:2]
            self._run.save(entry, stamp=stamp, digest=entry.digest if is_same_file else None)
            return
        with catalogue.transaction():
            if entry.path in self._run.entries:
                self._run.drop(entry.path)  # with the words of the sound that lay there
            link, settings = catalogue.files.new_link(entry.path, recording), catalogue.recordings[recording].settings
            new = Entry(entry.path, "recording", "waiting", stamp, duration=duration, recording=recording, link=link)
            self._run.save(new, settings=settings)
