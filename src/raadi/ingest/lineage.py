"""Know a corrected transcript again after it was moved, edited or both, so that its corrections go with it."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from raadi import readers
from raadi.anchoring import letters
from raadi.errors import UnreadableError
from raadi.ingest.run import IngestRun
from raadi.readers.pairing import Member
from raadi.records import Segment
from raadi.store.catalogue import Catalogue
from raadi.store.sources import Source

# Shares of word pairs that two versions of a text have in common: of the shorter text's, and of the longer one's.
_IN_PLACE, _MOVED = (0.3, 0.0), (0.5, 0.3)

Shingles = set[int]


class Lineage:
    def __init__(self, run: IngestRun) -> None:
        self._run, self._catalogue = run, run.catalogue
        self._by_digest: dict[tuple[str | None, str], list[Source]] = {}
        self._by_place: dict[tuple[str | None, str], list[Source]] = {}
        self._corrected = run.catalogue.sources.corrected()
        for source in self._corrected:
            self._by_digest.setdefault((source.digest, source.name), []).append(source)
            self._by_place.setdefault((source.path, source.name), []).append(source)

    def predecessors(self, member: Member, digest: str | None, segments: Iterable[Segment]) -> list[Source]:
        """The corrected sources that are this transcript or an earlier version of it, the surest first."""
        path = str(member.path)
        sources = sorted(self._by_digest.get((digest, member.name), []), key=lambda source: source.path != path)
        in_place = self._by_place.get((path, member.name), [])
        if not sources and (in_place or self._strays[0]):
            words = shingles(segments)
            sources = [source for source in in_place if _resembles(words, _stored(self._catalogue, source), _IN_PLACE)]
            sources = sources or self._strays_like(words, "file")
        return self._current(sources)

    def earlier_recognitions(self, segments: Iterable[Segment]) -> list[Source]:
        """Corrected recognitions with much the same words, of recordings that no file holds."""
        return self._current(self._strays_like(shingles(segments), "model")) if self._strays[0] else []

    def is_stray(self, source: Source) -> bool:
        """Whether its file is no longer where it was."""
        if source.producer == "model":
            recording = self._catalogue.recordings[source.recording or 0]
            return not recording.fingerprint and not self._catalogue.files.has_sound(recording.id)
        entry = self._run.entries.get(source.path or "")
        return not entry or entry.digest != source.digest or not self._run.is_present(entry.path)

    def _current(self, sources: Iterable[Source]) -> list[Source]:
        return list(filter(None, (self._catalogue.sources.get(source.id) for source in sources)))

    def _strays_like(self, words: Shingles, producer: str) -> list[Source]:
        strays, holders = self._strays
        shared = Counter(number for shingle in words for number in holders.get(shingle, ()))
        return [
            source
            for number, count in shared.most_common()
            for source, size in [strays[number]]
            if source.producer == producer and _is_enough(count, len(words), size, _MOVED)
        ][:1]

    @cached_property
    def _strays(self) -> tuple[list[tuple[Source, int]], dict[int, list[int]]]:
        """Each with the number of its shingles, and an inverted index of those."""
        strays, holders = list[tuple[Source, int]](), dict[int, list[int]]()
        for source in filter(self.is_stray, self._current(self._corrected)):
            words = _stored(self._catalogue, source)
            for shingle in words:
                holders.setdefault(shingle, []).append(len(strays))
            strays.append((source, len(words)))
        return strays, holders


def is_revision(catalogue: Catalogue, source: Source, member: Member) -> bool:
    """Whether a file that has changed is still the text that was read from it."""
    try:
        transcripts = readers.parse(member.path, as_transcript=True)
    except UnreadableError:
        return True  # what it said before stays
    segments = (segment for text in transcripts if (text.name or "") == member.name for segment in text.segments)
    return _resembles(shingles(segments), _stored(catalogue, source), _IN_PLACE)


def shingles(segments: Iterable[Segment]) -> Shingles:
    """Pairs of neighbouring words within segments; of a segment of one word, that word."""
    pairs: Shingles = set()
    for segment in segments:
        words = [word for word in map(letters, segment.text.split()) if word]
        pairs.update(map(hash, pairwise(words) if len(words) > 1 else words))
    return pairs


def _stored(catalogue: Catalogue, source: Source) -> Shingles:
    layers = catalogue.layers.of_source(source.id)
    return shingles(segment for layer in layers for segment in catalogue.layers.segments(layer.id))


def _resembles(new: Shingles, old: Shingles, least: tuple[float, float]) -> bool:
    return _is_enough(len(new & old), len(new), len(old), least)


def _is_enough(shared: int, size: int, other_size: int, least: tuple[float, float]) -> bool:
    return shared >= max(least[0] * min(size, other_size), least[1] * max(size, other_size), 1)
