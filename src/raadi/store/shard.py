"""A shard: the passages of some documents in one language, with their inverted lists. It never changes."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from raadi.language import Profile, profile
from raadi.language.profile import STOP
from raadi.records import Document, Passage, Turns
from raadi.store.arrays import Arrays, Strings, bounds, ranges
from raadi.store.home import Home
from raadi.store.postings import SEED, Postings, gram_keys, root_keys, stem_key

_BARE_WORDS = 15
_SECTION = 8  # passages of text: a long newspaper article


class Shard:
    """Passages, tokens and sounds are each numbered in reading order, so neighbours are found by counting."""

    def __init__(self, name: str, arrays: Arrays, language: str, home: Home, dead: Sequence[int] = ()) -> None:
        self.name, self.language, self._home = name, language, home
        # For each document
        self.numbers, self.positions = arrays["numbers"], arrays["positions"]
        self.continues = arrays["continues"].view(bool)  # from the block in the position before
        self._runs = arrays["runs"]  # the same for blocks that follow one another in a layer
        self._names, self._paths = Strings(arrays, "names"), Strings(arrays, "paths")
        # For each passage
        self.texts = Strings(arrays, "texts")
        self.documents, self.pages, self.intervals = arrays["documents"], arrays["pages"], arrays["intervals"]
        self.labels, self.tiers = Strings(arrays, "labels"), arrays["tiers"]
        self.is_heard = arrays["is_heard"].view(bool)  # by a recogniser or OCR, and not typed
        self.lengths = arrays["lengths"]  # in tokens that are not stop words
        self.token_bounds = arrays["token_bounds"]
        self.live = ~np.isin(self.numbers, dead)[self.documents] if len(dead) else None
        self.passage_turns = arrays["passage_turns"]  # its first; each passage begins with a turn
        # For each turn
        self.speakers, self.turn_bounds = arrays["speakers"], arrays["turn_bounds"]  # its label; its first token
        self._turn_offsets = arrays["turn_offsets"]
        # For each token
        self.terms = arrays["terms"]  # its place in the vocabulary
        self.spans, self.times, self.confidences = arrays["spans"], arrays["times"], arrays["confidences"]
        self.sound_bounds = arrays["sound_bounds"]
        # For each term of the vocabulary
        self.vocabulary = Strings(arrays, "vocabulary")
        self.stems = arrays["stems"]  # its row in postings["stem"]
        # For each stem, and for each sound of the tokens' phonetic keys
        self.commonest, self.is_stop = arrays["commonest"], arrays["is_stop"].view(bool)
        self.sounds = arrays["sounds"]
        self.postings = {field: Postings(arrays, field) for field in ("stem", "root", "seed")}

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def profile(self) -> Profile:
        return profile(self.language)

    @cached_property
    def live_lengths(self) -> np.ndarray:
        return self.lengths if self.live is None else self.lengths[self.live]

    def count_live(self, field: str, part: slice) -> int:
        """Of some entries of one key, those that were not removed."""
        removed = self.postings[field].entries[part].searchsorted(self._removed[field])
        return part.stop - part.start - int((removed[1::2] - removed[::2]).sum())

    @cached_property
    def _removed(self) -> dict[str, np.ndarray]:
        """Where each run of removed passages begins and ends, as each field numbers its entries."""
        passages = np.flatnonzero(np.diff(np.asarray(self.live), prepend=True, append=True)).astype(np.int32)
        return {"stem": passages, "root": passages, "seed": self.sound_bounds[self.token_bounds[passages]]}

    @cached_property
    def sections(self) -> np.ndarray:
        """For each passage, the number of its section. On tape, where the moment matters, each is one by itself."""
        places = np.arange(len(self)) - self.documents.searchsorted(self.documents)
        return np.cumsum((places % _SECTION == 0) | ~np.isnan(self.intervals[:, 0])) - 1

    @cached_property
    def has_heard(self) -> bool:
        return bool(self.is_heard.any())

    @cached_property
    def confidence(self) -> float:
        return float(self.confidences[:: len(self.confidences) // 10_000 + 1].mean()) / 255

    def path(self, document: int) -> str:
        return self._home.located(self._paths[document])

    def id(self, document: int) -> str:
        return self._names[document] or self.path(document)

    def passage_name(self, passage: int) -> str:
        """Its document, language and place, which stay the same when shards are merged."""
        document = self.documents.data[passage]
        return f"{self.numbers.data[document]}-{self.language}-{passage - bisect_left(self.documents.data, document)}"

    def passages_of(self, tokens: np.ndarray) -> np.ndarray:
        return self.token_bounds.searchsorted(tokens.astype(np.int32), "right") - 1

    def turns_of(self, tokens: np.ndarray) -> np.ndarray:
        return self.turn_bounds.searchsorted(tokens.astype(np.int32), "right") - 1

    def turns(self, passage: int) -> Turns:
        own = range(*self.passage_turns.data[passage : passage + 2])
        return tuple((self._turn_offsets.data[turn], self.labels[self.speakers.data[turn]] or None) for turn in own)

    def words(self, first: int, last: int) -> list[str]:
        return [self.vocabulary[term] for term in self.terms.data[first : last + 1]]

    def joined(self, firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
        """The terms of each run of tokens, as one word."""
        return self.vocabulary.joined(self.terms[ranges(firsts, lasts + 1)], lasts + 1 - firsts)

    def written(self, tokens: np.ndarray) -> list[str]:
        """In their original spelling."""
        pairs = zip(self.passages_of(tokens).tolist(), self.spans[tokens].tolist(), strict=True)
        return [self.texts[passage][begin:end] for passage, (begin, end) in pairs]

    def stems_of(self, tokens: np.ndarray | slice) -> np.ndarray:
        return self.stems.take(self.terms[tokens])

    def tokens_of(self, passages: np.ndarray) -> np.ndarray:
        return ranges(self.token_bounds[passages], self.token_bounds[passages + 1])

    def is_whole(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Whether each run of tokens lies within one layer that is still in the archive."""
        begins, ends = self.passages_of(firsts), self.passages_of(lasts)
        whole = self._runs[self.documents[begins]] == self._runs[self.documents[ends]]
        return whole if self.live is None else whole & self.live[begins] & self.live[ends]


def _seems_heard(passage: Passage) -> bool:
    """Another program's recogniser leaves its confidences, or a long run of words with no capitals or punctuation."""
    is_bare = len(passage.words) >= _BARE_WORDS and passage.text.islower() and not set(passage.text) & set(".,?")
    return is_bare or bool(passage.confidences) or any(word.probability < 1 for word in passage.words)


class ShardBuilder:
    def __init__(self, language: str, home: Home) -> None:
        self._profile, self._home = profile(language), home
        self._documents: list[tuple[int, int, bool, str, str]] = []  # number, position, continues, name, path
        self._passages: list[tuple[int, int, float, float, int]] = []  # document, page, start, end, tokens
        self._labels: dict[str, int] = {"": 0}  # names of speakers and tiers
        self._tiers, self._is_heard, self._passage_turns = array("i"), array("B"), array("i", [0])
        self._speakers, self._turn_bounds, self._turn_offsets = array("i"), array("i"), array("H")
        self._texts: list[str] = []
        self._vocabulary: dict[str, int] = {}
        self._terms, self._begins, self._ends = array("I"), array("H"), array("H")
        self._times, self._confidences = array("f"), array("B")

    def __len__(self) -> int:
        return len(self._terms)

    def add(self, document: Document, passage: Passage) -> None:
        tokens = self._profile.tokens(passage.text)
        if not tokens:
            return
        if not self._documents or self._documents[-1][0] != document.number:
            path = self._home.portable(document.path)
            self._documents.append((document.number, document.position, document.continues, document.name or "", path))
        terms, begins, ends = zip(*tokens, strict=True)
        for offset, speaker in passage.turns:
            self._speakers.append(self._labels.setdefault(speaker or "", len(self._labels)))
            self._turn_bounds.append(len(self._terms) + bisect_left(begins, offset))
            self._turn_offsets.append(offset)
        self._passage_turns.append(len(self._speakers))
        vocabulary = self._vocabulary
        self._terms.extend([vocabulary.setdefault(term, len(vocabulary)) for term in terms])
        self._begins.extend(begins)
        self._ends.extend(ends)
        if words := passage.words:
            start, end = words[0].start, max(word.end for word in words)
            owners = np.cumsum([len(word.text) for word in words]).searchsorted(begins, "right").tolist()
            self._times.extend([words[owner].start for owner in owners])
            self._confidences.extend([round(255 * words[owner].probability) for owner in owners])
        else:
            start = end = math.nan
            self._times.extend(array("f", [math.nan]) * len(tokens))
            sure = passage.confidences
            self._confidences.frombytes(bytes(map(sure.__getitem__, begins)) if sure else b"\xff" * len(tokens))
        self._texts.append(passage.text)
        self._is_heard.append(document.by_machine or _seems_heard(passage))
        self._tiers.append(self._labels.setdefault(passage.tier or "", len(self._labels)))
        self._passages.append((len(self._documents) - 1, passage.page or 0, start, end, len(tokens)))

    def arrays(self) -> dict[str, np.ndarray]:
        numbers, positions, continues, names, paths = zip(*self._documents, strict=True)
        documents, pages, starts, ends, sizes = map(np.array, zip(*self._passages, strict=True))
        terms = np.array(self._terms)
        passages = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        follows = np.array(continues) & (np.diff(positions, prepend=0) == 1)
        return {
            "numbers": np.array(numbers, np.int64),
            "positions": np.array(positions, np.int64),
            "runs": np.cumsum(~follows, dtype=np.int32),
            **Strings.pack("names", names),
            **Strings.pack("paths", paths),
            **Strings.pack("texts", self._texts),
            **Strings.pack("labels", self._labels),
            "continues": np.array(continues, np.uint8),
            "is_heard": np.array(self._is_heard),
            "passage_turns": np.array(self._passage_turns),
            "speakers": np.array(self._speakers),
            "turn_bounds": np.array([*self._turn_bounds, len(terms)], np.int32),
            "turn_offsets": np.array(self._turn_offsets),
            "tiers": np.array(self._tiers),
            "documents": documents.astype(np.int32),
            "pages": pages.astype(np.int32),
            "intervals": np.column_stack([starts, ends]),
            "token_bounds": bounds(sizes),
            "spans": np.column_stack([self._begins, self._ends]),
            "times": np.array(self._times),
            "confidences": np.array(self._confidences),
            **self._by_word(terms, passages),
            **self._by_root(terms, passages),
            **self._by_phonetic_key(terms),
        }

    def _by_word(self, terms: np.ndarray, passages: np.ndarray) -> dict[str, np.ndarray]:
        vocabulary = list(self._vocabulary)
        names = [self._profile.stem(term) for term in vocabulary]
        keys, rows = np.unique(np.array([stem_key(name) for name in names], np.uint64), return_inverse=True)
        stems = rows.astype(np.int32)[terms]
        # A stem is shown to users as its commonest word.
        commonest = np.zeros(len(keys), np.int32)
        rising = np.bincount(terms).argsort(kind="stable")
        commonest[rows[rising]] = rising
        is_stop = np.array([names[term].startswith(STOP) for term in commonest])
        return {
            "terms": terms,
            **Strings.pack("vocabulary", vocabulary),
            "stems": rows.astype(np.int32),
            "commonest": commonest,
            "is_stop": is_stop.view(np.uint8),
            "lengths": np.bincount(passages[~is_stop[stems]], minlength=len(self._passages)).astype(np.float32),
            **Postings.pack("stem", stems, passages, np.array(self._confidences)),
            "stem.keys": keys,
        }

    def _by_root(self, terms: np.ndarray, passages: np.ndarray) -> dict[str, np.ndarray]:
        by_term = [root_keys(self._profile, term) for term in self._vocabulary]
        counts = np.array(list(map(len, by_term)))[terms] // 4
        keys = np.frombuffer(b"".join(map(by_term.__getitem__, self._terms)), np.uint32)
        return Postings.pack("root", keys, np.repeat(passages, counts), np.repeat(self._confidences, counts))

    def _by_phonetic_key(self, terms: np.ndarray) -> dict[str, np.ndarray]:
        phonetic_keys = [self._profile.phonetic_key(term) for term in self._vocabulary]
        lengths = np.array(list(map(len, phonetic_keys)))[terms]
        sounds = np.frombuffer(b"".join(map(phonetic_keys.__getitem__, self._terms)), np.uint8)
        seeds = gram_keys(sounds, SEED)
        return {
            "sounds": sounds,
            "sound_bounds": bounds(lengths),
            **Postings.pack("seed", seeds, np.arange(len(seeds), dtype=np.uint32), counted=False),
        }
