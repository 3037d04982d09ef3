"""The CTC recogniser: a model trained by raadi, or any other that is exported to ONNX."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from raadi import models
from raadi.errors import RaadiError, describe
from raadi.language import GENERAL, profile
from raadi.models.card import Card
from raadi.models.sessions import session
from raadi.records import Segment
from raadi.speech.beam import BeamSearch
from raadi.speech.encoder import CHUNK_SECONDS, Encoder
from raadi.speech.lm import model_in
from raadi.speech.lm.units import tokens_of
from raadi.speech.postprocess import sentences, without_loops
from raadi.speech.windows import Window

_MIN_BID_LETTERS = 20


class Ctc:
    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        self.card = card = Card.read(folder)
        self.languages = [card.language] if card.language else []
        self._encoder = Encoder(models.encoder_of(folder), workers, threads) if card.encoder else None
        self._session = session(folder / "model.onnx", 1 if self._encoder else threads)
        self._lm = model_in(folder)
        self._search = BeamSearch(card.labels, self._lm, profile(card.language or GENERAL))

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        language = self.card.language or next(iter(languages), GENERAL)
        segments: list[Segment] = []
        for window in windows:
            log_probs = self.log_probs(window)
            words = self._search.decode(log_probs, window.seconds / len(log_probs))
            segments += sentences(without_loops(words), window, language)
        return segments

    def bid(self, windows: Sequence[Window]) -> float:
        """How much like its language this speech is: its words' log-prob, in sound and in the LM, per letter."""
        if not self._lm:
            return -math.inf
        total, letters, language = 0.0, 0, profile(self.card.language or GENERAL)
        for window in windows:
            state = self._lm.start
            for word in self._search.decode(self.log_probs(window), 1):
                for token in tokens_of(word.text.strip(), self._lm, language):
                    log_prob, state = self._lm.score(state, token)
                    total += log_prob
                total, letters = total + math.log(max(word.probability, 1e-3)), letters + len(word.text)
        return total / letters if letters >= _MIN_BID_LETTERS else -math.inf

    def log_probs(self, window: Window) -> np.ndarray:
        """The log-prob of each label, one row for each frame. A long window is split at pauses."""
        if window.seconds > CHUNK_SECONDS:
            share = 1 / np.ceil(window.seconds / CHUNK_SECONDS)
            cut = window.pause(0.7 * share, min(1.3 * share, CHUNK_SECONDS / window.seconds))
            return np.concatenate([self.log_probs(window[:cut]), self.log_probs(window[cut:])])
        samples = window.samples.astype(np.float32)
        if self._encoder:
            features = self._encoder.exact(samples)
            padded = np.pad(features, ((0, len(features) % 2), (0, 0)))  # the head takes frames in pairs
        else:
            features = padded = (samples - samples.mean()) / (samples.std() + 1e-7) if self.card.normalise else samples
        audio_input, *masks = self._session.get_inputs()
        inputs = {audio_input.name: padded[None]} | {mask.name: np.ones((1, len(padded)), np.int64) for mask in masks}
        try:
            logits = self._session.run(None, inputs)[0][0][: len(features)]
        except Exception as error:
            raise RaadiError(f"the model does not take sound as (batch, samples): {describe(error)}") from error
        if logits.shape[1:] != (len(self.card.labels),):
            raise RaadiError(f"the model gives {logits.shape[-1]} scores a frame, for {len(self.card.labels)} labels")
        return log_softmax(logits, axis=1)
