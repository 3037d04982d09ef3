"""Keep the shards in step with the catalogue. Readers need no lock: the manifest is replaced in one step."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from raadi.errors import RaadiError, describe
from raadi.language import profile
from raadi.records import OnProgress, Progress, quiet
from raadi.store import manifest as manifests
from raadi.store.arrays import Arrays, map_arrays
from raadi.store.catalogue import Catalogue
from raadi.store.home import INDEX, derived_files, erase
from raadi.store.manifest import Listing, Manifest
from raadi.store.passages import passages
from raadi.store.shard import Shard, ShardBuilder
from raadi.store.snapshot import Snapshot

_MOST_TOKENS = 4_000_000  # in a shard: bounds the memory and the time of any one step
# What a quick update may index again, to merge shards or drop dead passages. It doubles with every so many shards.
_QUICK_TOKENS, _QUICK_SHARDS = 1_500, 16
_VERIFIED = 64 << 20  # bytes whose checksums are verified on opening: `raadi check` does all
_FAN = 4  # this many shards of like size become one
_MOST_DEAD = 0.25  # share of a shard that may be removed passages before it is written afresh


class Effort(Enum):
    """How much tidying an update does besides."""

    QUICK = auto()  # a user is waiting
    INTERIM = auto()  # more changes will follow
    FULL = auto()
    PURGE = auto()  # the text of removed documents leaves the disk
    AFRESH = auto()


# Gives the derived indexes that a snapshot should have, reusing those that it has.
Derive = Callable[[Snapshot, Effort], dict[str, Arrays]]


class Index:
    def __init__(self, catalogue: Catalogue, derive: Derive) -> None:
        self.folder = catalogue.database.file.with_name(INDEX)
        self._home, self._documents, self._derive = catalogue.home, catalogue.documents, derive
        self._manifest_file = self.folder / manifests.NAME
        self._lock = FileLock(self.folder.with_name("raadi-index.lock"))
        self._latest: tuple[object, Snapshot] | None = None
        self._mapped: dict[str, Arrays] = {}  # verified files, which never change
        self._shards: dict[str, tuple[list[int], Shard]] = {}  # each with the dead documents that it was opened with

    def snapshot(self) -> Snapshot:
        """The index now. If a crash left it behind the catalogue, or it is damaged, it is mended first."""
        stamp, latest = self._stamp(), self._latest
        if latest and latest[0] == stamp:
            return latest[1]
        loaded = self._load()
        if loaded is None:
            self.update()
        elif latest is None and loaded[0].generation != self._documents.generation():
            with suppress(Timeout, OSError, RaadiError), self._lock.acquire(timeout=0):  # else a writer is at it
                self.update()
        while stamp != self._stamp():
            stamp, loaded = self._stamp(), self._load()
        loaded = loaded or self._load()
        if loaded is None:
            raise RaadiError(f"the index in {self.folder} cannot be read; run `raadi rebuild`")
        self._latest = stamp, loaded[1]
        return loaded[1]

    def is_sound(self) -> bool:
        self.close()
        return self._load(float("inf")) is not None

    def close(self) -> None:
        self._latest, self._mapped, self._shards = None, {}, {}

    def update(self, effort: Effort = Effort.FULL, on_progress: OnProgress = quiet) -> None:
        """Index new documents and drop removed ones."""
        try:
            self.folder.mkdir(0o700, exist_ok=True)
            with self._lock:
                self._sweep(self._publish(effort, on_progress), must=effort is Effort.PURGE)
        except OSError as error:
            raise RaadiError(f"the index in {self.folder} cannot be written: {describe(error)}") from error

    def _publish(self, effort: Effort, on_progress: OnProgress) -> Manifest:
        loaded = None if effort is Effort.AFRESH else self._load()
        old, snapshot = loaded or (Manifest(), Snapshot([], {}))
        new = self._follow(old, snapshot.shards, effort, on_progress)
        kept = {} if effort is Effort.PURGE else snapshot.derived
        for role, arrays in self._derive(Snapshot(list(map(self._open, new.shards)), kept), effort).items():
            new.derived[role] = old.derived[role] if arrays is kept.get(role) else self._save(arrays, ".derived")
        if new != old or not loaded:
            new.write(self.folder)
        return new

    def _follow(self, old: Manifest, shards: Sequence[Shard], effort: Effort, on_progress: OnProgress) -> Manifest:
        if old.generation == self._documents.generation() and effort is not Effort.PURGE:
            return Manifest(old.generation, old.shards)
        most = min(
            _QUICK_TOKENS << len(shards) // _QUICK_SHARDS if effort is Effort.QUICK else _MOST_TOKENS, _MOST_TOKENS
        )
        numbers, listings = np.array(self._documents.numbers(), np.int64), list[Listing]()
        for listing, shard in zip(old.shards, shards, strict=True):
            is_dead = ~np.isin(shard.numbers, numbers)
            listing = replace(listing, dead=shard.numbers[is_dead].tolist())
            share = is_dead[shard.documents].mean()
            is_worn = (
                share > 0 if effort is Effort.PURGE else share > _MOST_DEAD and len(shard.terms) * (1 - share) <= most
            )
            listings += self._rewrite([listing]) if is_worn else [listing]
        listings += self._build(numbers[numbers > old.generation[0]].tolist(), None, on_progress)
        return Manifest([int(numbers.max(initial=0)), len(numbers)], self._merge(listings, most))

    def _stamp(self) -> object:
        with suppress(OSError):
            status = os.stat(self._manifest_file)  # noqa: PTH116 (on the path of every search)
            return status.st_mtime_ns, status.st_ino, status.st_size
        return None

    def _load(self, budget: float = _VERIFIED) -> tuple[Manifest, Snapshot] | None:
        """None if the index is missing, fails its checksums, or was made by other rules."""
        try:
            manifest = Manifest.read(self.folder)
            if not manifest or any(
                shard.fingerprint != profile(shard.language).fingerprint for shard in manifest.shards
            ):
                return None
            # An index that is ahead of its catalogue has outlived a power cut, or a catalogue that was put back.
            if manifest.generation[0] > self._documents.last_number():
                return None
            mapped = {name: self._mapped.get(name) for name in manifest.files}
            for name in sorted(name for name, arrays in mapped.items() if arrays is None):
                budget -= (self.folder / name).stat().st_size
                if not manifests.is_intact(self.folder / name, whole=budget >= 0):
                    return None
            self._mapped = {name: arrays or map_arrays(self.folder / name) for name, arrays in mapped.items()}
            self._shards = {name: opened for name, opened in list(self._shards.items()) if name in mapped}
            derived = {role: self._arrays(name) for role, name in manifest.derived.items()}
            return manifest, Snapshot(list(map(self._open, manifest.shards)), derived)
        except OSError:
            return None

    def _arrays(self, name: str) -> Arrays:
        return self._mapped.get(name) or self._mapped.setdefault(name, map_arrays(self.folder / name))

    def _open(self, listing: Listing) -> Shard:
        dead, shard = self._shards.get(listing.file, (None, None))
        if not shard or dead != listing.dead:
            arrays = self._arrays(listing.file)
            shard = Shard(Path(listing.file).stem, arrays, listing.language, self._home, listing.dead)
            self._shards[listing.file] = listing.dead, shard
        return shard

    def _save(self, arrays: Arrays, suffix: str) -> str:
        name = manifests.save(self.folder, arrays, suffix)
        self._arrays(name)
        return name

    def _build(self, numbers: Sequence[int], only: str | None, on_progress: OnProgress = quiet) -> Iterator[Listing]:
        builders: dict[str, ShardBuilder] = {}
        for done, document in enumerate(self._documents.read(numbers), 1):
            for passage in passages(document.segments, document.cuts):
                if only in (None, passage.language):
                    if passage.language not in builders:
                        builders[passage.language] = ShardBuilder(passage.language, self._home)
                    builders[passage.language].add(document, passage)
            for language in [code for code, builder in builders.items() if len(builder) >= _MOST_TOKENS]:
                yield self._write(language, builders.pop(language))
            if done % 500 == 0 or (done > 500 and done == len(numbers)):
                on_progress(Progress("Indexing", done, len(numbers)))
        yield from (self._write(language, builder) for language, builder in builders.items() if len(builder))

    def _write(self, language: str, builder: ShardBuilder) -> Listing:
        return Listing(self._save(builder.arrays(), ".shard"), language, profile(language).fingerprint)

    def _rewrite(self, listings: Sequence[Listing]) -> list[Listing]:
        shards = list(map(self._open, listings))
        numbers, positions = (
            np.concatenate(arrays) for arrays in zip(*((s.numbers, s.positions) for s in shards), strict=True)
        )
        return list(self._build(numbers[positions.argsort()].tolist(), listings[0].language))

    def _merge(self, listings: list[Listing], most: int) -> list[Listing]:
        """Each passage is indexed again only a few times in its life, and shards stay few."""
        merged = []
        for language in sorted({listing.language for listing in listings}):
            sizes = {listing.file: len(self._arrays(listing.file)["terms"]) for listing in listings}
            rising = sorted((shard for shard in listings if shard.language == language), key=lambda s: sizes[s.file])
            count = total = 0
            for number, listing in enumerate(rising, 1):
                total += sizes[listing.file]
                if number >= _FAN and 2 * sizes[listing.file] <= total <= most:
                    count = number
            merged += rising[count:] + (self._rewrite(rising[:count]) if count else [])
        return merged

    def _sweep(self, manifest: Manifest, must: bool) -> None:
        used = manifest.files
        self._mapped = {name: arrays for name, arrays in list(self._mapped.items()) if name in used}
        self._shards = {name: opened for name, opened in list(self._shards.items()) if name in used}
        if must:
            self._latest = None
        for file in derived_files(self.folder):
            if file.name not in used and must:
                erase(file)
            elif file.name not in used:
                with suppress(OSError):  # Windows keeps a file that a reader has mapped; a later sweep takes it
                    file.unlink()
