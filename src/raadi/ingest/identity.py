"""Which recording a file holds."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from raadi.errors import UnreadableError
from raadi.ingest.run import digest_of
from raadi.readers.audio import Audio
from raadi.readers.excerpts import duration_of
from raadi.readers.fingerprint import LENGTH_TOLERANCE, Fingerprint, envelopes_match
from raadi.store.catalogue import Catalogue
from raadi.store.files import Entry, Stamp


class Identities:
    def __init__(self, catalogue: Catalogue, entries: Iterable[Entry]) -> None:
        self._recordings = catalogue.recordings
        self._by_second: dict[int, list[tuple[int, float, Fingerprint]]] = {}
        self._by_inode = {entry.stamp[:3]: entry for entry in entries if entry.stamp and entry.stamp.inode}

    def identify(self, path: Path, stamp: Stamp, earlier: Entry | None) -> tuple[int, float | None]:
        """Its recording, which may be a new one, and its duration."""
        moved = self._by_inode.get(stamp[:3])
        if (
            moved and moved.recording and moved.stamp == stamp and moved.path != str(path)
        ):  # only a folder above it was renamed
            return moved.recording, self._recordings[moved.recording].duration
        duration = duration_of(path)
        fingerprint = Fingerprint.of(path, duration)
        candidates = self._matching(fingerprint, duration) if fingerprint else []
        if len(candidates) > 1:  # edits of one sound; or encodings of it that format 1 kept apart
            current = earlier and earlier.recording
            candidates.sort(key=lambda id: (not self._recordings.has_encoding(id, stamp), id != current))
        for recording in candidates:
            if self.is_encoding(recording, path, stamp):
                return recording, duration
        recording = self._unfingerprinted(path, stamp, earlier) or self._recordings.add()
        self._recordings.set_sound(recording, duration, fingerprint.data if fingerprint else None)
        if fingerprint and int(duration) in self._by_second:
            self._by_second[int(duration)].append((recording, duration, fingerprint))
        return recording, duration

    def is_encoding(self, recording: int, path: Path, stamp: Stamp) -> bool:
        """Whether all of a file's sound is a recognised recording's. A redacted copy can have the same fingerprint."""
        if self._recordings.has_encoding(recording, stamp) or not (envelope := self._recordings.envelope(recording)):
            return True
        digest = digest_of(path)
        if digest not in self._recordings.digests(recording, stamp.size):
            audio = Audio(path)
            deque(audio.blocks(), maxlen=0)
            if not envelopes_match(envelope, audio.envelope):
                return False
        self._recordings.add_encoding(recording, stamp.size, stamp.modified, digest)
        return True

    def _matching(self, fingerprint: Fingerprint, duration: float) -> list[int]:
        matching: list[int] = []
        for second in {int(duration - LENGTH_TOLERANCE), int(duration + LENGTH_TOLERANCE)}:
            if second not in self._by_second:
                stored = self._recordings.fingerprints(second)
                self._by_second[second] = [(id, length, Fingerprint(data)) for id, length, data in stored]
            matching += (
                recording
                for recording, length, other in self._by_second[second]
                if abs(length - duration) <= LENGTH_TOLERANCE and other.matches(fingerprint)
            )
        return matching

    def _unfingerprinted(self, path: Path, stamp: Stamp, earlier: Entry | None) -> int | None:
        """A silent recording is known only as the very same file, and one from format 1 also by its bytes."""
        for entry in (self._by_inode.get(stamp[:3]), earlier):
            is_same_file = entry and entry.stamp and entry.stamp[:2] == stamp[:2]
            if is_same_file and entry and entry.recording and not self._recordings[entry.recording].fingerprint:
                return entry.recording
        by_digest = self._recordings.unfingerprinted(stamp.size)
        return by_digest.get(digest_of(path)) if by_digest else None


def fingerprint_migrated(catalogue: Catalogue) -> None:
    """Format 1 kept no fingerprints. Take them now, before a file is converted or retagged."""
    for entry in catalogue.files.all():
        if entry.kind == "recording" and entry.recording and entry.stamp:
            with suppress(UnreadableError, OSError):  # the next run that reaches the file takes its fingerprint
                is_unchanged = Stamp.of(entry.path)[:2] == entry.stamp[:2]
                if is_unchanged and not catalogue.recordings[entry.recording].fingerprint:
                    fingerprint = Fingerprint.of(Path(entry.path), duration := duration_of(Path(entry.path)))
                    catalogue.recordings.set_sound(entry.recording, duration, fingerprint.data if fingerprint else None)
