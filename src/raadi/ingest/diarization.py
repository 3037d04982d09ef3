"""Find recordings' speakers, saving each minute's pieces as it is heard."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from raadi.diarization import AUTO, OFF, count_in, has_model
from raadi.ingest.run import IngestRun, has_changed, log
from raadi.records import Progress
from raadi.speech.jobs import Job, Part
from raadi.store.diarizations import Diarization
from raadi.store.files import Entry


class Diarizer:
    def __init__(self, run: IngestRun) -> None:
        self._run, self._catalogue, self._states = run, run.catalogue, run.catalogue.diarizations.all()
        self._settings: dict[int, str] = {}  # of the recordings that are due
        self._due: dict[str, float] = {}  # seconds, for each file that needs no recognition
        self._begun: dict[Job, int] = {}
        self._failed: set[int] = set()
        self._heard = self._total = 0.0

    def due(self, paths: Iterable[str], unheard: Collection[str]) -> list[str]:
        """A file of each recording that must be listened to. Where the pieces are known, turns are made at once."""
        run, listen = self._run, []
        for entry in filter(None, map(run.entries.get, paths)):
            if entry.kind != "recording" or not entry.recording or entry.recording in self._settings:
                continue
            state, setting = self._states.get(entry.recording, Diarization()), self._setting(entry)
            if state.setting == setting:
                continue
            if setting == OFF or state.finished:
                self._make_turns(entry, setting)
            elif not run.transcripts_only and self._can_play(entry, entry.path in unheard):
                self._settings[entry.recording] = setting
                listen.append(entry.path)
                if entry.path not in unheard:
                    self._due[entry.path] = max((entry.duration or 0) - state.progress, 0)
                    self._total += self._due[entry.path]
        return listen

    def job(self, path: str) -> Job | None:
        entry = self._run.entries[path]
        if entry.recording not in self._settings or path in self._run.report.failed or not self._has_model:
            return None
        job = Job.for_speakers(Path(path), self._states.get(entry.recording, Diarization()).progress)
        self._begun[job] = entry.recording
        return job

    def keep(self, part: Part) -> None:
        entry, recording = self._run.entries[str(part.job.path)], self._begun[part.job]
        state = self._states.get(recording, Diarization())
        if recording not in self._failed and (part.error or has_changed(entry) or entry.recording != recording):
            self._failed.add(recording)
            if entry.path not in self._run.report.failed and entry.recording == recording:
                log.warning("%s: its speakers wait: %s", entry.path, part.error or "it changed while it was heard")
        if recording not in self._failed:
            self._catalogue.diarizations.add_pieces(recording, part.pieces, part.until, part.last)
            self._states[recording] = state._replace(progress=part.until, finished=part.last)
            if part.last:
                self._make_turns(entry, self._settings[recording])
        if entry.path in self._due:
            seconds = self._due[entry.path] if part.last else min(part.until - state.progress, self._due[entry.path])
            self._heard, self._due[entry.path] = self._heard + seconds, self._due[entry.path] - seconds
            self._run.on_progress(Progress("Finding speakers", self._heard, self._total, part.job.path.name))
        self._run.publish()

    def _setting(self, entry: Entry) -> str:
        """Of copies with different settings, the one given last counts."""
        own = entry.settings.get("speakers", AUTO)
        made_with = self._states.get(entry.recording or 0, Diarization()).setting
        return (
            own if own == made_with else self._catalogue.recordings[entry.recording or 0].settings.get("speakers", own)
        )

    def _can_play(self, entry: Entry, is_unheard: bool) -> bool:
        is_usable = self._run.is_present(entry.path) and entry.path not in self._run.report.failed
        return is_usable and (is_unheard or bool(self._catalogue.recordings[entry.recording or 0].duration))

    def _make_turns(self, entry: Entry, setting: str) -> None:
        from raadi.diarization.turns import turns_of

        diarizations, recording = self._catalogue.diarizations, entry.recording or 0
        turns = [] if setting == OFF else turns_of(diarizations.pieces(recording), count_in(setting))
        with self._catalogue.transaction():
            diarizations.set_turns(recording, setting, turns)
            self._catalogue.speakers.renew(recording)
        self._states[recording] = self._states.get(recording, Diarization())._replace(setting=setting)
        self._run.report.diarized += [entry.path] if setting != OFF else []

    @cached_property
    def _has_model(self) -> bool:
        return has_model(self._run.on_progress)
