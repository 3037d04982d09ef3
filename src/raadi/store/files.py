"""Files: the places where recordings and documents lie, their settings, and the ids by which links name them."""

import hashlib
import json
import os
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from raadi.store.database import Database

State = Literal["indexed", "waiting", "failed", "offline", "unread"]
Settings = dict[str, str]  # "language", "model", "speakers" and FILE_LANGUAGE
Owner = tuple[int | None, str | None]  # what notes and edited fields belong to: a recording, or else a link
FILE_LANGUAGE = "file language"  # one that was given for the very file, and not for its folder

_JSON_COLUMNS = ("stamp", "media", "recipe")


class Stamp(NamedTuple):
    """While this stays the same, a file is not read again. Size and time alone would miss two files being swapped."""

    size: int
    modified: int  # nanoseconds
    inode: int = 0
    changed: int = 0

    @classmethod
    def of(cls, path: str | Path) -> Self:
        status = os.stat(path)  # noqa: PTH116 (called for every file of every run)
        return cls(status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)


@dataclass(frozen=True)
class Entry:
    """What the catalogue knows of one file."""

    path: str
    kind: str  # "recording", "document", "sheet", "other" if it is unread, or "transcript" as part of a recording
    state: State
    stamp: Stamp | None = None
    digest: str | None = None  # SHA-256 of its bytes; a recording has one only if it was needed
    duration: float | None = None
    language: str | None = None
    origin: str | None = None  # of a recording's text: a model, or the files beside it
    note: str | None = None  # why it failed or is unread, or what is missing from it
    recording: int | None = None  # the same for all copies of one sound
    link: str | None = None  # its id in the web app
    settings: Settings = field(default_factory=dict, hash=False)
    media: dict[str, list[str]] | None = field(default=None, hash=False)  # the links of each transcript in it
    recipe: dict[str, Any] | None = field(default=None, hash=False)  # what its text was last made from

    @property
    def transcripts(self) -> list[Path]:
        """The files that a recording's text was last taken from."""
        names = (name for name, *_ in (self.recipe or {}).get("transcripts", ()))
        return [Path(os.path.normpath(Path(self.path).parent / name)) for name in names]

    @property
    def owner(self) -> Owner:
        return (self.recording, None) if self.recording else (None, self.link)

    def as_json(self) -> dict[str, Any]:
        names = ("path", "kind", "state", "digest", "duration", "language", "origin", "note")
        return {name: getattr(self, name) for name in names}


_COLUMNS = [column.name for column in fields(Entry)]
_UPSERT = f"INSERT INTO files VALUES ({', '.join('?' * len(_COLUMNS))}) ON CONFLICT (path) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in _COLUMNS[1:]
)
_PLAIN_COLUMNS = "digest", "duration", "language", "origin", "note", "recording", "link"
_READ = f"path, kind, state, {', '.join(_PLAIN_COLUMNS)}, printf('[%s,%s,%s,%s]', coalesce(stamp, 'null'), settings, "
_READ += "coalesce(media, 'null'), coalesce(recipe, 'null'))"
_LISTED = "(kind != 'transcript' OR state = 'failed')"


class Files:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, under: Path | None = None) -> list[Entry]:
        return self._below(under, "1")

    def listed(self, under: Path | None = None) -> list[Entry]:
        """Without the transcripts that belong to a recording, unless they failed."""
        return self._below(under, _LISTED)

    def tally(self) -> list[tuple[str, State, int, float]]:
        """Of those listed: each kind and state, with its number of files and their seconds."""
        return self._database.rows(
            f"SELECT kind, state, count(*), total(duration) FROM files WHERE {_LISTED} GROUP BY 1, 2"
        )

    def folders(self) -> Counter[str]:
        """How many of those listed lie directly in each."""
        keys = Counter(
            key.rpartition(os.sep.encode())[0]
            for key in self._database.column(f"SELECT path FROM files WHERE {_LISTED}")
        )
        return Counter({self._database.path(key) or os.sep: count for key, count in keys.items()})

    def get(self, path: str | Path) -> Entry | None:
        return next(iter(self._select("path = ?", self._database.key(path))), None)

    def of_recording(self, recording: int) -> list[Entry]:
        return self._select("recording = ?", recording)

    def has_sound(self, recording: int) -> bool:
        return bool(
            self._database.rows("SELECT 1 FROM files WHERE recording = ? AND kind = 'recording' LIMIT 1", recording)
        )

    def unused_transcripts(self) -> list[Entry]:
        """Those whose recordings have left the archive."""
        return self._select(
            "kind = 'transcript' AND path NOT IN "
            "(SELECT sources.path FROM sources JOIN ties ON source = id WHERE sources.path IS NOT NULL)"
        )

    def put(self, entry: Entry) -> None:
        values = {name: getattr(entry, name) for name in _COLUMNS}
        values |= {name: json.dumps(values[name]) for name in _JSON_COLUMNS if values[name] is not None}
        values |= {"path": self._database.key(entry.path), "settings": encode_settings(self._database, entry.settings)}
        with self._database.transaction():
            self._database.run(_UPSERT, *values.values())
            if entry.link:
                self.add_link(entry.link, entry.path, entry.recording, entry.digest)

    def remove(self, path: str) -> None:
        self._database.run("DELETE FROM files WHERE path = ?", self._database.key(path))

    def _below(self, under: Path | None, condition: str) -> list[Entry]:
        where, bounds = self._database.below(under)
        return sorted(self._select(f"{where} AND {condition}", *bounds), key=lambda entry: os.fsencode(entry.path))

    def _select(self, where: str, *parameters: object) -> list[Entry]:
        database, entries = self._database, []
        rows = database.rows(f"SELECT {_READ} FROM files WHERE {where}", *parameters)
        # One call for all rows is several times faster than one for each column.
        decoded = json.loads(f"[{','.join(row[-1] for row in rows)}]")
        for (key, kind, state, *facts, _), (stamp, settings, media, recipe) in zip(rows, decoded, strict=True):
            values = dict(zip(_PLAIN_COLUMNS, facts, strict=True), media=media, recipe=recipe)
            values["settings"] = _located(database, settings)
            entries.append(Entry(database.path(key), kind, state, stamp and Stamp(*stamp), **values))
        return entries

    # Links

    def new_link(self, path: str, recording: int | None, fresh: bool = False) -> str:
        """The id that this content had at this path or, if `fresh` or there was none, one that nothing has had."""
        sql = "SELECT link FROM links WHERE path = ? AND recording IS ?"
        if not fresh and (earlier := self._database.value(sql, self._database.key(path), recording)):
            return earlier
        link = link_of(path)
        while self._database.rows("SELECT 1 FROM links WHERE link = ?", link):
            link = secrets.token_hex(10)
        return link

    def lost_link(self, digest: str | None) -> str | None:
        """That of a removed file with these bytes, if notes or edited fields belong to it."""
        owners = "SELECT link FROM notes WHERE link > '' UNION SELECT link FROM edited_fields WHERE link > ''"
        sql = f"SELECT link FROM links WHERE link IN ({owners}) AND digest = ? AND NOT EXISTS "
        return self._database.value(f"{sql} (SELECT 1 FROM files WHERE files.link = links.link)", digest)

    def add_link(self, link: str, path: str, recording: int | None, digest: str | None) -> None:
        sql = "INSERT INTO links VALUES (?1, ?2, ?3, ?4) ON CONFLICT (link) DO UPDATE SET path = ?2, recording = ?3, "
        sql += "digest = ?4, rowid = (SELECT max(rowid) + 1 FROM links)"  # the latest place comes last
        self._database.run(sql, link, self._database.key(path), recording, digest)

    def links(self, paths: Iterable[str]) -> dict[str, str]:
        sql = "SELECT link FROM files WHERE path = ?"
        return {path: self._database.value(sql, self._database.key(path)) for path in set(paths)}

    def linked(self, link: str) -> Entry | None:
        """The file with this id or, if that is gone, another with its sound or its bytes."""
        for where in (
            "link = ?",
            "recording = (SELECT recording FROM links WHERE link = ?)",
            "digest = (SELECT digest FROM links WHERE link = ?)",
        ):
            if entries := self._select(f"{where} AND {_LISTED} ORDER BY state = 'offline' LIMIT 1", link):
                return entries[0]
        return None

    # Settings of folders

    def set_folder_setting(self, folder: Path, name: str, value: str, overrule: bool = True) -> None:
        """For a folder and all below it."""
        where, bounds = self._database.below(folder)
        with self._database.transaction():
            if overrule:
                self._database.run(f"DELETE FROM folder_settings WHERE name = ? AND {where}", name, *bounds)
            sql = "INSERT OR IGNORE INTO folder_settings VALUES (?, ?, ?)"
            self._database.run(sql, self._database.key(folder), name, self._database.home.portable(value))

    def folder_settings(self) -> dict[Path, Settings]:
        settings: dict[Path, Settings] = {}
        for key, name, value in self._database.rows("SELECT * FROM folder_settings"):
            settings.setdefault(Path(self._database.path(key)), {})[name] = self._database.home.located(value)
        return settings


def link_of(path: str) -> str:
    return hashlib.blake2b(os.fsencode(path), digest_size=10).hexdigest()


def encode_settings(database: Database, settings: Settings) -> str:
    return json.dumps({name: database.home.portable(value) for name, value in settings.items()}, sort_keys=True)


def decode_settings(database: Database, text: str) -> Settings:
    return _located(database, json.loads(text))


def _located(database: Database, stored: Settings) -> Settings:
    return {name: database.home.located(value) for name, value in stored.items()}
