"""Transcribe recordings without an archive."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from raadi import models
from raadi.errors import UnreadableError
from raadi.language import AUTO, language_code
from raadi.models.known import DEFAULT
from raadi.readers.audio import Audio
from raadi.readers.transcripts import in_order
from raadi.records import OnProgress, Progress, Transcript, quiet
from raadi.speech.scheduling import Job, Part, run
from raadi.times import listed


def transcribe(
    path: str | PathLike[str], *, language: str | None = None, model: str | PathLike[str] | None = None
) -> Transcript:
    """Transcribe one recording, without an archive."""
    (result,) = transcribe_all([Path(path)], language, model)
    if isinstance(result, UnreadableError):
        raise result
    return result


def transcribe_all(
    paths: Sequence[Path],
    language: str | None,
    model: str | PathLike[str] | None,
    on_progress: OnProgress = quiet,
) -> Iterator[Transcript | UnreadableError]:
    """For each file in order, its transcript or its error."""
    code, name = language_code(language or AUTO), models.resolve(model or DEFAULT)
    name = models.available_default(code, on_progress) if name == DEFAULT else name
    durations = {Job(path, name, None if code == AUTO else code): _duration(path) for path in paths}
    heard, done, total = defaultdict[Job, list[Part]](list), 0.0, sum(durations.values())
    on_progress(Progress("Transcribing", 0, total))
    for part in run(durations, on_progress=on_progress):
        parts = heard[part.job]
        done += (durations[part.job] if part.last else part.until) - (parts[-1].until if parts else 0)
        parts.append(part)
        on_progress(Progress("Transcribing", min(done, total), total, part.job.path.name))
        if part.last:
            yield _joined(heard.pop(part.job))


def _duration(path: Path) -> float:
    try:
        return Audio(path).duration
    except (UnreadableError, OSError):
        return 0.0  # reported when its turn comes


def _joined(parts: Sequence[Part]) -> Transcript | UnreadableError:
    path, gaps = parts[-1].job.path, tuple(gap for part in parts for gap in part.gaps)
    for note in filter(None, (parts[-1].note, listed("speech got no words at", gaps))):
        logging.getLogger("raadi").warning("%s: %s", path, note)
    if error := next((part.error for part in parts if part.error), None):
        return UnreadableError(f"{path}: {error}")
    return Transcript(in_order([segment for part in parts for segment in part.segments]), gaps=gaps)
