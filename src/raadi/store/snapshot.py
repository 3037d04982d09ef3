"""The index as it stood at one moment: all its shards, with one numbering of their passages."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from raadi.store.arrays import Arrays, bounds
from raadi.store.shard import Shard


class Snapshot:
    def __init__(self, shards: Sequence[Shard], derived: Mapping[str, Arrays]) -> None:
        self.shards = shards
        self.derived = derived  # indexes made from the shards, by role
        self._bounds: list[int] = bounds([len(shard) for shard in shards]).tolist()
        self.parts = [slice(*self._bounds[i : i + 2]) for i in range(len(shards))]
        self.size = self._bounds[-1]  # with passages that were removed and are not yet swept away
        sizes = Counter[str]()
        for shard in shards:
            sizes[shard.language] += len(shard.live_lengths)
        self.languages = dict(sorted((+sizes).items(), key=lambda item: (-item[1], item[0])))
        self.passages = sizes.total()
        self.is_all_live = self.passages == self.size
        self.impacts: dict[tuple[str, int, bool], tuple[np.ndarray, np.ndarray, float]] = {}  # BM25's own memory
        self.impacts_size = 0

    def in_language(self, language: str) -> list[tuple[Shard, slice]]:
        return [pair for pair in zip(self.shards, self.parts, strict=True) if pair[0].language == language]

    def in_languages(self, languages: Container[str]) -> np.ndarray:
        """Whether each passage is."""
        return np.repeat([shard.language in languages for shard in self.shards], list(map(len, self.shards)))

    def locate(self, passage: int) -> tuple[Shard, int]:
        number = bisect_right(self._bounds, passage) - 1
        return self.shards[number], passage - self._bounds[number]

    @cached_property
    def live(self) -> np.ndarray:
        live = np.ones(self.size, bool)
        for shard, part in zip(self.shards, self.parts, strict=True):
            if shard.live is not None:
                live[part] = shard.live
        return live

    @cached_property
    def speakers(self) -> list[str]:
        labels = set[str]()
        for shard, part in zip(self.shards, self.parts, strict=True):
            numbers = shard.speakers[self.live[part].repeat(np.diff(shard.passage_turns))]
            labels.update(shard.labels[number] for number in np.unique(numbers).tolist())
        return sorted(labels - {""})

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The passage before each one on its tape, and the one after, as two rows. Where there is none, itself."""
        order = np.flatnonzero(self.live)
        order = order[self.positions[order].argsort(kind="stable")]
        continues = np.concatenate([shard.continues[shard.documents] for shard in self.shards])
        steps = np.diff(self.positions[order])
        is_timed = np.concatenate([~np.isnan(shard.intervals[:, 0]) for shard in self.shards])
        is_next = ((steps == 0) | ((steps == 1) & continues[order[1:]])) & is_timed[order[1:]]
        neighbours, earlier, later = np.tile(np.arange(self.size), (2, 1)), order[:-1][is_next], order[1:][is_next]
        neighbours[0, later], neighbours[1, earlier] = earlier, later
        return neighbours

    def by_shard(self, passages: np.ndarray) -> Iterator[tuple[Shard, np.ndarray, np.ndarray]]:
        """Each shard that has some of these: their places among them, and their numbers in the shard."""
        for shard, part in zip(self.shards, self.parts, strict=True):
            if len(places := np.flatnonzero((part.start <= passages) & (passages < part.stop))):
                yield shard, places, passages[places] - part.start

    @cached_property
    def relative_lengths(self) -> np.ndarray:
        lengths = np.concatenate([shard.lengths for shard in self.shards])
        return lengths / np.float32(max(lengths[self.live].mean(dtype=float), 1))

    @cached_property
    def documents(self) -> np.ndarray:
        """The number of each passage's document."""
        return np.concatenate([shard.numbers[shard.documents] for shard in self.shards])

    @cached_property
    def positions(self) -> np.ndarray:
        """The place of each passage's document in reading order."""
        return np.concatenate([shard.positions[shard.documents] for shard in self.shards])

    @cached_property
    def section_lengths(self) -> list[np.ndarray]:
        """For each shard, against the average."""
        pairs = zip(self.shards, self.parts, strict=True)
        lengths = [np.bincount(shard.sections, shard.lengths * self.live[part]) for shard, part in pairs]
        average = sum(map(np.sum, lengths)) / max(sum(map(np.count_nonzero, lengths)), 1)
        return [(in_shard / max(average, 1)).astype(np.float32) for in_shard in lengths]

    def frequency(self, stem: int, language: str | None = None) -> int:
        """As `frequencies`, and quicker for one stem."""
        total = 0
        for shard in self.shards:
            if language in (None, shard.language) and (own := shard.postings["stem"].slice_of(stem)):
                total += own.stop - own.start if shard.live is None else shard.count_live("stem", own)
        return total

    def frequencies(self, field: str, keys: np.ndarray) -> np.ndarray:
        """How many entries hold each key. Exact, so that scores never depend on how shards are cut."""
        totals = np.zeros(len(keys))
        for shard in self.shards:
            postings = shard.postings[field]
            if shard.live is None:
                totals += postings.lengths(keys)
            else:
                totals += [shard.count_live(field, part) for part in postings.slices(keys)]
        return totals

    def words(self, keys: np.ndarray) -> list[str]:
        """For each stem, a common word that has it, as it is written; nothing if the archive lacks it."""
        words = [""] * len(keys)
        missing = np.arange(len(keys))
        for shard in sorted(self.shards, key=len, reverse=True):
            rows = shard.postings["stem"].rows(keys[missing])
            # Terms are numbered as they first come, so the highest so far tells where each does.
            firsts = np.maximum.accumulate(shard.terms).searchsorted(shard.commonest[rows[rows >= 0]].astype(np.uint32))
            for place, word in zip(missing[rows >= 0].tolist(), shard.written(firsts), strict=True):
                words[place] = word.lower()
            missing = missing[rows < 0]
        return words
