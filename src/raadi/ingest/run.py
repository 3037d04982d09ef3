"""The state of one indexing run: what is known of each file, and what became of it."""

import hashlib
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from raadi import models
from raadi.errors import UnreadableError, describe
from raadi.ingest.embedding import embed
from raadi.language import AUTO
from raadi.models.known import BY_LANGUAGE, DEFAULT
from raadi.readers.discovery import is_file, is_folder
from raadi.records import OnProgress
from raadi.store.catalogue import Catalogue
from raadi.store.files import FILE_LANGUAGE, Entry, Stamp
from raadi.store.index import Effort, Index

_PUBLISH_EVERY = 5.0  # seconds for which a finished file may wait to become searchable
log = logging.getLogger("raadi")


@dataclass
class Report:
    """What one call of `Archive.add` did, as lists of paths."""

    indexed: list[str] = field(default_factory=list)
    recognised: list[str] = field(default_factory=list)  # those of `indexed` that needed the recogniser
    diarized: list[str] = field(default_factory=list, kw_only=True)  # whose speakers were found
    unchanged: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # recordings left without a transcript
    removed: list[str] = field(default_factory=list)  # moved or deleted
    offline: list[str] = field(default_factory=list)  # out of reach, and still searchable
    failed: dict[str, str] = field(default_factory=dict)  # each with its cause
    unmatched: dict[str, str] = field(default_factory=dict)  # sheets and transcripts, with what matches no file
    unread: dict[str, str] = field(default_factory=dict)  # of other kinds, or only partly read; each with its cause


class IngestRun:
    def __init__(
        self, catalogue: Catalogue, index: Index, on_progress: OnProgress, embeddings: bool, transcripts_only: bool
    ) -> None:
        self.catalogue, self.index, self.on_progress, self.report = catalogue, index, on_progress, Report()
        self.transcripts_only, self._embeds = transcripts_only, embeddings
        self.entries = {entry.path: entry for entry in catalogue.files.all()}
        self.sheet_languages: dict[str, str] = {}
        self.scans: dict[str, tuple[int, ...]] = {}  # the pages of each document that wait for OCR
        self.is_present = cache(is_file)
        self._published, self._publishing_took = time.monotonic(), 0.0

    def save(self, entry: Entry, **changes: Any) -> Entry:
        entry = replace(entry, **changes)
        if entry != self.entries.get(entry.path):
            self.catalogue.files.put(entry)
            self.entries[entry.path] = entry
        return entry

    def drop(self, path: str) -> None:
        self.catalogue.files.remove(path)
        del self.entries[path]

    def skip(self, path: str, cause: str, stamp: Stamp | None = None) -> None:
        """List a file as unread. With its `stamp`, it is not looked at again until it changes."""
        earlier = self.entries.get(path)
        link = (earlier and earlier.link) or self.catalogue.files.new_link(path, None)
        if earlier and earlier.kind != "other":
            self.drop(path)
        self.save(Entry(path, "other", "unread", stamp, note=cause, link=link, recipe={}))
        self.report.unread[path] = cause

    def merge_recordings(self, duplicate: int, recording: int) -> None:
        paths = [entry.path for entry in self.catalogue.files.of_recording(duplicate)]
        self.catalogue.recordings.merge(duplicate, recording)
        self.entries |= {path: replace(self.entries[path], recording=recording) for path in paths}

    def file_language(self, entry: Entry) -> str | None:
        """The code that was given for this very file."""
        return None if (setting := entry.settings.get(FILE_LANGUAGE)) == AUTO else setting

    def language_setting(self, entry: Entry) -> str | None:
        """A code, AUTO, or None if nothing was ever given. A sheet overrules a choice that was made for a folder."""
        settings = entry.settings
        return settings.get(FILE_LANGUAGE) or self.sheet_languages.get(entry.path) or settings.get("language")

    def language(self, entry: Entry) -> str | None:
        return None if (setting := self.language_setting(entry)) == AUTO else setting

    def model(self, entry: Entry) -> str | None:
        """The identity of the recogniser that a recording must have, or None if any will do."""
        name = entry.settings.get("model") or BY_LANGUAGE.get(self.language(entry) or "")
        if name and entry.recording and Path(name).is_absolute() and not is_folder(Path(name)):
            # A trained model's folder has gone. What it heard is still good.
            heard = (source.name for source in self.catalogue.sources.of_recording(entry.recording, "model"))
            return next((identity for identity in heard if models.name_in(identity) == name), name)
        name = models.default_for(self.language(entry)) if name == DEFAULT else name
        return name and models.identity(name)

    @contextmanager
    def attempt(self, entry: Entry) -> Iterator[None]:
        """One bad file is reported, and the run goes on."""
        try:
            yield
        except (UnreadableError, OSError) as error:
            self.fail(entry, describe(error))

    def fail(self, entry: Entry, cause: str) -> None:
        """What an earlier version of the file said stays searchable."""
        entry = self.entries.get(entry.path, entry)
        self.save(entry, state="failed", note=cause, link=entry.link or self.catalogue.files.new_link(entry.path, None))
        self.report_failure(Path(entry.path), cause)

    def report_failure(self, path: Path, cause: str) -> None:
        if self.report.failed.get(str(path)) != cause:
            log.error("%s: %s", path, cause)
            self.report.failed[str(path)] = cause

    def report_unmatched(self, path: str, what: str) -> None:
        log.warning("%s: %s", path, what)
        self.report.unmatched[path] = what

    def publish(self, now: bool = False) -> None:
        """Make what is finished searchable. Unless `now`, only so often, and for at most a fifth of the time."""
        if now or time.monotonic() - self._published > max(_PUBLISH_EVERY, 4 * self._publishing_took):
            began = time.monotonic()
            self.index.update(Effort.FULL if now else Effort.INTERIM, self.on_progress)
            self._published = time.monotonic()
            self._publishing_took = self._published - began

    def embed(self) -> None:
        self.publish(now=True)
        self._embeds = self._embeds and embed(self.catalogue, self.index, self.on_progress)


def has_changed(entry: Entry) -> bool:
    try:
        return not entry.stamp or Stamp.of(entry.path)[:3] != entry.stamp[:3]
    except OSError:
        return True


def digest_of(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
