"""What is said where, by a manifest, by transcripts, or by an archive's corrections."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from raadi import readers
from raadi.archive import Archive
from raadi.errors import UnreadableError, about, describe
from raadi.labels import is_anonymous
from raadi.language import Profile
from raadi.readers import sheets
from raadi.readers.discovery import absolute, files_in
from raadi.readers.kinds import by_kind
from raadi.readers.names import Names
from raadi.readers.pairing import Member, can_transcribe, companions, media_of, pair
from raadi.records import Segment
from raadi.sentences import group
from raadi.times import clock

Skip = Callable[[str], None]
_PATH, _SENTENCE = ("path", "file", "file_name", "audio"), ("sentence", "text", "transcript", "transcription")
_SPEAKER = "client_id", "speaker", "speaker_id"


class Row(NamedTuple):
    where: str  # for the user
    file: Path
    text: str
    start: float = 0.0
    end: float | None = None
    speaker: str | None = None


def rows(source: Path, language: Profile, skip: Skip) -> Iterator[Row]:
    if Archive.exists(source):
        return _corrections(source, language)
    if source.suffix.lower() in sheets.SUFFIXES:
        return _manifest(source, skip)
    return _transcripts(source, language, skip)


def _manifest(manifest: Path, skip: Skip) -> Iterator[Row]:
    columns = None
    with about(manifest):
        for line, cells in sheets.rows(manifest):
            names, where = [cell.lower() for cell in cells], f"{manifest}, {sheets.place(line)}"
            found = [
                next((names.index(name) for name in usual if name in names), -1)
                for usual in (_PATH, _SENTENCE, _SPEAKER)
            ]
            if min(found[:2]) >= 0:  # each tab has its header
                columns = found
            elif columns:
                name, text, speaker = (cells[at] if 0 <= at < len(cells) else "" for at in columns)
                # Common Voice keeps its recordings in clips/, and names them without that.
                places = [folder / name.replace("\\", "/") for folder in (manifest.parent, manifest.parent / "clips")]
                if name:
                    yield Row(where, next(filter(Path.is_file, places), places[0]), text, speaker=speaker or None)
                else:
                    skip(f"{where}: it names no recording")
        if columns is None:
            raise UnreadableError("a manifest needs a header with the columns 'path' and 'sentence'")


def _transcripts(root: Path, language: Profile, skip: Skip) -> Iterator[Row]:
    files = files_in([absolute(root)], lambda path, cause: skip(f"{path}: {cause}"))
    files += [] if root.is_dir() else companions(files)
    kinds = by_kind(files, [absolute(root)])
    recordings = {file: list[Segment]() for file, kind in kinds.items() if kind == "recording"}
    pairs = pair({file: media_of(file) for file in kinds if can_transcribe(file)}, Names(recordings))
    for path in dict.fromkeys(member.path for member, tapes in pairs.items() if tapes):
        try:
            transcripts = readers.read(path, language.code, as_transcript=True)
        except UnreadableError as error:
            skip(f"{path}: {describe(error)}")
            continue
        for transcript in transcripts:
            for tape in pairs.get(Member(path, transcript.name or ""), ()):
                recordings[tape] += (
                    replace(segment, tier=f"{path}: {segment.tier}")
                    for segment in transcript.segments
                    if segment.is_speech and segment.language == language.code
                )
    for tape, segments in recordings.items():
        if timed := [segment for segment in segments if segment.start is not None]:
            yield from (_row(str(tape), segment) for segment in _spoken(timed))
        elif segments:
            yield Row(str(tape), tape, " ".join(s.text for s in segments if s.tier == segments[0].tier))
        else:
            skip(f"{tape}: it has no transcript in this language")


def recordings_in(roots: Sequence[Path], skip: Skip) -> list[Path]:
    files = files_in(list(map(absolute, roots)), lambda path, cause: skip(f"{path}: {cause}"))
    return [file for file, kind in by_kind(files, ()).items() if kind == "recording"]


def _spoken(segments: list[Segment]) -> list[Segment]:
    """Each stretch of tape once: from the first tier of phrases that covers it, or else from one of words."""
    tiers: dict[str | None, list[Segment]] = {}
    for segment in segments:
        tiers.setdefault(segment.tier, []).append(segment)
    taken, chosen = set[int](), list[Segment]()
    for tier in sorted(tiers.values(), key=lambda tier: -min(fmean(len(segment.text) for segment in tier) // 3, 3)):
        tenths = [set(range(round(10 * (s.start or 0)), round(10 * (s.end or 0)) + 1)) for s in tier]
        if 2 * len(taken & set().union(*tenths)) < sum(map(len, tenths)):
            taken.update(*tenths)
            is_word_tier = fmean(len(segment.text.split()) for segment in tier) < 1.2
            words = (word for segment in tier for word in segment.timed_words)
            chosen += map(Segment.of, group(words)) if is_word_tier else tier
    return chosen


def _row(path: str, segment: Segment) -> Row:
    start, speaker = segment.start or 0, segment.speaker
    # "Speaker 1" may be anybody on another tape.
    named = speaker if speaker and not is_anonymous(speaker) else None
    return Row(f"{path}, at {clock(start)}", Path(path), segment.text, start, segment.end, named)


def _corrections(path: Path, language: Profile) -> Iterator[Row]:
    """Whatever language the recogniser took them for, unless the archive has some in this one."""
    with Archive(path) as archive:
        corrected = [(file, segment) for file, segment in archive.corrected() if segment.text]
    in_language = [(file, segment) for file, segment in corrected if segment.language == language.code]
    return (_row(file, segment) for file, segment in in_language or corrected)
