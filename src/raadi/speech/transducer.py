"""A token-and-duration transducer, such as Parakeet, on ONNX Runtime."""

import math
import re
from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from raadi.language import GENERAL, identify
from raadi.models.card import Card
from raadi.models.runtime import tokenizer_in
from raadi.models.sessions import session
from raadi.readers.audio import RATE
from raadi.records import Segment, Word
from raadi.speech.biasing import Vocabulary, compiled
from raadi.speech.features import nemo_features
from raadi.speech.postprocess import sentences, without_loops
from raadi.speech.windows import Window

STEP = 0.08  # seconds in an encoded frame
_BRIEF, _PADDING = 2.0, 0.4  # seconds
_MAX_TOKENS_IN_FRAME = 10
_SLACK = 3  # frames by which another spelling may begin sooner or end later


class Token(NamedTuple):
    id: int
    frame: int
    duration: int  # in frames
    probability: float
    context: Sequence[np.ndarray]  # the prediction network's output and state before it


class Transducer:
    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        card = Card.read(folder)
        self.languages, self._durations = card.languages, card.durations
        self._encoder = session(folder / "encoder.onnx", threads)
        self._predictor, self._joint = (session(folder / f"{name}.onnx", 1) for name in ("predictor", "joint"))
        self._bins, self._state_shape = self._encoder.get_inputs()[0].shape[1], self._predictor.get_inputs()[1].shape
        self._blank = card.labels.index("")
        # Control tokens, such as <unk>, are not written.
        self._labels = ["" if re.fullmatch("<.*>", label) else label for label in card.labels]
        self._tokenizer = tokenizer_in(folder)
        self._vocabulary: Vocabulary | None = None

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        """It writes whichever language it hears, and does not name it: `languages` only labels the segments."""
        segments: list[Segment] = []
        for window in windows:
            words = self.words(window)
            written = identify(["".join(word.text for word in words)])[0]
            language = written if written in (languages or self.languages) else next(iter(languages), GENERAL)
            segments += sentences(words, window, language)
        return segments

    def biased(self, phrases: tuple[str, ...]) -> "Transducer":
        """The same model, which prefers these phrases where the sound allows them."""
        biased = copy(self)
        biased._vocabulary = compiled(phrases)
        return biased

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
        tokens = self.decode(encoded := self.encode(samples))
        firsts = [place for place, token in enumerate(tokens) if not place or self._labels[token.id].startswith(" ")]
        bounds = [*firsts, len(tokens)]
        words = [self._word(tokens[first:end]) for first, end in pairwise(bounds)]
        if self._vocabulary:

            def log_prob(first: int, end: int, text: str | None) -> float:
                # With the next word's first token, so that the text must end where a word does.
                first, word_end, end = bounds[first], bounds[end], min(bounds[end] + 1, len(tokens))
                ids = [token.id for token in tokens[first:end]]
                if text:
                    ids[: word_end - first] = self._tokenizer.encode(text, add_special_tokens=False).ids
                return self._log_prob(ids, tokens[first:end], tokens[first - 1] if first else None, encoded)

            words = self._vocabulary.respell(words, log_prob)
        return without_loops([word for word in words if word.text.strip()])

    def encode(self, samples: np.ndarray) -> np.ndarray:
        return self._encoder.run(None, {"features": nemo_features(samples, self._bins)})[0]

    def decode(self, encoded: np.ndarray) -> list[Token]:
        """Greedy. Each step gives a token or a blank, and how many frames to move on."""
        tokens: list[Token] = []
        prediction, state = self._predict(self._blank, np.zeros(self._state_shape, np.float32))
        frame = in_frame = 0
        while frame < len(encoded):
            logits = self._joint.run(None, {"summed": encoded[frame] + prediction})[0][0]
            scores = logits[: len(self._labels)]
            best, duration = int(scores.argmax()), self._durations[int(logits[len(self._labels) :].argmax())]
            if best != self._blank:
                probability = 1 / float(np.exp(scores - scores[best]).sum())
                tokens.append(Token(best, frame, duration, probability, (prediction, state)))
                prediction, state = self._predict(best, state)
            in_frame = 0 if duration else in_frame + 1
            if not duration and (best == self._blank or in_frame == _MAX_TOKENS_IN_FRAME):
                duration, in_frame = 1, 0
            frame += duration
        return tokens

    def _log_prob(
        self, ids: Sequence[int], replaced: Sequence[Token], previous: Token | None, encoded: np.ndarray
    ) -> float:
        """Of writing `ids` in the place of some tokens, summed over all alignments by the forward algorithm."""
        free_from = min(previous.frame + previous.duration, replaced[0].frame) if previous else 0
        frames = encoded[max(free_from, replaced[0].frame - _SLACK) : replaced[-1].frame + _SLACK + 1]
        prediction, state = replaced[0].context
        predictions = [prediction]
        for token in ids[:-1]:
            prediction, state = self._predict(token, state)
            predictions.append(prediction)
        summed = (np.array(predictions) + frames).reshape(-1, frames.shape[1])
        logits = self._joint.run(None, {"summed": summed})[0].reshape(len(ids), len(frames), -1)
        labels, durations = (softmax(part, axis=2) for part in np.split(logits, [len(self._labels)], axis=2))
        # The probability of having written so many tokens on reaching each frame.
        reach = np.zeros((len(ids) + 1, len(frames) + max(self._durations) + 1))
        reach[0, 0], steps = 1, np.array(self._durations)
        for written, token in enumerate(ids):
            for frame in range(len(frames)):
                moves = reach[written, frame] * durations[written, frame]
                reach[written + 1, frame + steps] += moves * labels[written, frame, token]
                np.add.at(reach[written], frame + steps.clip(min=1), moves * labels[written, frame, self._blank])
        return math.log(reach[-1].sum() + 1e-300)

    def _predict(self, token: int, state: np.ndarray) -> list[np.ndarray]:
        return self._predictor.run(None, {"token": np.array([token], np.int64), "state": state})

    def _word(self, tokens: list[Token]) -> Word:
        # Punctuation comes in the pause after a word, and is no measure of how well it was heard.
        spoken = [token for token in tokens if any(map(str.isalnum, self._labels[token.id]))] or tokens
        start, end = spoken[0].frame * STEP, (spoken[-1].frame + max(spoken[-1].duration, 1)) * STEP
        text = " " + "".join(self._labels[token.id] for token in tokens).lstrip()
        return Word(text, start, end, round(math.prod(token.probability for token in spoken), 3))
