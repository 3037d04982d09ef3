"""Give each recording's file its text: from transcripts that fit it, or from a recognition of its sound."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from raadi.ingest.merge_layers import merge_layers, origin_of
from raadi.ingest.metadata import read_tags
from raadi.ingest.run import IngestRun, log
from raadi.ingest.scan import Scanner
from raadi.ingest.ties import Ties
from raadi.ingest.transcripts import TranscriptReader
from raadi.language import AUTO
from raadi.readers.pairing import Member
from raadi.store.files import Entry
from raadi.store.sources import Source


class Tapes:
    def __init__(self, run: IngestRun, scanner: Scanner, ties: Ties, reader: TranscriptReader) -> None:
        self._run, self._catalogue, self._scanner, self._ties, self._reader = run, run.catalogue, scanner, ties, reader

    def has_other_transcripts(self, entry: Entry) -> bool:
        return self._transcripts_recipe(entry) != (entry.recipe or {}).get("transcripts", [])

    def take(self, path: str) -> bool:
        """Index a file as far as that needs no recognition. False if it waits for one."""
        run, sources = self._run, self._catalogue.sources
        entry = run.entries[path]
        recipe, tied = self._recipe(entry), sources.tied_to(path)
        is_same = recipe == entry.recipe and not self._has_unfinished_transcript(entry, tied)
        if is_same and entry.state in ("indexed", "offline"):
            if run.is_present(path):
                run.save(entry, state="indexed")
            run.report.unchanged.append(path)
            return True

        texts = [source for source in tied if source.producer == "file"] if is_same else self._read(entry)
        is_spared = any(source.fit == "whole" for source in texts)
        wanted = None if is_spared else self.recognition(entry)
        is_done = is_spared or bool(wanted and wanted.finished)
        # What an earlier model heard stays until the new one has finished.
        finished = (source for source in sources.of_recording(entry.recording or 0, "model") if source.finished)
        heard = None if is_spared else wanted if is_done else next(finished, None)
        if heard and not self._holds_recording(entry):
            self._scanner.scan(Path(path), again=True)
            run.save(run.entries[path], settings=entry.settings)
            return run.entries[path].recording != entry.recording and self.take(path)

        tags = read_tags(path, texts, is_spared) if not is_same and run.is_present(path) else None
        with self._catalogue.transaction():
            if tags:
                self._catalogue.metadata.set_tags(path, tags.fields, tags.markers)
            if heard and is_done:
                latest = sources.of_recording(entry.recording or 0, "model")[0]
                heard = heard if heard == latest else sources.put(replace(heard, used=latest.used + 1))
            sources.tie(path, [*texts, *filter(None, [heard])])
            merge_layers(self._catalogue, path)
            self._record(run.entries[path], recipe, texts, heard, is_done, tags.damage if tags else None)
        return is_done

    def recognition(self, entry: Entry) -> Source | None:
        """Work on the same sound that satisfies this file's settings: finished work first, and then the latest used."""
        language, model = self._run.language_setting(entry), self._run.model(entry)
        recognitions = self._catalogue.sources.of_recording(entry.recording or 0, "model")
        for source in sorted(recognitions, key=lambda source: not source.finished):
            if model in (None, source.name) and (
                language in (None, source.language or AUTO) or self._is_in(source, language)
            ):
                return source
        return None

    def _has_unfinished_transcript(self, entry: Entry, tied: list[Source]) -> bool:
        """One that could not be read is tried, and reported, in every run."""
        if any(self._run.entries[str(member.path)].state == "failed" for member in self._members(entry)):
            return True
        is_unchecked = any(map(self._reader.needs_listening, tied))
        return is_unchecked and bool(self._catalogue.recordings[entry.recording or 0].duration)

    def _is_in(self, source: Source, language: str | None) -> bool:
        """Whether the language that is given now was detected then."""
        layers = self._catalogue.layers
        segments = (segment for layer in layers.of_source(source.id) for segment in layers.segments(layer.id))
        return source.finished and all(segment.language == language for segment in segments)

    def _holds_recording(self, entry: Entry) -> bool:
        if not entry.stamp or not self._run.is_present(entry.path):
            return True
        return self._scanner.identities.is_encoding(entry.recording or 0, Path(entry.path), entry.stamp)

    def _read(self, entry: Entry) -> list[Source]:
        texts = []
        for member in self._members(entry):
            transcript, source = self._run.entries[str(member.path)], None
            with self._run.attempt(transcript):
                source = self._reader.for_tape(member, entry)
                if transcript.kind == "transcript" and self._run.is_present(transcript.path):
                    self._run.save(self._run.entries[transcript.path], state="indexed", note=None, recipe={})
            if source := source or self._reader.stored(member, entry.recording):
                texts.append(source)
        return texts

    def _members(self, entry: Entry) -> list[Member]:
        """One that is out of reach stays as it was read, unless another has taken its place."""
        members = self._ties.transcripts.get(entry.path, [])
        present = [member for member in members if self._run.is_present(str(member.path))]
        if len(present) == len(members) or not {member.path for member in present} <= set(entry.transcripts):
            return present
        return [member for member in members if member in present or self._reader.stored(member, entry.recording)]

    def _recipe(self, entry: Entry) -> dict[str, Any]:
        model = self._run.model(entry)
        return {
            "file": entry.stamp and list(entry.stamp[:2]),
            "transcripts": self._transcripts_recipe(entry),
            "language": self._run.language_setting(entry),
            "model": model and self._catalogue.home.portable(model),
        }

    def _transcripts_recipe(self, entry: Entry) -> list[list[Any]]:
        recipe = []
        for path, name in self._members(entry):
            transcript, relative = self._run.entries[str(path)], str(path)
            with suppress(ValueError):  # on another drive of Windows
                relative = os.path.relpath(path, os.path.dirname(entry.path))  # noqa: PTH120
            recipe.append([relative, name, transcript.digest, self._run.file_language(transcript)])
        return recipe

    def _record(
        self,
        entry: Entry,
        recipe: dict[str, Any],
        texts: list[Source],
        heard: Source | None,
        is_done: bool,
        damage: str | None,
    ) -> None:
        run, layers = self._run, self._catalogue.layers
        main = heard or next((source for source in texts if source.fit == "whole"), None) or next(iter(texts), None)
        spoken = sorted(layers.of_source(main.id) if main else [], key=lambda layer: layer.kind != "transcript")
        note = (heard.note or (None if spoken else "no speech was heard")) if heard else damage
        duration = heard.progress if heard else entry.duration or self._catalogue.documents.end(entry.path)
        state = ("indexed" if run.is_present(entry.path) else "offline") if is_done else "waiting"
        language, origin = spoken[0].language if spoken else None, origin_of([*texts, heard] if heard else texts)
        run.save(entry, state=state, recipe=recipe, duration=duration, note=note, language=language, origin=origin)
        if is_done:
            run.report.indexed.append(entry.path)
            if note:
                log.warning("%s: %s", entry.path, note)
