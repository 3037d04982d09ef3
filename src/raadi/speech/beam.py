"""CTC prefix beam search (Hannun et al., 2014) with a word, root or hybrid n-gram language model (LM).

An unfinished word is scored by LM look-ahead (Ortmanns et al., 1996): the best score of any word that it can become.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import groupby
from typing import NamedTuple

import numpy as np

from raadi.language import Profile
from raadi.records import Word
from raadi.speech.lm.ngrams import END, JOIN, START, UNKNOWN, NGrams, State
from raadi.speech.lm.units import as_roots, tokens_of


class BeamParams(NamedTuple):
    lm_weight: float = 0.9  # of the LM's score, against the acoustic score
    letter_bonus: float = 1.3  # insertion bonus: without it the LM favours deletions
    beam_width: int = 24


_MIN_LOG_PROB, _MAX_LABELS = math.log(1e-3), 6  # a frame tries at most so many labels, above this log-prob
_BEAM_THRESHOLD = 10.0  # a hypothesis this far below the best one's log score is pruned
_OOV_LETTER_PENALTY = -1.0  # log10, for each letter of an out-of-vocabulary (OOV) token
_OOV_WORD_PENALTY = -12.0  # log10, for an OOV word under a closed-vocabulary LM: it wins only as a last resort
_MIN_FIT_LETTERS = 20
_LOG_ZERO = -1e30


class _Prefix:
    """A hypothesis in the prefix tree. Equal label sequences share one node, so their paths' probabilities add up."""

    __slots__ = ("children", "frame", "label", "lm_score", "lookahead_score", "parent", "partial", "state")

    def __init__(
        self, parent: _Prefix | None, label: int, partial: str, state: State, lm_score: float, lookahead_score: float
    ):
        self.parent, self.label = parent, label
        self.partial, self.state = partial, state  # the unfinished word, and the LM state before it
        self.lm_score = lm_score  # of the finished words
        self.lookahead_score = lookahead_score  # the same, plus the look-ahead for the unfinished word
        self.children: dict[int, _Prefix] = {}
        self.frame = 0  # the most probable start of the last label


class BeamSearch:
    """`labels` holds the text of each CTC output: "" for the blank; a leading space starts a word.

    Without an LM, decoding is greedy.
    """

    def __init__(self, labels: Sequence[str], lm: NGrams | None, language: Profile, params: BeamParams | None = None):
        self._labels, self._lm, self._language = labels, lm, language
        self._params = params or BeamParams()
        self._lm_scale = self._params.lm_weight * math.log(10)  # LM scores are log10; acoustic ones are natural logs
        self._blanks = [number for number, label in enumerate(labels) if not label]
        self._word_score, self._partial_score = (
            lru_cache(1 << 16)(self._score_word),
            lru_cache(1 << 16)(self._score_partial),
        )
        # For each prefix of a token, the best unigram score of any token with that prefix.
        self._lm_lookahead: dict[str, float] = {}
        if lm:
            tokens = [token for token in lm.vocabulary if token not in (START, END, UNKNOWN)]
            for score, token in sorted((lm.score((), token)[0], token) for token in tokens):
                self._lm_lookahead.update((token[:end], score) for end in range(1, len(token) + 1))

    def decode(self, log_probs: np.ndarray, step: float) -> list[Word]:
        """`log_probs` has a row for each frame of `step` seconds, and a column for each label."""
        letters = _backtrace(self._search(log_probs))[::-1] if self._lm else self._greedy(log_probs)
        words: list[list[tuple[str, int, float]]] = [[]]
        for label, frame in letters:
            if self._labels[label].startswith(" "):
                words.append([])
            if text := self._labels[label].strip():
                words[-1].append((text, frame, float(log_probs[frame : frame + 2, label].max())))
        return [_word(word_letters, step) for word_letters in words if word_letters]

    def fit(self, sentences: Iterable[Sequence[Word]]) -> float:
        """The log10-prob per letter of decoded words, in sound and in the LM. It is low in another language."""
        assert self._lm
        total, letters = 0.0, 0
        for words in sentences:
            state = self._lm.start
            for word in words:
                score, state = self._word_score(state, word.text.strip())
                total, letters = total + score + math.log10(max(word.probability, 1e-3)), letters + len(word.text)
        return total / letters if letters >= _MIN_FIT_LETTERS else -math.inf

    def _greedy(self, log_probs: np.ndarray) -> list[tuple[int, int]]:
        """The best label of each run of frames, with the run's first frame."""
        runs = groupby(enumerate(log_probs.argmax(axis=1).tolist()), key=lambda pair: pair[1])
        return [(label, next(frames)[0]) for label, frames in runs]

    def _search(self, log_probs: np.ndarray) -> _Prefix:
        assert self._lm
        blank_log_probs = np.logaddexp.reduce(log_probs[:, self._blanks], axis=1).tolist()
        log_probs = log_probs.copy()
        log_probs[:, self._blanks] = _LOG_ZERO
        top_labels = np.argsort(-log_probs, axis=1)[:, :_MAX_LABELS]
        rows = zip(
            blank_log_probs, top_labels.tolist(), np.take_along_axis(log_probs, top_labels, 1).tolist(), strict=True
        )
        # For each prefix, the probability of its paths that end in a blank, and of those that end in its last letter.
        beam = {_Prefix(None, -1, "", self._lm.start, 0, 0): [1.0, 0.0]}
        for frame, (blank_log_prob, labels, label_log_probs) in enumerate(rows):
            candidates = [
                (label, math.exp(log_prob))
                for label, log_prob in zip(labels, label_log_probs, strict=True)
                if log_prob > _MIN_LOG_PROB
            ]
            if not candidates:
                for paths in beam.values():
                    paths[:] = paths[0] + paths[1], 0.0
                continue
            blank = math.exp(blank_log_prob)
            next_beam = {prefix: [(paths[0] + paths[1]) * blank, 0.0] for prefix, paths in beam.items()}
            for prefix, (after_blank, after_letter) in beam.items():
                for label, probability in candidates:
                    path_probability = (after_blank + after_letter) * probability
                    if label == prefix.label:
                        next_beam[prefix][1] += after_letter * probability
                        path_probability = after_blank * probability
                    if not path_probability:
                        continue
                    if not prefix.partial and self._labels[label] == " ":
                        next_beam[prefix][0] += path_probability
                        continue
                    child = prefix.children.get(label) or self._extend(prefix, label)
                    paths = next_beam.setdefault(child, [0.0, 0.0])
                    if path_probability > paths[0] + paths[1] and (
                        child not in beam or path_probability > sum(beam[child])
                    ):
                        child.frame = frame
                    paths[1] += path_probability
            beam = self._prune(next_beam)
        return max(beam, key=lambda prefix: math.log(sum(beam[prefix])) + self._finish_word(prefix)[0])

    def _prune(self, beam: dict[_Prefix, list[float]]) -> dict[_Prefix, list[float]]:
        ranked = [
            (math.log(after_blank + after_letter) + prefix.lookahead_score, after_blank, after_letter, prefix)
            for prefix, (after_blank, after_letter) in beam.items()
            if after_blank + after_letter > 0
        ]
        best = nlargest(self._params.beam_width, ranked, key=lambda entry: entry[0])
        floor = best[0][0] - _BEAM_THRESHOLD
        total = best[0][1] + best[0][2]  # probabilities are rescaled by this, so that they never underflow
        return {
            prefix: [after_blank / total, after_letter / total]
            for score, after_blank, after_letter, prefix in best
            if score > floor
        }

    def _extend(self, prefix: _Prefix, label: int) -> _Prefix:
        text, partial, lm_score, state = self._labels[label], prefix.partial, prefix.lm_score, prefix.state
        if text.startswith(" "):
            lm_score, state = self._finish_word(prefix)
            partial = ""
        partial += text.strip()
        lookahead = 0.0
        if partial:
            lookahead = self._lm_scale * self._partial_score(state, partial) + self._params.letter_bonus * len(partial)
        child = prefix.children[label] = _Prefix(prefix, label, partial, state, lm_score, lm_score + lookahead)
        return child

    def _finish_word(self, prefix: _Prefix) -> tuple[float, State]:
        """The prefix's LM score and state if its last word ends here."""
        if not prefix.partial:
            return prefix.lm_score, prefix.state
        score, state = self._word_score(prefix.state, prefix.partial)
        return prefix.lm_score + self._lm_scale * score + self._params.letter_bonus * len(prefix.partial), state

    def _score_word(self, state: State, word: str) -> tuple[float, State]:
        assert self._lm
        return self._score_tokens(state, tokens_of(word, self._lm, self._language))

    def _score_partial(self, state: State, partial: str) -> float:
        """LM look-ahead: the best score that an unfinished word can reach, as one token or as roots."""
        assert self._lm
        best = self._lm_lookahead.get(partial, _OOV_WORD_PENALTY + _OOV_LETTER_PENALTY * len(partial))
        if self._lm.is_open:
            *finished_roots, last = as_roots(partial, self._language)
            last_root_score = self._lm_lookahead.get(last) or self._score_tokens((), [last])[0]
            roots_score = self._score_tokens(state, finished_roots)[0] + last_root_score
            best = max(best, roots_score) if partial in self._lm_lookahead else roots_score
        return best

    def _score_tokens(self, state: State, tokens: Sequence[str]) -> tuple[float, State]:
        assert self._lm
        total = 0.0
        for token in tokens:
            score, state = self._lm.score(state, token)
            if token not in self._lm:
                penalty = _OOV_LETTER_PENALTY * len(token.lstrip(JOIN))
                score += penalty if self._lm.is_open else penalty + _OOV_WORD_PENALTY
            total += score
        return total, state


def _backtrace(prefix: _Prefix | None) -> list[tuple[int, int]]:
    """A hypothesis's labels with their frames, in reverse order."""
    letters, latest = [], 1 << 30
    while prefix and prefix.parent:
        latest = min(prefix.frame, latest)
        letters.append((prefix.label, latest))
        prefix = prefix.parent
    return letters


def _word(letters: list[tuple[str, int, float]], step: float) -> Word:
    texts, frames, log_probs = zip(*letters, strict=True)
    return Word(" " + "".join(texts), frames[0] * step, (frames[-1] + 2) * step, round(math.exp(sum(log_probs)), 3))
