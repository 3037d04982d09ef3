"""Hits as a spreadsheet, a TREC run, or clips of sound."""

import wave
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from raadi.errors import about
from raadi.exports.folders import unused
from raadi.exports.spreadsheet import with_metadata
from raadi.exports.transcripts import field
from raadi.records import Hit
from raadi.times import clock, timecode

LISTENING_RATE = 24_000  # of sound for people, who hear more than the recogniser does
_COLUMNS: tuple[str, ...] = ("path", "id", "at", "start", "end", "page", "speaker", "tier", "language", "score", "text")
_COLUMNS += ("play_at", "confidence")
_MARGIN = 0.5  # seconds around a clip


def as_csv(hits: Sequence[Hit]) -> str:
    def row(hit: Hit) -> list[object]:
        matched = "; ".join(dict.fromkeys(hit.text[begin:end] for begin, end in hit.marks))
        return [*(getattr(hit, name) for name in _COLUMNS), timecode(hit.at), matched]

    return with_metadata((*_COLUMNS, "timecode", "matched"), list(map(row, hits)), [hit.metadata for hit in hits])


def as_trec(query_id: str, ranked: Iterable[tuple[str, float]], tag: str) -> str:
    query = field(query_id)
    return "".join(
        f"{query} Q0 {field(name)} {rank} {score:.6f} {tag}\n" for rank, (name, score) in enumerate(ranked, 1)
    )


def write_clips(hits: Sequence[Hit], folder: str | Path) -> list[Path]:
    """A WAV file for each hit in a recording, named by its rank, source and time. No file is overwritten."""
    from raadi.readers import TEXTS
    from raadi.readers.audio import Audio, stretches

    by_file: dict[Path, list[tuple[float, float, int]]] = {}
    for rank, hit in enumerate(hits, 1):
        if hit.start is not None and hit.end is not None and Path(hit.path).suffix.lower() not in TEXTS:
            start = hit.start if hit.play_at is None else hit.play_at
            by_file.setdefault(Path(hit.path), []).append((max(start - _MARGIN, 0), hit.end + _MARGIN, rank))
    Path(folder).mkdir(parents=True, exist_ok=True)
    clips = []
    for path, places in by_file.items():
        places.sort()
        spans = [(round(start * LISTENING_RATE), round(end * LISTENING_RATE)) for start, end, _ in places]
        with about(path):
            for (*_, rank), sound in zip(places, stretches(Audio(path, LISTENING_RATE), spans), strict=True):
                name = f"{rank:03} {path.stem[:60]} {clock(hits[rank - 1].at or 0).replace(':', '.')}.wav"
                with (clip := unused(Path(folder, name))).open("xb") as file:
                    write_wave(file, [sound])
                clips.append(clip)
    return sorted(clips)


def write_wave(file: IO[bytes], blocks: Iterable[np.ndarray], rate: int = LISTENING_RATE) -> None:
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        for block in blocks:
            writer.writeframesraw((block.clip(-1, 1) * 32767).astype("int16").tobytes())
