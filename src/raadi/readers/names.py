"""Find a file by the name that a transcript or a sheet calls it, without taking a namesake from another collection.

A folder's *trunk* is its path without the folders that only say what kind of file they hold. So gedo/audio and
gedo/subs have one trunk, and bari/audio has another.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from raadi.readers import RECORDINGS
from raadi.store.home import UPLOAD_NAME

Trunk = tuple[str, ...]

_VIEW = re.compile(r"(_(gallery|speaker|[ag]vo|as))?_\d{3,4}x\d{3,4}$")  # which Zoom adds to a video's name
_FORBIDDEN = str.maketrans(dict.fromkeys('<>:"|?*', "_"))  # on Windows, so copies and uploads have them replaced
_KIND_WORDS = frozenset(
    """audio audios sound sounds video videos media recording recordings tape tapes wav wavs wave mp3 mp3s mp4 flac m4a
    ogg opus master masters access preservation original originals copies raw file files data sub subs subtitle
    subtitles caption captions srt srts vtt transcript transcripts transcription transcriptions translation
    translations annotation annotations text texts txt doc docs docx documents eaf elan textgrid textgrids praat trs
    ctm json xml ohms metadata catalogue catalog sheet sheets spreadsheets cod codad cajalado qoraal qoraalo sauti
    enregistrements sous titres grabaciones transcripciones subtitulos aufnahmen transkripte untertitel""".split()
)
_GENERIC_WORDS = _KIND_WORDS | set("track side part disc disk cassette reel clip take rec zoom interview talk".split())


def key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().translate(_FORBIDDEN)


def split_link(link: str) -> tuple[list[str], str]:
    *folders, name = re.split(r"[\\/]+", link.strip().replace("\0", ""))
    return folders, name


class Names:
    def __init__(self, files: Iterable[Path]) -> None:
        self.folders: dict[Path, list[Path]] = {}
        self._namesakes: dict[str, _Namesakes] = {}
        for file in files:
            self.folders.setdefault(folder := file.parent, []).append(file)
            for name in {key(file.name), stem := key(file.stem), _VIEW.sub("", stem)}:
                self._namesakes.setdefault(name, _Namesakes()).by_folder.setdefault(folder, []).append(file)

    def knows(self, link: str) -> bool:
        return self._called(split_link(link)[1]) is not None

    def beside(self, name: str, folder: Path) -> list[Path]:
        return self._namesakes[name].by_folder.get(folder, []) if name in self._namesakes else []

    def in_parallel(self, name: str, folder: Path, loosely: bool) -> list[Path]:
        """In a folder of the same trunk or, `loosely`, the only one below that trunk or in a sibling tree."""
        if not (namesakes := self._namesakes.get(name)):
            return []
        return namesakes.by_trunk.get(_trunk(folder)) or (namesakes.nearby(folder, name) if loosely else [])

    def linked(self, link: str, folder: Path) -> list[Path]:
        """What a transcript's media link leads to. A link to another computer's disk still has a name."""
        for text in dict.fromkeys((link, unquote(link))):
            folders, name = split_link(text)
            if not (namesakes := self._called(name)):
                continue
            # A transcript is copied with its tape, and its absolute link then leads to the old one.
            parallel = namesakes.by_folder.get(folder) or namesakes.by_trunk.get(_trunk(folder), [])
            files = parallel if parallel and _is_absolute(folders) else namesakes.at(folders, folder)
            if not files:
                files = parallel or namesakes.nearby(folder, name)
                files = files or (namesakes.only_below(()) if _is_distinctive(name) else [])
                files = [file for file in files if not _numbers_differ(_written(folders), _trunk(file.parent))]
            if files:
                return files
        return []

    def described(self, link: str, folder: Path) -> list[Path]:
        """What a row of a sheet in `folder` names. It may leave out folders, but those that it gives must fit."""
        scope = _trunk(folder)
        while scope and scope not in self._occupied:  # a sheet that lies apart describes the nearest files
            scope = scope[:-1]
        for text in dict.fromkeys((link, unquote(link))):
            folders, name = split_link(text)
            if not (namesakes := self._called(name)):
                continue
            written = _written(folders)
            files = namesakes.at(folders, folder)
            if not files and (not written or _is_absolute(folders)):
                files = namesakes.only_below(scope)
                files = [file for file in files if not _numbers_differ(written, _trunk(file.parent)[len(scope) :])]
            if files := files or namesakes.only_ending(written, scope):
                return files
        return []

    def _called(self, name: str) -> _Namesakes | None:
        stem, dot, suffix = key(name).rpartition(".")
        # A WAV is often replaced by an MP3.
        return self._namesakes.get(key(name)) or (self._namesakes.get(stem) if dot + suffix in RECORDINGS else None)

    @cached_property
    def _occupied(self) -> set[Trunk]:
        return {trunk[:end] for trunk in map(_trunk, self.folders) for end in range(len(trunk) + 1)}


class _Namesakes:
    """The files of one name, indexed so that a look-up takes the same time however many there are."""

    def __init__(self) -> None:
        self.by_folder: dict[Path, list[Path]] = {}

    def at(self, folders: Sequence[str], near: Path) -> list[Path]:
        """Where these folders lead: from `near`, from a folder above it, or without their first part."""
        start = 1 if folders[:1] == ["file:"] else 0
        joined = "/".join(folders[start:])
        is_rooted = _is_absolute(folders) and not re.match(r"[A-Za-z]:", joined)
        if files := self.by_folder.get(
            Path(os.path.normpath(near / (f"/{joined.lstrip('/')}" if is_rooted else joined)))
        ):
            return files
        trunk, written = _trunk(near), _written(folders)
        if not written:
            return [] if _is_absolute(folders) else self.by_trunk.get(trunk, [])
        places = [trunk[:end] + written for end in range(len(trunk), -1, -1)]
        places += [trunk + written[begin:] for begin in range(1, len(written))]
        return next((self.by_trunk[place] for place in places if place in self.by_trunk), [])

    def nearby(self, folder: Path, name: str) -> list[Path]:
        if _trunk(folder) in self._by_prefix:
            return self.only_below(_trunk(folder))
        parts, siblings = tuple(map(key, folder.parts)), []
        for at, part in enumerate(parts):
            for other in self._by_gap.get((parts[:at], parts[at + 1 :]), [])[:2]:
                pair = part, key(other.parts[at])
                # 1974/ and 1975/ are two collections; and so are gedo/ and bari/, if the file is only 01.
                are_numbered = re.search(r"\d", "".join(pair)) and not all(map(UPLOAD_NAME.fullmatch, pair))
                if any(map(_is_kind, pair)) or (_is_distinctive(name) and not are_numbered):
                    siblings.append(other)
        return self.by_folder[siblings[0]] if len(siblings) == 1 else []

    def only_below(self, prefix: Trunk) -> list[Path]:
        trunks = self._by_prefix.get(prefix, [])
        return self.by_trunk[trunks[0]] if len(trunks) == 1 else []

    def only_ending(self, suffix: Trunk, prefix: Trunk) -> list[Path]:
        trunks = [trunk for trunk in self._by_suffix.get(suffix, []) if trunk[: len(prefix)] == prefix]
        return self.by_trunk[trunks[0]] if len(trunks) == 1 else []

    @cached_property
    def by_trunk(self) -> dict[Trunk, list[Path]]:
        files: dict[Trunk, list[Path]] = {}
        for folder, in_folder in self.by_folder.items():
            files.setdefault(_trunk(folder), []).extend(in_folder)
        return files

    @cached_property
    def _by_prefix(self) -> dict[Trunk, list[Trunk]]:
        trunks: dict[Trunk, list[Trunk]] = {}
        for trunk in self.by_trunk:
            for end in range(len(trunk) + 1):
                trunks.setdefault(trunk[:end], []).append(trunk)
        return trunks

    @cached_property
    def _by_suffix(self) -> dict[Trunk, list[Trunk]]:
        trunks: dict[Trunk, list[Trunk]] = {}
        for trunk in self.by_trunk:
            for begin in range(len(trunk)):
                trunks.setdefault(trunk[begin:], []).append(trunk)
        return trunks

    @cached_property
    def _by_gap(self) -> dict[tuple[Trunk, Trunk], list[Path]]:
        """Each folder under its path with any one part left open."""
        folders: dict[tuple[Trunk, Trunk], list[Path]] = {}
        for folder in self.by_folder:
            parts = tuple(map(key, folder.parts))
            for at in range(len(parts)):
                folders.setdefault((parts[:at], parts[at + 1 :]), []).append(folder)
        return folders


@lru_cache(1 << 12)
def _trunk(folder: Path) -> Trunk:
    return _written(folder.parts)


def _written(folders: Sequence[str]) -> Trunk:
    parts = (key(part) for part in folders)
    return tuple(part for part in parts if part.strip("./\\") and not part.endswith(":") and not _is_kind(part))


@lru_cache(1 << 12)
def _is_kind(folder: str) -> bool:
    """Such as "Audio files" or "02_transcripts"."""
    words = re.findall(r"[^\W_]+", re.sub(r"^\d\d?[\W_]+", "", folder))
    return bool(words) and _KIND_WORDS.issuperset(words)


def _is_absolute(folders: Sequence[str]) -> bool:
    return bool(folders) and (not folders[0] or folders[0].endswith(":"))


def _is_distinctive(name: str) -> bool:
    """Whether another collection is unlikely to have a file of this name, as it would a "track 01" or a "side A"."""
    words = set(re.findall(r"[^\W\d_]+", key(name).removesuffix(Path(key(name)).suffix))) - _GENERIC_WORDS
    return sum(map(len, words)) >= 3 or len(re.findall(r"\d", name)) >= 6


def _numbers_differ(written: Trunk, trunk: Trunk) -> bool:
    """Whether they end in different numbered folders, such as 1974 and 1975."""
    ends = [*written[-1:], *trunk[-1:]]
    return len(set(ends)) == 2 and len({re.sub(r"\d+", "0", end) for end in ends}) == 1
