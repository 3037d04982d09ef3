"""Note what lies at each path now: a recording by its sound, and any other file by its bytes."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from raadi.errors import UnreadableError
from raadi.ingest.run import IngestRun, digest_of
from raadi.readers import MOST_BYTES, RECORDINGS, sheets
from raadi.readers.pairing import can_transcribe, media_of
from raadi.store.files import Entry, Stamp

if TYPE_CHECKING:
    from raadi.ingest.identity import Identities


class Scanner:
    def __init__(self, run: IngestRun) -> None:
        self._run, self._catalogue = run, run.catalogue
        self.before = dict(run.entries)  # as the run found them

    @cached_property
    def identities(self) -> "Identities":
        from raadi.ingest.identity import Identities  # it needs PyAV, which a folder of documents does not

        return Identities(self._catalogue, self.before.values())

    def scan(self, path: Path, again: bool = False) -> None:
        suffix, earlier = path.suffix.lower(), self._run.entries.get(str(path))
        kind = "recording" if suffix in RECORDINGS else "sheet" if suffix in sheets.SUFFIXES else "document"
        entry = earlier or Entry(str(path), kind, "waiting")
        with self._run.attempt(entry):
            stamp = Stamp.of(path)
            if stamp == entry.stamp and not again:
                return
            if kind == "recording":
                self._scan_recording(entry, stamp)
                return
            digest = digest_of(path) if stamp.size <= MOST_BYTES else None  # reading it will name the limit
            is_known = digest == entry.digest and entry.stamp and entry.stamp.changed  # format 1 kept no media links
            media = entry.media if is_known else media_of(path) if can_transcribe(path) else None
            link = entry.link or self._catalogue.files.new_link(entry.path, None)
            self._run.save(entry, stamp=stamp, digest=digest, media=media, link=link)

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
