"""The CTC recogniser: a model trained by raadi, or any other that is exported to ONNX."""

import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import log_softmax

from raadi import models
from raadi.errors import RaadiError, describe
from raadi.language import GENERAL, profile
from raadi.models.card import Card
from raadi.models.sessions import session
from raadi.records import Segment, Word
from raadi.speech.beam import BeamSearch
from raadi.speech.biasing import Vocabulary
from raadi.speech.encoder import CHUNK_SECONDS, frozen
from raadi.speech.lm import model_in
from raadi.speech.postprocess import sentences, without_loops
from raadi.speech.windows import Window

_FIT_MARGIN = 0.14  # other speakers of a model's language fit about 0.06 worse than its own, and other languages 0.3
_USUAL_FIT = -0.72  # for a model whose card has none


class Ctc:
    is_told_language = False
    vocabulary: Vocabulary | None = None

    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        self.card = card = Card.read(folder)
        self.languages = [card.language] if card.language else []
        self._encoder = frozen(models.encoder_of(folder), workers, threads, card.hop) if card.encoder else None
        self._session = session(folder / "model.onnx", 1 if self._encoder else threads)
        self._lm = model_in(folder)
        self._search = BeamSearch(card.labels, self._lm, profile(card.language or GENERAL))
        self._heard_in_bids = WeakKeyDictionary[Window, tuple[list[Word], np.ndarray]]()

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        language = self.card.language or next(iter(languages), GENERAL)
        segments: list[Segment] = []
        for window in windows:
            words, log_probs = self._heard_in_bids.get(window) or self._decode(window)
            if self.vocabulary:
                words = self.vocabulary.respell(words, partial(self._log_prob, words, log_probs, window.seconds))
            segments += sentences(without_loops(words), window, language)
        return segments

    def bid(self, windows: Sequence[Window]) -> float:
        """Above zero if this speech is likely to be in its language.

        The fit depends on the model as much as on the language, so it is measured against that of held-out clips.
        """
        if not self._lm:
            return -math.inf
        decoded = {window: self._decode(window) for window in windows}
        self._heard_in_bids.update(decoded)
        own = self.card.training.get("fit", _USUAL_FIT)
        return self._search.fit(words for words, _ in decoded.values()) - own + _FIT_MARGIN

    def _decode(self, window: Window) -> tuple[list[Word], np.ndarray]:
        log_probs = self.log_probs(window)
        return self._search.decode(log_probs, window.seconds / len(log_probs)), log_probs

    def _log_prob(
        self, words: Sequence[Word], log_probs: np.ndarray, seconds: float, first: int, end: int, text: str | None
    ) -> float:
        """Of a run of words, or of `text`, in the frames between the run's neighbours."""
        rate = len(log_probs) / seconds
        start = min(words[first - 1].end, words[first].start) if first else 0
        frames = log_probs[round(start * rate) : round(words[end].start * rate) if end < len(words) else None]
        return text_log_prob(frames, self.card.labels, text or "".join(word.text for word in words[first:end]))

    def log_probs(self, window: Window) -> np.ndarray:
        """The log-prob of each label, one row for each frame. A long window is split at pauses."""
        return np.concatenate([self.log_probs_of(chunk.samples) for chunk in chunks(window)])

    def log_probs_of(self, samples: np.ndarray) -> np.ndarray:
        samples, frames = samples.astype(np.float32), None
        if self._encoder:
            vectors, stack = self._encoder.exact(samples), self._encoder.stack
            padded = np.pad(vectors, ((0, -len(vectors) % stack), (0, 0)))
            frames = max(round(2 * len(samples) / (stack * self._encoder.hop)), 1)  # the rest is padding
        else:
            padded = (samples - samples.mean()) / (samples.std() + 1e-7) if self.card.normalise else samples
        audio_input, *masks = self._session.get_inputs()
        inputs = {audio_input.name: padded[None]} | {mask.name: np.ones((1, len(padded)), np.int64) for mask in masks}
        try:
            logits = self._session.run(None, inputs)[0][0][:frames]
        except Exception as error:
            raise RaadiError(f"the model does not take sound as (batch, samples): {describe(error)}") from error
        if logits.shape[1:] != (len(self.card.labels),):
            raise RaadiError(f"the model gives {logits.shape[-1]} scores a frame, for {len(self.card.labels)} labels")
        return log_softmax(logits, axis=1)


def chunks(window: Window) -> list[Window]:
    if window.seconds <= CHUNK_SECONDS:
        return [window]
    share = 1 / np.ceil(window.seconds / CHUNK_SECONDS)
    cut = window.pause(0.7 * share, min(1.3 * share, CHUNK_SECONDS / window.seconds))
    return chunks(window[:cut]) + chunks(window[cut:])


def text_log_prob(log_probs: np.ndarray, labels: Sequence[str], text: str) -> float:
    """Summed over all alignments, by the forward algorithm. Spaces count as blanks, since names get split."""
    letters = [label.strip() for label in labels]
    known = sorted(filter(None, set(letters)), key=len, reverse=True)
    pieces = re.findall("|".join([*map(re.escape, known), r"\w"]), text.lower())
    if not set(known).issuperset(pieces):
        return -math.inf
    states = ["", *(state for piece in pieces for state in (piece, ""))]
    by_state = {state: np.logaddexp.reduce(log_probs[:, np.equal(letters, state)], axis=1) for state in set(states)}
    may_skip = np.array([place > 1 and state != states[place - 2] for place, state in enumerate(states)])
    reach = np.full(len(states) + 2, -math.inf)  # two more in front, so that each state has two before it
    reach[2] = 0
    for scores in np.array([by_state[state] for state in states]).T:
        reach[2:] = np.logaddexp.reduce([reach[2:], reach[1:-1], np.where(may_skip, reach[:-2], -math.inf)]) + scores
    return float(np.logaddexp(reach[-1], reach[-2]))
