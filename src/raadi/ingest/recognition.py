"""Recognise recordings into the catalogue, saving each stretch as it is heard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from raadi import models
from raadi.ingest.lineage import Lineage
from raadi.ingest.run import IngestRun, digest_of, has_changed, log
from raadi.ingest.tapes import Tapes
from raadi.readers.fingerprint import LENGTH_TOLERANCE
from raadi.readers.transcripts import in_order
from raadi.records import Progress
from raadi.speech.jobs import Job, Part
from raadi.store.files import Entry
from raadi.store.layers import drafts
from raadi.store.sources import Source
from raadi.times import listed
from raadi.vocabulary import gather


@dataclass
class _Work:
    """A recognition under way, and the copies of one recording that wait for it."""

    source: Source
    paths: list[str]
    error: str | None = None


class Recognition:
    def __init__(self, run: IngestRun, tapes: Tapes, lineage: Lineage) -> None:
        self._run, self._catalogue, self._tapes, self._lineage = run, run.catalogue, tapes, lineage
        self._work: dict[Path, _Work] = {}
        self._edited_copies: list[str] = []  # files that turn out to hold another sound than their twin
        self._due: dict[Path, float] = {}  # seconds still to hear, so that progress can tell the time left
        self._heard = self._total = 0.0
        self._vocabulary = gather(run.catalogue)
        self._default = cache(lambda language: models.available_default(language, run.on_progress))

    def expect(self, paths: Sequence[str]) -> None:
        self._due = {Path(path): self._run.entries[path].duration or 0 for path in paths}
        self._total = self._heard + sum(self._due.values())

    def take_edited_copies(self) -> list[str]:
        copies, self._edited_copies = self._edited_copies, []
        return copies

    def job(self, path: str) -> Job | None:
        job = None
        with self._run.attempt(self._run.entries[path]):
            job = self._job(self._run.entries[path])
        spared = min(job.heard_until, self._due[job.path]) if job else self._due[Path(path)]
        self._total, self._due[Path(path)] = self._total - spared, self._due[Path(path)] - spared
        if job:
            self._show(job.path, 0)
        return job

    def _job(self, entry: Entry) -> Job | None:
        """None if the same sound has been heard already, or is being heard."""
        run, source = self._run, self._tapes.recognition(entry)
        if source and source.finished:
            self._index(entry.path)
            return None
        for work in self._work.values():
            if source and work.source.id == source.id:
                work.paths.append(entry.path)
                return None
        model = source.name if source else run.model(entry) or self._default(run.language(entry))
        run.save(entry, digest=entry.digest or digest_of(entry.path))
        source = source or self._catalogue.sources.put(
            Source("model", entry.recording, model, language=run.language(entry), finished=False)
        )
        self._work[Path(entry.path)] = _Work(source, [entry.path])
        return Job(Path(entry.path), models.name_in(model), source.language, source.progress, self._vocabulary)

    def keep(self, part: Part) -> None:
        work = self._work.pop(part.job.path) if part.last else self._work[part.job.path]
        entry, before = self._run.entries[work.paths[0]], work.source.progress
        work.error = work.error or part.error
        if not work.error and has_changed(entry):
            work.error = "it changed while it was being transcribed; index it again"
        if not work.error:
            gaps = [*work.source.gaps, *map(list, part.gaps)]
            used = list(dict.fromkeys([*work.source.models, *part.models]))
            work.source = replace(
                work.source, progress=part.until, finished=part.last, note=part.note, gaps=gaps, models=used
            )
            with self._catalogue.transaction():
                self._catalogue.sources.add_checkpoint(work.source, part.segments)
                if part.last:
                    self._store(work.source, entry, part.envelope)
        if part.last:
            self._finish(work)
        self._show(part.job.path, self._due[part.job.path] if part.last else work.source.progress - before)
        self._run.publish()

    def _store(self, source: Source, entry: Entry, envelope: bytes) -> None:
        catalogue = self._catalogue
        recording, segments = catalogue.recordings[source.recording or 0], catalogue.sources.take_checkpoints(source.id)
        catalogue.layers.put(source.id, drafts(in_order(segments)), by_machine=True)
        if recording.fingerprint and entry.stamp:
            catalogue.recordings.set_envelope(recording.id, envelope)
            catalogue.recordings.add_encoding(recording.id, entry.stamp.size, entry.stamp.modified, entry.digest)
        for earlier in self._lineage.earlier_recognitions(segments):  # of this sound, before it had a fingerprint
            if abs(earlier.progress - source.progress) <= LENGTH_TOLERANCE and earlier.recording != recording.id:
                self._run.merge_recordings(earlier.recording or 0, recording.id)

    def _finish(self, work: _Work) -> None:
        for path in work.paths:
            if work.error:
                self._run.fail(self._run.entries[path], work.error)
            else:
                self._index(path)
        if not work.error:
            self._run.report.recognised.append(work.paths[0])
            if note := listed("speech got no words at", work.source.gaps):
                log.warning("%s: %s", work.paths[0], note)
        elif not work.source.progress:
            self._catalogue.sources.remove(work.source.id)

    def _index(self, path: str) -> None:
        recording = self._run.entries[path].recording
        with self._run.attempt(self._run.entries[path]):
            if not self._tapes.take(path) and self._run.entries[path].recording != recording:
                self._edited_copies.append(path)

    def _show(self, path: Path, seconds: float) -> None:
        seconds = min(seconds, self._due[path])
        self._heard, self._due[path] = self._heard + seconds, self._due[path] - seconds
        self._run.on_progress(Progress("Transcribing", self._heard, max(self._heard, self._total), path.name))
