"""Correct Whisper's spelling in a language that it transcribes phonetically, having seen little of its writing.

This is a noisy-channel model. Each letter becomes a few CTC frames that allow for substitutions, insertions and
deletions, and beam search decodes those with a language model.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from raadi.language import Profile
from raadi.records import Word
from raadi.speech.beam import BeamParams, BeamSearch
from raadi.speech.lm import model_in

_FRAMES = 4  # for each letter: itself, a blank, a letter that may have been left out, and a blank
_SUBSTITUTION, _INSERTION, _DELETION = 0.08, 0.02, 0.02  # probabilities of Whisper's errors, for each letter


class Respeller:
    def __init__(self, folder: Path, language: Profile) -> None:
        self._language = language
        self._labels = {label: number for number, label in enumerate(["", " ", *language.alphabet])}
        self._search = BeamSearch(list(self._labels), model_in(folder), language, BeamParams(0.6, 0.6, 16))

    def __call__(self, words: Sequence[Word]) -> list[Word]:
        # Each letter with its word, and how far into the word it is, from 0 to 1.
        letters = [
            (letter, word, max(at - 1, 0) / len(text))
            for word in words
            if (text := "".join(f" {spoken}" for spoken in self._language.spoken_words(word.text)))
            for at, letter in enumerate(text)
            if letter in self._labels
        ]
        if not letters:
            return []
        frames = np.concatenate([self._letter_frames(letter) for letter, *_ in letters])
        respelled = []
        for new in self._search.decode(np.log(frames / frames.sum(axis=1, keepdims=True)), 1 / _FRAMES):
            source = letters[int(new.start) : int(new.end) + 1]
            start, end = (word.start + share * (word.end - word.start) for _, word, share in (source[0], source[-1]))
            end = source[-1][1].end if source[-1][2] > 0.5 else end
            respelled.append(Word(new.text, start, max(start, end), source[len(source) // 2][1].probability))
        return respelled

    def _letter_frames(self, letter: str) -> np.ndarray:
        """Unnormalised CTC label probabilities that stand for one recognised letter."""
        frames = np.full((_FRAMES, len(self._labels)), 1e-9, np.float32)
        frames[1:, 0] = frames[0, self._labels[letter]] = 1
        frames[0, 0] = _INSERTION * (5 if letter == " " else 1)
        for group in self._language.confusions:
            if letter in group:
                frames[0, [self._labels[alternative] for alternative in group if alternative != letter]] = _SUBSTITUTION
        frames[2, [self._labels[alternative] for alternative in self._language.dropped_letters + " "]] = _DELETION
        frames[2, self._labels[letter]] = 5 * _DELETION  # long vowels and doubled consonants
        return frames
