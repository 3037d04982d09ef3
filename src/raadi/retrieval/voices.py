"""Know a voice on other tapes, by its voiceprint."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from raadi.diarization.voiceprints import confidences, voiceprints
from raadi.errors import NotFoundError, UnreadableError
from raadi.labels import is_anonymous
from raadi.records import Hit, OnProgress
from raadi.retrieval.answers import answers
from raadi.retrieval.hits import hit_at
from raadi.retrieval.scope import Scope
from raadi.store.arrays import ranges
from raadi.store.catalogue import Catalogue
from raadi.store.shard import Shard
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


def spoken_by(snapshot: Snapshot, catalogue: Catalogue, places: Heard, scope: Scope) -> Scope:
    """The turns of these voices."""
    turns = {shard: np.zeros(len(shard.speakers), bool) for shard in snapshot.shards}
    for by_shard in _turns(snapshot, catalogue, places):
        for shard, _, own in by_shard:
            turns[shard][own] = True
    return scope.said_in(turns)


def tapes(snapshot: Snapshot, catalogue: Catalogue, places: Heard, scope: Scope | None) -> Iterator[Hit]:
    """A hit for each place: the speaker's longest turn. With no filter, tapes with no words are listed too."""
    for (path, voice, confidence), by_shard in zip(places, _turns(snapshot, catalogue, places), strict=True):
        turns = [
            (int(shard.turn_bounds[turn + 1] - shard.turn_bounds[turn]), passage, turn)
            for shard, passages, own in by_shard
            for passage, turn in zip(passages.tolist(), own.tolist(), strict=True)
            if not scope or scope.passages[passage]
        ]
        if turns:
            _, passage, turn = max(turns)
            shard, own = snapshot.locate(passage)
            own_turn = Scope(snapshot.live, {shard: np.arange(len(shard.speakers)) == turn})
            hit = hit_at(shard, own, [], confidence, answers(shard, own, [], own_turn)[0])
            yield replace(hit, by=("voice",), confidence=round(confidence, 3))
        elif not scope:
            at, score = voice.start, round(confidence, 3)
            yield Hit(
                path,
                path,
                at,
                at,
                at,
                None,
                "",
                score,
                (),
                ("voice",),
                speaker=voice.name,
                confidence=score,
                play_at=at,
            )


def _turns(
    snapshot: Snapshot, catalogue: Catalogue, places: Heard
) -> Iterator[list[tuple[Shard, np.ndarray, np.ndarray]]]:
    """For each place and each shard that has it: the passage of each of the speaker's turns, and the turn."""
    numbers = snapshot.documents if snapshot.size else np.zeros(0, int)
    rising = numbers[order := np.argsort(numbers, kind="stable")]
    for path, voice, _ in places:
        documents, by_shard = catalogue.documents.numbers_of([path]), []
        passages = order[ranges(rising.searchsorted(documents), rising.searchsorted(documents, "right"))]
        for shard, at, own in snapshot.by_shard(passages := passages[snapshot.live[passages]]):
            firsts, ends = shard.passage_turns[own], shard.passage_turns[own + 1]
            turns = ranges(firsts, ends)
            is_own = np.array([shard.labels[label] == voice.name for label in shard.speakers[turns].tolist()])
            by_shard.append((shard, passages[at].repeat(ends - firsts)[is_own], turns[is_own]))
        yield by_shard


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
