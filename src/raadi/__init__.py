"""Offline search for recordings and documents, by word, sound and meaning."""

from importlib import import_module
from typing import TYPE_CHECKING

from raadi import telemetry
from raadi.errors import BusyError, NotFoundError, RaadiError, UnreadableError, UsageError
from raadi.records import (
    Chapter,
    Citation,
    Concept,
    Explanation,
    Gloss,
    Hit,
    Hits,
    Name,
    Note,
    Overview,
    Place,
    Replacement,
    Segment,
    Speaker,
    SpeakerChange,
    Subject,
    Transcript,
    Turn,
    Word,
)

if TYPE_CHECKING:
    from raadi.archive import Archive
    from raadi.evaluation.experiment import evaluate
    from raadi.speech.lm import language_model
    from raadi.speech.transcription import diarize, transcribe
    from raadi.training import train

telemetry.disable()

__all__ = [
    "Archive",
    "BusyError",
    "Chapter",
    "Citation",
    "Concept",
    "Explanation",
    "Gloss",
    "Hit",
    "Hits",
    "Name",
    "NotFoundError",
    "Note",
    "Overview",
    "Place",
    "RaadiError",
    "Replacement",
    "Segment",
    "Speaker",
    "SpeakerChange",
    "Subject",
    "Transcript",
    "Turn",
    "UnreadableError",
    "UsageError",
    "Word",
    "diarize",
    "evaluate",
    "language_model",
    "train",
    "transcribe",
]
_LAZY = {
    "language_model": "raadi.speech.lm",
    "train": "raadi.training",
    "Archive": "raadi.archive",
    "evaluate": "raadi.evaluation.experiment",
    "diarize": "raadi.speech.transcription",
    "transcribe": "raadi.speech.transcription",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `raadi --help` does not wait for NumPy.
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'raadi' has no attribute {name!r}")
