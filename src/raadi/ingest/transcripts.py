"""Read a transcript into layers of its recording, and decide what it is to that recording."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from raadi import models, readers
from raadi.anchoring import letters
from raadi.errors import RaadiError, UnreadableError
from raadi.ingest import timing
from raadi.ingest.lineage import Lineage
from raadi.ingest.merge_layers import merge_layers
from raadi.ingest.run import IngestRun, log
from raadi.ingest.ties import Ties
from raadi.language import GENERAL
from raadi.models.known import DEFAULT, DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER
from raadi.readers import TYPED
from raadi.readers.names import Names
from raadi.readers.pairing import Member
from raadi.records import Kind, Segment, Transcript
from raadi.store.files import Entry
from raadi.store.layers import Draft, drafts
from raadi.store.sources import Fit, Source

if TYPE_CHECKING:
    from raadi.speech.recogniser import Recogniser

_EXPLANATIONS = {
    "part": "it leaves out speech of %s, and is taken as the transcript of a part",
    "translation": "it is taken as a translation of %s",
    "notes": "it does not fit the length or the speech of %s, and is kept as notes",
}


class _Assessment(NamedTuple):
    fit: Fit
    verified: bool | None = None
    spoken: str | None = None  # the recording's language, if it is known


class TranscriptReader:
    def __init__(self, run: IngestRun, ties: Ties) -> None:
        self._run, self._catalogue, self._ties = run, run.catalogue, ties
        self._shared: dict[tuple[Path, str | None], dict[str, Transcript]] = {}  # files of many transcripts
        self._can_listen = not run.transcripts_only

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self._run)

    def needs_listening(self, source: Source) -> bool:
        return self._can_listen and source.fit in ("whole", "part") and source.verified is None

    def stored(self, member: Member, recording: int | None) -> Source | None:
        sources = self._catalogue.sources.read_from(member.path, recording)
        return next((source for source in sources if source.name == member.name), None)

    def for_tape(self, member: Member, tape: Entry) -> Source:
        entry, recording = self._run.entries[str(member.path)], tape.recording or 0
        language = self._run.file_language(entry) or self._run.language(tape)
        earlier = self.stored(member, recording)
        is_current = (
            earlier
            and earlier.finished
            and earlier.fit
            and (earlier.digest, earlier.language) == (entry.digest, language)
        )
        if earlier and ((is_current and not self.needs_listening(earlier)) or not self._run.is_present(entry.path)):
            return earlier
        transcript = self._read(member, language)
        if transcript.turns:
            with self._catalogue.transaction():
                facts = Source("file", recording, language=language, fit="speakers")
                return self._put(facts, earlier, member, transcript, [])
        transcript = replace(transcript, segments=tuple(self._on_clock_of(tape, transcript)))
        assessment = self._assess(transcript.segments, member, tape, earlier)
        if assessment.fit in _EXPLANATIONS and assessment.fit != (earlier and earlier.fit):
            log.warning(f"%s: {_EXPLANATIONS[assessment.fit]}", member.path, Path(tape.path).name)
        if assessment.fit == "notes" and member.path.suffix.lower() in TYPED:
            (transcript,) = readers.read(member.path, language)  # its clock times are part of what it says
        with self._catalogue.transaction():
            for source in self.lineage.predecessors(member, entry.digest, transcript.segments):
                if self._bring_along(source, member, recording, assessment.verified) and not earlier:
                    earlier = source
            facts = Source("file", recording, language=language, fit=assessment.fit, verified=assessment.verified)
            return self._put(facts, earlier, member, transcript, _layers(transcript.segments, assessment))

    def alone(self, member: Member, earlier: Source | None) -> Source:
        """A transcript with no tape still has a recording, which its corrections belong to."""
        entry = self._run.entries[str(member.path)]
        language = self._run.language(entry)
        transcript = self._read(member, language)
        with self._catalogue.transaction():
            if not earlier or earlier.digest != entry.digest:
                if earlier and self._catalogue.recordings.is_edited(earlier.recording or 0):
                    earlier = None  # unless the lineage finds that it is still the same text
                predecessor = next(iter(self.lineage.predecessors(member, entry.digest, transcript.segments)), None)
                recording = predecessor and predecessor.recording
                if predecessor and (predecessor.path == entry.path or self.lineage.is_stray(predecessor)):
                    earlier = predecessor
                recording = recording or self._catalogue.sources.recording_of(entry.digest or "", member.name)
            else:
                recording = earlier.recording
            recording = recording or (earlier and earlier.recording) or self._catalogue.recordings.add()
            facts = Source("file", recording, language=language)
            return self._put(facts, earlier, member, transcript, _layers(transcript.segments, _Assessment("whole")))

    def _read(self, member: Member, language: str | None) -> Transcript:
        if not (members := self._shared.get((member.path, language))):
            insist = bool(self._run.file_language(self._run.entries[str(member.path)]))
            transcripts = readers.read(member.path, language, as_transcript=True, insist=insist)
            members = {transcript.name or "": transcript for transcript in transcripts}
            if len(members) > 1:
                self._shared[member.path, language] = members
        if member.name not in members:
            raise UnreadableError("it changed while it was being read; index it again")
        return members[member.name]

    def _put(
        self, facts: Source, earlier: Source | None, member: Member, transcript: Transcript, layers: list[Draft]
    ) -> Source:
        entry, sources = self._run.entries[str(member.path)], self._catalogue.sources
        facts = replace(facts, name=member.name, path=entry.path, digest=entry.digest, fields=dict(transcript.fields))
        source = sources.put(replace(facts, id=earlier.id if earlier else 0))
        self._catalogue.layers.put(source.id, (layer._replace(name=member.name or None) for layer in layers))
        if transcript.turns:
            self._catalogue.diarizations.set_read_turns(source.id, transcript.turns)
        for path in sources.users(source.id):  # a changed layer has new blocks
            if source.fit and self._run.entries[path].recording == source.recording:
                merge_layers(self._catalogue, path)
        return source

    def _bring_along(self, source: Source, member: Member, recording: int, verified: bool | None) -> bool:
        """Give a recording the corrections of a transcript's predecessor. True if the transcript is that source."""
        catalogue, former = self._catalogue, source.recording or 0
        is_same_file = source.path == str(member.path) or self.lineage.is_stray(source)
        if former == recording:
            return is_same_file
        if catalogue.recordings[former].duration is None and not catalogue.files.has_sound(former):
            self._run.merge_recordings(former, recording)  # the tape of a transcript that stood alone
            return is_same_file
        are_two_sounds = catalogue.recordings[former].fingerprint and catalogue.recordings[recording].fingerprint
        if not is_same_file or former in self._ties.recordings(member) or (are_two_sounds and not verified):
            return False
        catalogue.corrections.move(source.id, recording)
        catalogue.notes.move(source.id, recording)
        catalogue.sources.put(replace(source, recording=recording))
        return True

    def _on_clock_of(self, tape: Entry, transcript: Transcript) -> Sequence[Segment]:
        from raadi.ingest import fit
        from raadi.readers.excerpts import decoded_duration

        path, duration = Path(tape.path), self._catalogue.recordings[tape.recording or 0].duration
        names = Names([path])
        origin = next(
            (origin for link, origin in transcript.origins if names.knows(link) or names.knows(unquote(link))), 0
        )
        segments: Sequence[Segment] = timing.shifted(transcript.segments, origin)
        if not (duration and timing.overruns(segments, duration) and self._run.is_present(tape.path)):
            return segments
        segments, is_wall_clock = timing.onto_tape(segments, decoded_duration(path))  # headers err
        with self._listening():
            if is_wall_clock and self._can_listen:
                lag = fit.lag_of(segments, path, duration, self._run.language(tape), lambda: self._recogniser(tape))
                return timing.shifted(segments, lag)
        return segments

    @contextmanager
    def _listening(self) -> Iterator[None]:
        try:
            yield
        except UnreadableError:
            raise
        except RaadiError as error:
            log.warning("transcripts are not checked against their recordings for now: %s", error)
            self._can_listen = False

    def _assess(self, segments: Sequence[Segment], member: Member, tape: Entry, earlier: Source | None) -> _Assessment:
        from raadi.ingest import fit
        from raadi.readers.excerpts import decoded_duration

        spoken, path = self._run.language(tape), Path(tape.path)
        if self._is_recognition(segments, tape):
            return _Assessment("copy")
        timed = [segment for segment in segments if segment.start is not None and segment.is_speech]
        if not timed:
            return _Assessment("untimed", spoken=spoken)
        duration = self._catalogue.recordings[tape.recording or 0].duration
        if not duration or not self._run.is_present(tape.path):
            return _Assessment((earlier and earlier.fit) or "whole", earlier.verified if earlier else None, spoken)
        if timing.overruns(timed, duration) and timing.overruns(timed, duration := decoded_duration(path)):
            return _Assessment("notes")
        if not (speech := [segment for segment in timed if spoken in (None, segment.language)]):
            return _Assessment("translation" if fit.covers_speech(timed, path, duration) else "notes", spoken=spoken)
        is_whole, verdict = fit.covers_speech(speech, path, duration), fit.Verdict(None)
        with self._listening():
            if self._can_listen:
                verdict = fit.listen(speech, path, duration, spoken, lambda: self._recogniser(tape))
        if verdict.agrees is False:
            is_translation = is_whole and Transcript(tuple(speech)).language not in (verdict.language, GENERAL)
            return _Assessment("translation" if is_translation else "notes", spoken=verdict.language)
        verified = bool(verdict.agrees) if self._can_listen else None
        if not is_whole and verified is False and member.path.suffix.lower() in TYPED:
            return _Assessment("notes")
        return _Assessment("whole" if is_whole else "part", verified, spoken or verdict.language)

    def _is_recognition(self, segments: Sequence[Segment], tape: Entry) -> bool:
        """Whether it only repeats what a model heard on this tape, as the output of `raadi transcribe` does."""
        layers = self._catalogue.layers
        return any(
            _spelling(segments)
            == _spelling([s for layer in layers.of_source(source.id) for s in layers.segments(layer.id)])
            for source in self._catalogue.sources.of_recording(tape.recording or 0, "model")
        )

    def _recogniser(self, tape: Entry) -> Recogniser:
        from raadi.speech.recogniser import load

        name = models.name_in(self._run.model(tape) or DEFAULT)
        # A small Whisper is enough for this, names the language, and spares a large download.
        return load(
            models.fetch(LANGUAGE_IDENTIFIER if name in (DEFAULT, DEFAULT_RECOGNISER) else name, self._run.on_progress)
        )


def _spelling(segments: Sequence[Segment]) -> list[str]:
    return sorted(letters(word) for segment in segments for word in segment.text.split())


def _layers(segments: Sequence[Segment], assessment: _Assessment) -> list[Draft]:
    def kind(layer: Draft) -> Kind:
        if assessment.fit == "notes" or not layer.segments[0].is_speech:
            return "notes"
        is_foreign = assessment.spoken and Transcript(tuple(layer.segments)).language not in (
            assessment.spoken,
            GENERAL,
        )
        return "translation" if assessment.fit == "translation" or (is_foreign and has_spoken) else "transcript"

    layers = drafts(segments) if assessment.fit != "copy" else []
    has_spoken = any(segment.language == assessment.spoken for segment in segments)
    return [layer._replace(kind=kind(layer)) for layer in layers]
