"""List an archive's speakers, offer names for them, and change them in steps that can be undone."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from raadi.editing import publish
from raadi.errors import NotFoundError, UsageError
from raadi.labels import is_anonymous
from raadi.readers.text import tidy
from raadi.records import Speaker, SpeakerChange
from raadi.relabelling import Relabel, turns_within
from raadi.retrieval.voices import suggestions
from raadi.store import erasure
from raadi.store.catalogue import Catalogue
from raadi.store.index import Index
from raadi.timeline import Timeline
from raadi.times import clock

_MOST_CHARACTERS = 200


class Naming:
    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue, self._index, self._speakers = catalogue, index, catalogue.speakers

    def listed(self, under: Path | None) -> list[Speaker]:
        paths, everywhere = self._recordings(under), self._speakers.recordings()
        voices = [voice for voice in self._speakers.voices() if voice.recording in everywhere]
        wanted = sorted((voice for voice in voices if voice.recording in paths), key=lambda v: paths[v.recording][0])
        return [
            Speaker(paths[voice.recording][0], voice.name, voice.seconds, voice.start, *offer)
            for voice, offer in zip(wanted, suggestions(wanted, voices), strict=True)
        ]

    def rename(self, under: Path, speakers: Sequence[str], name: str, start: float | None, end: float | None) -> int:
        name, recordings = _checked(name), self._recordings(under)
        if len(recordings) > 1 and (start, end) != (None, None):
            raise UsageError(f"{under} holds several recordings; times go with one")
        with self._catalogue.transaction():
            names = {recording: [voice.name for voice in self._speakers.voices(recording)] for recording in recordings}
            relabels = []
            for wanted in speakers:
                found = [
                    (recording, speaker) for recording in recordings for speaker in _named(wanted, names[recording])
                ]
                if not found:
                    known = ", ".join(list(dict.fromkeys(label for own in names.values() for label in own))[:20])
                    raise NotFoundError(f"{under} has no speaker '{wanted}'; it has {known or 'none'}")
                if len(found) > 1 and is_anonymous(found[0][1]):
                    raise UsageError(f"'{wanted}' is somebody else on each tape; give one file")
                relabels += [self._relabel(recording, speaker, name, start, end) for recording, speaker in found]
        return self._add(relabels)

    def merge(self, path: Path, speakers: Sequence[str], into: str, start: float | None, end: float | None) -> int:
        if not (target := self._present(path, into)):
            raise NotFoundError(f"{path} has no speaker '{into}' to merge into; `rename` gives a new name")
        return self.rename(path, speakers, target, start, end)

    def assign(self, path: Path, name: str, start: float | None, end: float | None) -> int:
        if len(recordings := self._recordings(path)) > 1:
            raise UsageError(f"{path} holds several recordings; give one file")
        (recording,) = recordings
        return self._add(
            [
                (
                    recording,
                    Relabel(self._present(path, name) or _checked(name), None, self._stretch(recording, start, end)),
                )
            ]
        )

    def accept(self, under: Path, speakers: Sequence[str]) -> int:
        offers = [speaker for speaker in self.listed(under) if speaker.suggestion]
        for wanted in speakers:
            if not _named(wanted, [offer.name for offer in offers]):
                raise NotFoundError(f"no name is offered for '{wanted}' in {under}")
        if not offers:
            raise NotFoundError(f"no name is offered in {under}")
        recording_of = {paths[0]: recording for recording, paths in self._recordings(under).items()}
        return self._add(
            self._relabel(recording_of[offer.path], offer.name, offer.suggestion or "", None, None)
            for offer in offers
            if not speakers or any(_named(wanted, [offer.name]) for wanted in speakers)
        )

    def changes(self, under: Path | None) -> list[SpeakerChange]:
        paths = self._recordings(under)
        return [
            SpeakerChange(change, paths[recording][0], relabel.speaker, relabel.name, *relabel.stretch or (None, None))
            for change, recording, relabel in self._catalogue.speaker_changes.all()
            if recording in paths
        ]

    def undo(self, under: Path | None, number: int | None) -> list[SpeakerChange]:
        catalogue, before = self._catalogue, self._index.snapshot()
        with catalogue.transaction():
            numbers = [change.number for change in self.changes(under) if number in (None, change.number)]
            if not numbers:
                raise NotFoundError(f"there is no change of speakers {f'numbered {number}' if number else 'to undo'}")
            undone = [change for change in self.changes(None) if change.number == numbers[-1]]
            changed = self._renew(catalogue.speaker_changes.undo(numbers[-1]))
        publish(catalogue, self._index, before, changed)
        return undone

    def forget_voices(self, under: Path | None) -> int:
        catalogue = self._catalogue
        with catalogue.transaction():
            recordings = catalogue.diarizations.with_pieces()
            recordings = sorted(erasure.recordings_ever_at(catalogue, under) & set(recordings)) if under else recordings
            for recording in recordings:
                catalogue.diarizations.forget_pieces(recording)
            self._renew(recordings)
        erasure.scrub(catalogue.database)
        return len(recordings)

    def _recordings(self, under: Path | None) -> dict[int, list[str]]:
        if not (recordings := self._speakers.recordings(under)) and under:
            raise NotFoundError(f"the archive has no recording or timed transcript at {under}")
        return recordings

    def _present(self, under: Path, wanted: str) -> str | None:
        names = [voice.name for recording in self._recordings(under) for voice in self._speakers.voices(recording)]
        return next(iter(_named(wanted, names)), None)

    def _relabel(
        self, recording: int, speaker: str, name: str, start: float | None, end: float | None
    ) -> tuple[int, Relabel]:
        stretch = None if (start, end) == (None, None) else self._stretch(recording, start, end)
        turns = turns_within((turn for turn in self._speakers.turns(recording) if turn.speaker == speaker), stretch)
        if stretch and not turns:
            raise UsageError(f"{speaker} says nothing from {clock(stretch[0])} to {clock(stretch[1])}")
        return recording, Relabel(name, speaker, stretch, Timeline(turn[:2] for turn in turns).spans)

    def _stretch(self, recording: int, start: float | None, end: float | None) -> tuple[float, float]:
        length = self._speakers.length(recording)
        start, end = start or 0.0, length if end is None else end
        if not 0 <= start < min(end, length):
            raise UsageError(f"a stretch must end after it begins, and begin within the recording's {clock(length)}")
        return start, min(end, length)

    def _add(self, relabels: Iterable[tuple[int, Relabel]]) -> int:
        catalogue, before = self._catalogue, self._index.snapshot()
        with catalogue.transaction():
            change = catalogue.speaker_changes.add(relabels := list(relabels))
            changed = self._renew({recording for recording, _ in relabels})
        publish(catalogue, self._index, before, changed)
        return change

    def _renew(self, recordings: Iterable[int]) -> list[int]:
        return [number for recording in recordings for number in self._speakers.renew(recording)]


def _checked(name: str) -> str:
    if not (name := tidy(name)) or len(name) > _MOST_CHARACTERS:
        raise UsageError(f"a speaker's name has 1 to {_MOST_CHARACTERS} characters")
    return name


def _named(wanted: str, names: Collection[str]) -> list[str]:
    """The name as it was typed; or else in any case, with underscores for spaces, or as the number of a speaker."""

    def plain(name: str) -> str:
        return tidy(name.replace("_", " ")).casefold()

    exact = [name for name in names if name == tidy(wanted)]
    return exact or [name for name in names if plain(name) in (plain(wanted), f"speaker {wanted}")][:1]
