"""What is asked of the workers for one recording, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from raadi.diarization.pieces import NO_PIECES
from raadi.models.known import SPEAKER_MODEL
from raadi.records import Segment


@dataclass(frozen=True, eq=False)
class Job:
    path: Path
    model: str  # its name or folder; or DEFAULT, with no language
    language: str | None = None
    heard_until: float = 0.0  # seconds already done by an earlier run
    vocabulary: tuple[str, ...] = ()
    finds_speakers: bool = False  # in place of words

    @classmethod
    def for_speakers(cls, path: Path, heard_until: float = 0.0) -> Self:
        return cls(path, SPEAKER_MODEL, heard_until=heard_until, finds_speakers=True)


@dataclass(frozen=True)
class Part:
    """The result for the next stretch of a job. A job's final part has `last` set."""

    job: Job
    until: float
    segments: list[Segment] = field(default_factory=list)
    last: bool = False
    note: str | None = None  # what could not be decoded
    error: str | None = None
    envelope: bytes = b""  # of the whole recording, in the last part
    gaps: list[tuple[float, float]] = field(default_factory=list)  # speech that got no words
    models: tuple[str, ...] = ()  # that DEFAULT chose
    pieces: np.ndarray = field(default_factory=NO_PIECES.copy)
