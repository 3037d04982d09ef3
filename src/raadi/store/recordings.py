"""Recordings: sounds, wherever their files lie."""

from typing import NamedTuple

from raadi.store.database import Database
from raadi.store.files import Settings, Stamp, decode_settings, encode_settings

_USERS_WORK = "corrections", "relabels", "notes", "edited_fields"
EDITED = " UNION ALL ".join(f"SELECT recording FROM {table} WHERE recording IS NOT NULL" for table in _USERS_WORK)


class Recording(NamedTuple):
    id: int
    duration: float | None  # None if only a transcript of it is known, or its file cannot be decoded
    fingerprint: bytes | None  # None also if it is silent
    settings: Settings


class Recordings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, duration: float | None = None, fingerprint: bytes | None = None) -> int:
        return self._database.insert("recordings", duration=duration, fingerprint=fingerprint)

    def __getitem__(self, recording: int) -> Recording:
        sql = "SELECT duration, fingerprint, settings FROM recordings WHERE id = ?"
        ((duration, fingerprint, settings),) = self._database.rows(sql, recording)
        return Recording(recording, duration, fingerprint, decode_settings(self._database, settings))

    def fingerprints(self, second: int) -> list[tuple[int, float, bytes]]:
        """Id, duration and fingerprint of the recordings that last from `second` to the next."""
        sql = "SELECT id, duration, fingerprint FROM recordings WHERE duration >= ?1 AND duration < ?1 + 1"
        return self._database.rows(f"{sql} AND fingerprint IS NOT NULL", second)

    def set_sound(self, recording: int, duration: float, fingerprint: bytes | None) -> None:
        self._database.update("recordings", recording, duration=duration, fingerprint=fingerprint)

    def set_settings(self, recording: int, settings: Settings) -> None:
        self._database.update("recordings", recording, settings=encode_settings(self._database, settings))

    def envelope(self, recording: int) -> bytes | None:
        """Kept once it has been recognised, which decodes all of it."""
        return self._database.value("SELECT envelope FROM recordings WHERE id = ?", recording)

    def set_envelope(self, recording: int, envelope: bytes) -> None:
        self._database.update("recordings", recording, envelope=envelope)

    def is_edited(self, recording: int) -> bool:
        """Whether it has corrections, changes of speakers, notes or edited fields."""
        return bool(self._database.rows(f"SELECT 1 FROM ({EDITED}) WHERE recording = ? LIMIT 1", recording))

    def merge(self, duplicate: int, recording: int) -> None:
        """Two turn out to be one."""
        with self._database.transaction():
            for table in ("files", "links", "encodings", "sources", "sheet_rows", *_USERS_WORK):
                self._database.run(f"UPDATE {table} SET recording = ? WHERE recording = ?", recording, duplicate)
            self._database.run("DELETE FROM recordings WHERE id = ?", duplicate)

    # Encodings

    def add_encoding(self, recording: int, size: int, modified: int | None, digest: str | None) -> None:
        self._database.insert("encodings", recording=recording, size=size, modified=modified, digest=digest)

    def has_encoding(self, recording: int, stamp: Stamp) -> bool:
        sql = "SELECT 1 FROM encodings WHERE recording = ? AND size = ? AND modified = ?"
        return bool(self._database.rows(sql, recording, stamp.size, stamp.modified))

    def digests(self, recording: int, size: int) -> list[str]:
        sql = "SELECT DISTINCT digest FROM encodings WHERE recording = ? AND size = ? AND digest IS NOT NULL"
        return self._database.column(sql, recording, size)

    def unfingerprinted(self, size: int) -> dict[str, int]:
        """By digest, those known only by their bytes: their files have been out of reach since format 1."""
        sql = "SELECT digest, id FROM encodings JOIN recordings ON id = recording "
        return dict(self._database.rows(f"{sql} WHERE size = ? AND fingerprint IS NULL AND digest IS NOT NULL", size))
