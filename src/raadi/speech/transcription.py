"""Transcribe and diarize recordings without an archive."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from raadi import diarization, models
from raadi.attribution import attributed, channel_turns
from raadi.errors import UnreadableError, UsageError
from raadi.language import AUTO, language_code
from raadi.models.known import DEFAULT
from raadi.readers.audio import Audio
from raadi.readers.transcripts import in_order
from raadi.records import OnProgress, Progress, Transcript, Turn, quiet
from raadi.speech.jobs import Job, Part
from raadi.speech.scheduling import run
from raadi.times import listed


def transcribe(
    path: str | PathLike[str],
    *,
    language: str | None = None,
    model: str | PathLike[str] | None = None,
    speakers: int | str | None = None,
) -> Transcript:
    """Transcribe one recording, without an archive. `speakers` is their number, if it is known, or 0 for none."""
    return _only(transcribe_all([Path(path)], language, model, speakers))


def diarize(path: str | PathLike[str], *, speakers: int | str | None = None) -> tuple[Turn, ...]:
    """Who speaks when, with no recogniser."""
    return _only(diarize_all([Path(path)], speakers)).turns


def pieces_in(path: Path, on_progress: OnProgress = quiet) -> np.ndarray:
    (parts,) = _parts([[Job.for_speakers(path)]], "Listening", on_progress)
    if error := _error(parts):
        raise error
    return np.concatenate([part.pieces for part in parts])


def transcribe_all(
    paths: Sequence[Path],
    language: str | None,
    model: str | PathLike[str] | None,
    speakers: int | str | None = None,
    on_progress: OnProgress = quiet,
) -> Iterator[Transcript | UnreadableError]:
    """For each file in order, its transcript or its error."""
    code, name, setting = language_code(language or AUTO), models.resolve(model or DEFAULT), _setting(speakers)
    name = models.available_default(code, on_progress) if name == DEFAULT else name
    jobs = [[Job(path, name, None if code == AUTO else code)] for path in paths]
    if setting != diarization.OFF and diarization.has_model(on_progress):
        jobs = [[job, Job.for_speakers(job.path)] for (job,) in jobs]
    return (_joined(parts, setting) for parts in _parts(jobs, "Transcribing", on_progress))


def diarize_all(
    paths: Sequence[Path], speakers: int | str | None = None, on_progress: OnProgress = quiet
) -> Iterator[Transcript | UnreadableError]:
    """As `transcribe_all`, with turns and no words."""
    if (setting := _setting(speakers)) == diarization.OFF:
        raise UsageError("with no speakers there are no turns")
    jobs = [[Job.for_speakers(path)] for path in paths]
    return (_joined(parts, setting) for parts in _parts(jobs, "Finding speakers", on_progress))


def _setting(speakers: int | str | None) -> str:
    return diarization.AUTO if speakers is None else diarization.setting_from(speakers)


def _only(results: Iterator[Transcript | UnreadableError]) -> Transcript:
    (result,) = results
    if isinstance(result, UnreadableError):
        raise result
    return result


def _parts(files: Sequence[Sequence[Job]], stage: str, on_progress: OnProgress) -> Iterator[list[Part]]:
    """The parts of each file's jobs. Its first job measures the progress."""
    durations, first_of = {jobs[0]: _duration(jobs[0].path) for jobs in files}, {j: js[0] for js in files for j in js}
    heard, reached, lasts = defaultdict[Job, list[Part]](list), dict[Job, float](), {jobs[-1] for jobs in files}
    done, total = 0.0, sum(durations.values())
    on_progress(Progress(stage, 0, total))
    for part in run(first_of, on_progress=on_progress):
        heard[first_of[part.job]].append(part)
        if part.job in durations:
            done += (until := durations[part.job] if part.last else part.until) - reached.get(part.job, 0)
            reached[part.job] = until
            on_progress(Progress(stage, min(done, total), total, part.job.path.name))
        if part.last and part.job in lasts:
            yield heard.pop(first_of[part.job])


def _duration(path: Path) -> float:
    try:
        return Audio(path).duration
    except UnreadableError, OSError:
        return 0.0  # reported when its turn comes


def _error(parts: Sequence[Part]) -> UnreadableError | None:
    return next((UnreadableError(f"{part.job.path}: {part.error}") for part in parts if part.error), None)


def _joined(parts: Sequence[Part], setting: str) -> Transcript | UnreadableError:
    from raadi.diarization.turns import turns_of

    path, gaps = parts[-1].job.path, tuple(gap for part in parts for gap in part.gaps)
    for note in filter(None, (parts[-1].note, listed("speech got no words at", gaps))):
        logging.getLogger("raadi").warning("%s: %s", path, note)
    if error := _error(parts):
        return error
    segments, pieces = in_order(s for part in parts for s in part.segments), np.concatenate([p.pieces for p in parts])
    turns = turns_of(pieces, diarization.count_in(setting)) or channel_turns(segments)
    return Transcript(in_order(attributed(segments, turns)), gaps=gaps, turns=tuple(sorted(turns)))
