"""Find a term that was misheard or misspelled, also where it was heard as several words.

Short runs of sound (seeds) that the term shares with the tape vote for the places worth checking. Only runs
of words at those places are compared with the term.
"""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import product

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from raadi.language import Profile
from raadi.machine import cores
from raadi.retrieval.spans import NOWHERE, Spans, best_of_overlapping
from raadi.retrieval.variants import has_number, has_other_number
from raadi.store.arrays import ranges
from raadi.store.postings import SEED
from raadi.store.shard import Shard

_CANDIDATES = 300  # weak candidates checked in a shard; strong ones are all checked
_DRIFT = 2  # sounds by which a mishearing may shift the rest of a word
_MOST_SOUNDS = 64
_PART = 0.2  # what being only part of a word costs
_DOUBT = 0.5  # what a difference counts for where the recogniser had no confidence at all
_SMALL = 10_000  # passages. In more, a place that shares no exact seed is lost among chance likenesses anyway.
_WORTH_THREADS = 100_000  # passages
# Sounds that recognisers and spellers mix up: vowels, voiced with voiceless, nasals, hisses.
_KIN = (b"aeiou", b"pb", b"tdT", b"kg", b"fv", b"sz", b"nm", b"SCj")
_BROAD = bytes.maketrans(b"".join(_KIN), b"".join(kin[:1] * len(kin) for kin in _KIN))
_THREADS = ThreadPoolExecutor(min(cores(), 4), "sound")
_DOUBLED = re.compile(rb"(.)\1+")


def sounds_like(
    shard: Shard,
    terms: Sequence[str],
    least: float,
    parts: int | None = None,
    broadly: bool = False,
    spelling: Profile | None = None,
) -> Spans:
    """Runs of words, scored from `least` to 1, none overlapping a better. From `parts` sounds, also parts of runs."""
    sound = sound_of(spelling or shard.profile, terms)
    if not SEED <= len(sound) <= _MOST_SOUNDS:
        return NOWHERE
    candidates, bounds = _candidates(shard, sound, broadly), shard.sound_bounds
    firsts, lasts = _runs(shard, candidates, len(sound))
    begins, ends = bounds[firsts], bounds[lasts + 1]
    if parts and len(sound) >= parts:
        more = _parts(shard, candidates, len(sound))
        firsts, lasts, begins, ends = map(np.concatenate, zip((firsts, lasts, begins, ends), more, strict=True))
    if not len(firsts):
        return NOWHERE
    before, after = begins - bounds[firsts], bounds[lasts + 1] - ends  # sounds of the run that are left out

    # Four views of the difference: sounds, broad classes of sound, consonants alone, and letters.
    heard = _sounds(shard, begins, ends)
    sound_broadly, heard_broadly = sound.translate(_BROAD), heard.translate(_BROAD)
    distances = (
        _distances(sound, heard.split(b" "))
        + _distances(sound_broadly, heard_broadly.split(b" "))
        + _distances(sound_broadly.replace(b"a", b""), heard_broadly.replace(b"a", b"").split(b" "))
    )
    weights = _DOUBT + (1 - _DOUBT) * confidence_of(shard, firsts, lasts)
    # Letters cost most to compare, and seldom agree much better than sounds do.
    penalties = _PART * (before + after > 0)
    near = np.flatnonzero((distances / 3.4 + penalties) * weights <= 1 - least)
    near = near[shard.is_whole(firsts[near], lasts[near])]
    firsts, lasts = firsts[near], lasts[near]
    if not len(near):
        return NOWHERE
    written = shard.joined(firsts, lasts)
    letters = _distances(anyascii("".join(terms)), [text if text.isascii() else anyascii(text) for text in written])
    # Which letters a part has is not known, so its sounds stand in for them.
    letters = np.where(penalties[near] > 0, distances[near] / 3, letters)
    scores = 1 - ((distances[near] + letters) / 4 + penalties[near]) * weights[near]
    spans = Spans(firsts, lasts, scores).where(scores >= least)
    if has_number(terms):
        kept = [not has_other_number(terms, shard.words(first, last)) for first, last, _ in spans.listed()]
        spans = spans.where(np.array(kept, bool))
    return best_of_overlapping(spans)


def search_shards(
    shards: Sequence[Shard],
    terms: Sequence[str],
    least: float,
    parts: int | None = None,
    spelling: Profile | None = None,
) -> list[Spans]:
    """Large ones side by side, since sorting their votes releases the interpreter."""
    size = sum(map(len, shards))
    search = partial(sounds_like, terms=terms, least=least, parts=parts, broadly=size <= _SMALL, spelling=spelling)
    return list((_THREADS.map if size > _WORTH_THREADS else map)(search, shards))


def sound_of(language: Profile, terms: Sequence[str]) -> bytes:
    return _DOUBLED.sub(rb"\1", b"".join(map(language.phonetic_key, terms)))


def _candidates(shard: Shard, sound: bytes, broadly: bool) -> np.ndarray:
    """Where in the shard's sounds this one may begin."""
    count = len(sound) - SEED + 1
    seeds = [(sound[offset : offset + SEED], offset) for offset in range(count)]
    if broadly:  # an exact seed then votes twice
        seeds += [(kin, offset) for seed, offset in seeds for kin in _kindred(seed)]
    postings = shard.postings["seed"]
    rows = postings.rows(np.array([int.from_bytes(seed) for seed, _ in seeds], np.uint32))
    begins, ends = postings.bounds[rows[rows >= 0]], postings.bounds[rows[rows >= 0] + 1]
    if not len(begins):
        return begins
    votes = np.concatenate([postings.entries[b:e] for b, e in zip(begins.tolist(), ends.tolist(), strict=True)])
    votes -= np.repeat(np.array([offset for _, offset in seeds], np.int32)[rows >= 0], ends - begins)
    if len(votes) <= _CANDIDATES:
        return votes
    votes.sort()

    def supported(by: int) -> np.ndarray:
        """The votes that have so many others just after them."""
        return np.flatnonzero(votes[by:] - votes[: len(votes) - by] <= _DRIFT)

    # The most support, short of strong, that enough votes have.
    strong = math.ceil(count * (1 + broadly) * 0.6) - 1
    if len(best := supported(strong)) >= _CANDIDATES:
        return votes[best]
    while len(weaker := supported(strong := strong - 1)) < _CANDIDATES:
        best = weaker
    return votes[np.concatenate([best, weaker[: 2 * _CANDIDATES]])]


@lru_cache(1 << 14)
def _kindred(seed: bytes) -> list[bytes]:
    return list(map(bytes, product(*(next((kin for kin in _KIN if each in kin), (each,)) for each in seed))))


def _runs(shard: Shard, begins: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of tokens that begin near a candidate and are about as long as the sound."""
    bounds = shard.sound_bounds

    def within(middles: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
        return bounds.searchsorted(middles - reach), bounds.searchsorted(middles + reach, "right")

    firsts = np.unique(ranges(*within(begins, _DRIFT)))
    low, high = within(bounds[firsts] + length, max(1, length // 3))
    return np.repeat(firsts, high - low), ranges(low, high) - 1


def _parts(shard: Shard, candidates: np.ndarray, length: int) -> tuple[np.ndarray, ...]:
    """Sounds that begin or end inside a recognised word: recognisers run a word that they lack into its neighbour."""
    bounds = shard.sound_bounds
    begins = np.unique(candidates[(candidates >= 0) & (candidates + length <= bounds[-1])])
    firsts, lasts = bounds.searchsorted(begins, "right") - 1, bounds.searchsorted(begins + length) - 1
    kept = (shard.confidences[firsts] < 255) | (shard.confidences[lasts] < 255)
    kept &= (np.minimum(begins - bounds[firsts], bounds[lasts + 1] - begins - length) <= 1) | (firsts == lasts)
    return firsts[kept], lasts[kept], begins[kept], begins[kept] + length


def _sounds(shard: Shard, begins: np.ndarray, ends: np.ndarray) -> bytes:
    """All the runs in one string, parted by spaces, so that each later step is one call."""
    ends = ends + 1
    joined = shard.sounds.take(ranges(begins, ends), mode="clip")
    joined[np.cumsum(ends - begins) - 1] = ord(" ")
    return bytes(joined[np.append(True, joined[1:] != joined[:-1])][:-1])


def _distances(term: bytes | str, runs: Sequence[bytes | str]) -> np.ndarray:
    return cdist([term], runs, scorer=Levenshtein.normalized_distance)[0]


def confidence_of(shard: Shard, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """That of the least sure word in each run."""
    lengths = lasts + 1 - firsts
    return np.asarray(
        np.minimum.reduceat(shard.confidences[ranges(firsts, lasts + 1)], np.cumsum(lengths) - lengths) / 255
    )
