"""One round of training, from clips to a model that can be measured, label other clips, and be saved."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jiwer
import numpy as np

from raadi import models
from raadi.language import Profile
from raadi.machine import cores
from raadi.models.card import FILE, Card
from raadi.readers.audio import RATE
from raadi.records import OnProgress, Progress, Word
from raadi.speech import lm
from raadi.speech.beam import BeamSearch
from raadi.speech.encoder import Encoder, frozen
from raadi.speech.lm.ngrams import NGrams
from raadi.store.arrays import write_arrays
from raadi.store.home import write_file
from raadi.training import features
from raadi.training.clips import Clip
from raadi.training.fitting import Example, fit
from raadi.training.head import Head
from raadi.training.labels import inventory, spelled
from raadi.training.pseudo_labels import text_of


class Model(NamedTuple):
    head: Head
    labels: list[str]
    search: BeamSearch
    texts: list[str]  # that it learned from


class Score(NamedTuple):
    cer: float
    wer: float
    fit: float


@dataclass
class Learner:
    language: Profile
    text: list[lm.Sentence]  # for the language model, besides the transcripts
    encoder_name: str
    start: Path | None
    epochs: int | None
    work: Path
    on_progress: OnProgress
    hop: int = Card.hop

    def __post_init__(self) -> None:
        start, name = self.start, self.encoder_name
        self._weights = models.encoder_of(start) if start else models.fetch_encoder(name, self.on_progress)
        self._encoder, self._cache = frozen(self._weights, cores(), 1, self.hop), self.work / f"{name}-{self.hop}"
        self._cache.mkdir(exist_ok=True)

    def learn(
        self,
        clips: Sequence[Clip],
        held_out: Sequence[Clip],
        untranscribed: Sequence[Clip] = (),
        guesses: dict[int, str] | None = None,
    ) -> Model:
        """`guesses` has texts for some of the untranscribed clips."""
        texts = [clip.text for clip in clips]
        copies = self._encode(clips, features.copies_for(sum(clip.seconds for clip in clips)))
        if guesses:
            texts += guesses.values()
            copies += map(self._encode(untranscribed, 2).__getitem__, guesses)
        doubles = self._encoder.stack == 1
        labels = inventory(texts, doubles, Card.read(self.start).labels if self.start else [""])
        numbers = {label: number for number, label in enumerate(labels)}
        targets = ([numbers[label] for label in spelled(text, doubles)] for text in texts)
        # The checkpoint is named by a hash of all inputs, so only an identical run resumes from it.
        sounds = [clip.digest for clip in (*clips, *untranscribed)]
        recipe = repr((texts, sounds, self.start and models.identity(self.start), self.epochs))
        checkpoint = self._cache / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.checkpoint"
        examples = list(map(Example, copies, targets, strict=True))
        head = fit(examples, len(labels), self._encoder, self.start, self.epochs, checkpoint, self.on_progress)
        return Model(head, labels, BeamSearch(labels, self._language_model(texts, held_out), self.language), texts)

    def hear(self, model: Model, clips: Sequence[Clip]) -> list[list[Word]]:
        step, hypotheses = self._encoder.hop * self._encoder.stack / 2 / RATE, list[list[Word]]()
        for (vectors,) in self._encode(clips, 1):
            hypotheses.append(model.search.decode(model.head.log_probs(vectors), step))
            self.on_progress(Progress("Listening", len(hypotheses), len(clips)))
        return hypotheses

    def score(self, model: Model, clips: Sequence[Clip]) -> Score:
        hypotheses = self.hear(model, clips)
        pair = [clip.text for clip in clips], list(map(text_of, hypotheses))
        return Score(round(jiwer.cer(*pair), 4), round(jiwer.wer(*pair), 4), round(model.search.fit(hypotheses), 3))

    def save(self, model: Model, held_out: Sequence[Clip], training: dict[str, Any], folder: Path) -> None:
        """The card comes last, since it makes the folder a model."""
        draft = self._cache
        write_arrays(
            draft / lm.BINARY, self._language_model([*model.texts, *(clip.text for clip in held_out)], ()).arrays
        )
        model.head.export(draft / "model.onnx")
        training = {name: fact for name, fact in training.items() if fact != -math.inf}
        write_file(
            draft / FILE,
            Card(model.labels, self.language.code, self.encoder_name, training=training, hop=self.hop).as_bytes(),
        )
        if is_bundled := isinstance(self._encoder, Encoder):
            shutil.copytree(self._weights, draft / "encoder", dirs_exist_ok=True)
        shutil.rmtree(folder / "encoder", ignore_errors=True)
        for name in [*["encoder"] * is_bundled, lm.BINARY, "model.onnx", FILE]:
            (draft / name).replace(folder / name)

    def _encode(self, clips: Sequence[Clip], copies: int) -> list[list[np.ndarray]]:
        return features.encode(clips, copies, self._encoder, self._cache, self.on_progress)

    def _language_model(self, texts: Sequence[str], held_out: Sequence[Clip]) -> NGrams:
        unseen = {clip.text for clip in held_out}
        spoken = [sentence.split() for sentence in sorted(set(texts) - unseen)]
        return lm.build([words for words in self.text if " ".join(words) not in unseen] + spoken, self.language)
