"""A token-and-duration transducer, such as Parakeet, on ONNX Runtime."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from raadi.language import GENERAL
from raadi.models.card import Card
from raadi.models.runtime import tokenizer_in
from raadi.models.sessions import gpu_session, session
from raadi.readers.audio import RATE
from raadi.records import Segment, Word
from raadi.speech import tdt
from raadi.speech.biasing import Vocabulary
from raadi.speech.features import nemo_features
from raadi.speech.postprocess import sentences, without_loops
from raadi.speech.tdt import Token
from raadi.speech.turns import likely_language
from raadi.speech.windows import Window

# Samples between features. It was trained on 160, and hears speech that seems an eighth quicker as well, in less time.
_HOP = 180
STEP = 8 * _HOP / RATE  # seconds in an encoded frame
_BRIEF, _PADDING = 2.0, 0.4  # seconds
_SLACK = 3  # frames by which another spelling may begin sooner or end later


class Transducer:
    is_told_language = False
    vocabulary: Vocabulary | None = None

    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        card = Card.read(folder)
        self.languages = card.languages
        self._encoder = gpu_session(folder / "encoder.gpu.onnx", probe) or session(folder / "encoder.onnx", threads)
        self._predictor, self._joint = (session(folder / f"{name}.onnx", 1) for name in ("predictor", "joint"))
        self._bins, blank = self._encoder.get_inputs()[0].shape[1], card.labels.index("")
        start = self._predict(blank, np.zeros(self._predictor.get_inputs()[1].shape, np.float32))
        self.network = tdt.Network(self._predict, self._join, start, blank, card.durations)
        # Control tokens, such as <unk>, are not written.
        self._labels = ["" if re.fullmatch("<.*>", label) else label for label in card.labels]
        self._tokenizer = tokenizer_in(folder)

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        """It writes whichever language it hears, and does not name it: `languages` only labels the segments."""
        segments: list[Segment] = []
        for window in windows:
            words = self.words(window)
            written = likely_language(words)
            language = written if written in (languages or self.languages) else next(iter(languages), GENERAL)
            segments += sentences(words, window, language)
        return segments

    def words(self, window: Window) -> list[Word]:
        """With their times in the window."""
        words = self._words(window.samples)
        if words or window.seconds > _BRIEF:
            return words
        # It often writes nothing for a word or two with no silence around them.
        return [
            word._replace(start=max(word.start - _PADDING, 0), end=max(word.end - _PADDING, STEP))
            for word in self._words(np.pad(window.samples, int(_PADDING * RATE)))
        ]

    def _words(self, samples: np.ndarray) -> list[Word]:
        tokens = tdt.search(self.network, encoded := self.encode(samples))
        firsts = [place for place, token in enumerate(tokens) if not place or self._labels[token.id].startswith(" ")]
        bounds = [*firsts, len(tokens)]
        words = [self._word(tokens[first:end]) for first, end in pairwise(bounds)]
        if self.vocabulary:

            def log_prob(first: int, end: int, text: str | None) -> float:
                # With the next word's first token, so that the text must end where a word does.
                first, word_end, end = bounds[first], bounds[end], min(bounds[end] + 1, len(tokens))
                ids = [token.id for token in tokens[first:end]]
                if text:
                    ids[: word_end - first] = self._tokenizer.encode(text, add_special_tokens=False).ids
                return self._log_prob(ids, tokens[first:end], tokens[first - 1] if first else None, encoded)

            words = self.vocabulary.respell(words, log_prob, letter_bonus=1, certain=0.999)  # it is overconfident
        return without_loops([word for word in words if word.text.strip()])

    def encode(self, samples: np.ndarray, hop: int = _HOP) -> np.ndarray:
        return self._encoder.run(None, {"features": nemo_features(samples, self._bins, hop)})[0]

    def _log_prob(
        self, ids: Sequence[int], replaced: Sequence[Token], previous: Token | None, encoded: np.ndarray
    ) -> float:
        """Of writing `ids` in the place of some tokens."""
        free_from = min(previous.frame + previous.duration, replaced[0].frame) if previous else 0
        frames = encoded[max(free_from, replaced[0].frame - _SLACK) : replaced[-1].frame + _SLACK + 1]
        return tdt.log_prob(self.network, ids, replaced[0].context, frames)

    def _join(self, summed: np.ndarray) -> np.ndarray:
        return self._joint.run(None, {"summed": summed})[0]

    def _predict(self, token: int, state: np.ndarray) -> list[np.ndarray]:
        return self._predictor.run(None, {"token": np.array([token], np.int64), "state": state})

    def _word(self, tokens: list[Token]) -> Word:
        # Punctuation comes in the pause after a word, and is no measure of how well it was heard.
        spoken = [token for token in tokens if any(map(str.isalnum, self._labels[token.id]))] or tokens
        start, end = spoken[0].frame * STEP, (spoken[-1].frame + max(spoken[-1].duration, 1)) * STEP
        text = " " + "".join(self._labels[token.id] for token in tokens).lstrip()
        return Word(text, start, end, round(math.prod(token.probability for token in spoken), 3))


def probe(encoder: Any) -> None:
    encoder.run(None, {"features": np.zeros((100, encoder.get_inputs()[0].shape[1]), np.float32)})
