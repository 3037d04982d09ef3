"""Tie transcripts to their recordings: by their own media links, or else by name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from raadi import readers
from raadi.errors import UnreadableError
from raadi.readers import LINKED, TIMED, TYPED
from raadi.readers.discovery import beside
from raadi.readers.kinds import by_kind
from raadi.readers.names import Names, key, split_link
from raadi.readers.transcripts.typed import media_in

# talk.en.srt, talk.pt-br.vtt, talk.mp3.words.json, talk_transcript.docx, talk_otter_ai.txt
_TAG = re.compile(
    r"[ ._-]+(otter[._]ai|noscribe|captions?|subtitles?|\(?trans[ck]ript(ion)?\)?)$|\.([a-z]{2,3}(-\w+)?|words|ohms)$"
)
# Names that say only what a file is, as programs give them in a folder for one meeting.
_NAMELESS = re.compile(r"((meeting|saved|closed|audio)[ _-])*(captions?|transcript(ion)?)|asroutput")

_PLAIN = ".txt", ".text", ".md", ".markdown"  # no program that writes these names the recording in them

Media = dict[str, list[str]]  # for each transcript in a file, by its name, its links to recordings


class Member(NamedTuple):
    """One transcript in a file. Most files hold one, which has no name."""

    path: Path
    name: str = ""


def media_of(path: Path) -> Media:
    suffix = path.suffix.lower()
    with suppress(UnreadableError):  # it is reported when it is indexed
        if suffix in LINKED:
            return {transcript.name or "": list(transcript.media) for transcript in readers.parse(path)} or {"": []}
        if suffix in TYPED and suffix not in _PLAIN:
            return {"": media_in(readers.body(path, with_times=True))}
    return {"": []}


def can_transcribe(path: Path) -> bool:
    return path.suffix.lower() in TIMED or path.suffix.lower() in TYPED


def pair(texts: Mapping[Path, Media], recordings: Names) -> dict[Member, list[Path]]:
    """The recordings of each transcript in these files; none for one that stands alone."""
    pairs = {}
    for path, members in texts.items():
        for name, links in members.items():
            linked = _by_links(links, path.parent, recordings)
            pairs[Member(path, name)] = linked or ([] if name else _by_name(path, recordings))
    return pairs


def has_namesake(member: Member, links: Iterable[str], recordings: Names) -> bool:
    return any(map(recordings.knows, [*links, *_names(member.path)]))


def companions(files: Sequence[Path]) -> list[Path]:
    """For files that were named one by one: the transcripts and recordings beside them that belong with them."""
    named = set(files)
    context = {*named, *(file for folder in {file.parent for file in files} for file in beside(folder))}
    kinds = by_kind(sorted(context), named)
    recordings = Names(file for file, kind in kinds.items() if kind == "recording")
    if not recordings.folders:
        return []
    pairs = pair({file: media_of(file) for file in kinds if can_transcribe(file)}, recordings)
    tapes = named | {tape for member, paired in pairs.items() if member.path in named for tape in paired}
    transcripts = {member.path for member, paired in pairs.items() if not tapes.isdisjoint(paired)}
    return sorted((tapes | transcripts) - named)


def _by_links(links: Sequence[str], folder: Path, recordings: Names) -> list[Path]:
    """ELAN gives each recording a relative and an absolute link. The first that leads anywhere counts."""
    by_name: dict[str, list[Path]] = {}
    for link in filter(None, links):
        name = key(split_link(link)[1]).replace("%20", " ")
        by_name[name] = by_name.get(name) or recordings.linked(link, folder)
    return list(dict.fromkeys(file for files in by_name.values() for file in files))


def _by_name(path: Path, recordings: Names) -> list[Path]:
    for name in _names(path):
        if files := recordings.beside(name, path.parent):
            return files
    in_folder = recordings.folders.get(path.parent, [])
    if _NAMELESS.fullmatch(key(path.stem)) and 0 < len(in_folder) == len({file.suffix for file in in_folder}):
        return in_folder  # one recording, perhaps as sound and as video
    # Beside other recordings, 01.srt is of a tape that is missing, and not of another folder's 01.wav.
    for name in () if path.parent in recordings.folders else _names(path):
        if files := recordings.in_parallel(name, path.parent, loosely=path.suffix.lower() in TIMED):
            return files
    return []


def _names(path: Path) -> list[str]:
    """Its stem, and that without one or two tags."""
    names = [key(path.stem)]
    for _ in range(2):
        names.append(_TAG.sub("", names[-1]))
    return list(dict.fromkeys(names))
