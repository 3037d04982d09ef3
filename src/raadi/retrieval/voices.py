"""Know a voice on other tapes, by its voiceprint."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from raadi.diarization.voiceprints import confidences, voiceprints
from raadi.errors import NotFoundError, UnreadableError
from raadi.labels import is_anonymous
from raadi.records import Hit, OnProgress
from raadi.retrieval.hits import hit_at
from raadi.store.catalogue import Catalogue
from raadi.store.snapshot import Snapshot
from raadi.store.speakers import Voice

LIKELY = 0.5  # the confidence from which a name is offered, or a tape listed
_AT_ONCE = 1000  # voices that are compared with all others

Heard = list[tuple[str, Voice, float]]  # a file, a speaker in it, and the confidence that it is the one sought


def suggestions(voices: Sequence[Voice], known: Sequence[Voice]) -> list[tuple[str | None, float | None]]:
    """For each voice that has no name, the likeliest one that another tape has for it, and its confidence."""
    named = [voice for voice in known if voice.voiceprint is not None and not is_anonymous(voice.name)]
    places = [n for n, voice in enumerate(voices) if voice.voiceprint is not None and is_anonymous(voice.name)]
    offers: list[tuple[str | None, float | None]] = [(None, None)] * len(voices)
    for place, row in zip(places, _compared([voices[n] for n in places], named), strict=False):
        if row.max() >= LIKELY:
            offers[place] = named[row.argmax()].name, round(float(row.max()), 3)
    return offers


def heard(catalogue: Catalogue, sought: str | Path, on_progress: OnProgress) -> Heard:
    """Where a named speaker, or the main voice of a sound file, is heard; the surest first."""
    paths = catalogue.speakers.recordings()
    voices = [voice for voice in catalogue.speakers.voices() if voice.recording in paths]
    own = [voice for voice in voices if isinstance(sought, str) and voice.name.casefold() == sought.casefold()]
    if own and is_anonymous(own[0].name):
        raise NotFoundError(f"'{sought}' is somebody else on each tape; name the speaker first")
    if not own and not Path(sought).is_file():
        raise NotFoundError(f"'{sought}' is neither a speaker's name nor a file")
    samples = [voice.voiceprint for voice in own] if own else [_main_voice(Path(sought), on_progress)]
    references = np.array([sample for sample in samples if sample is not None])
    scores = {voice[:2]: 1.0 for voice in own}
    others = [voice for voice in voices if voice.voiceprint is not None and voice[:2] not in scores]
    if len(references) and others:
        best = confidences(np.array([voice.voiceprint for voice in others]), references).max(axis=1)
        scores |= {voice[:2]: score for voice, score in zip(others, best.tolist(), strict=True) if score >= LIKELY}
    found = [(path, voice, scores[voice[:2]]) for voice in voices if voice[:2] in scores for path in paths[voice[0]]]
    return sorted(found, key=lambda place: (-place[2], place[0]))


def spoken_by(snapshot: Snapshot, catalogue: Catalogue, places: Heard) -> list[np.ndarray]:
    """The passages of each."""
    order = np.argsort(snapshot.documents, kind="stable") if snapshot.size else np.zeros(0, int)
    numbers, passages = snapshot.documents[order] if snapshot.size else order, []
    for path, voice, _ in places:
        documents = catalogue.documents.numbers_of([path])
        bounds = zip(numbers.searchsorted(documents), numbers.searchsorted(documents, "right"), strict=True)
        own = [passage for first, end in bounds for passage in order[first:end].tolist() if snapshot.live[passage]]
        passages.append(np.array([p for p in own if _speaker(snapshot, p) == voice.name], int))
    return passages


def tapes(snapshot: Snapshot, catalogue: Catalogue, places: Heard, allowed: np.ndarray | None) -> Iterator[Hit]:
    """A hit for each place: the speaker's longest passage. With no filter, tapes with no words are listed too."""

    def length(passage: int) -> int:
        shard, own = snapshot.locate(passage)
        return int(shard.token_bounds[own + 1] - shard.token_bounds[own])

    for (path, voice, confidence), passages in zip(places, spoken_by(snapshot, catalogue, places), strict=True):
        passages = passages if allowed is None else passages[allowed[passages]]
        if len(passages):
            yield replace(hit_at(*snapshot.locate(max(passages.tolist(), key=length)), [], confidence), by=("voice",))
        elif allowed is None:
            at = voice.start
            yield Hit(path, path, at, at, at, None, "", round(confidence, 4), by=("voice",), speaker=voice.name)


def _speaker(snapshot: Snapshot, passage: int) -> str:
    shard, own = snapshot.locate(passage)
    return shard.labels[shard.speakers[own]]


def _compared(voices: Sequence[Voice], others: Sequence[Voice]) -> Iterator[np.ndarray]:
    """Each voice's confidences. Two speakers of one recording were told apart already."""
    references, recordings = np.array([v.voiceprint for v in others]), np.array([v.recording for v in others])
    for first in range(0, len(voices) if others else 0, _AT_ONCE):
        some = voices[first : first + _AT_ONCE]
        rows = confidences(np.array([voice.voiceprint for voice in some]), references)
        yield from (row * (recordings != voice.recording) for voice, row in zip(some, rows, strict=True))


def _main_voice(file: Path, on_progress: OnProgress) -> np.ndarray:
    from raadi.diarization.turns import turns_of
    from raadi.speech.transcription import pieces_in

    pieces = pieces_in(file, on_progress)
    if not (found := voiceprints(pieces, turns_of(pieces))):
        raise UnreadableError(f"{file}: it has too little speech to know a voice by; give five seconds or more")
    return max(found.values(), key=lambda voiceprint: voiceprint[-1])
