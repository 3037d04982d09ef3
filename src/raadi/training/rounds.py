"""Train on the timed clips, then again with the aligned tapes, then with the model's own transcripts of the rest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from raadi import models
from raadi.errors import RaadiError
from raadi.machine import cores
from raadi.models.known import BY_LANGUAGE
from raadi.records import Progress
from raadi.speech.beam import BeamSearch
from raadi.speech.ctc import Ctc
from raadi.training.clips import Clip, Tape
from raadi.training.held_out import split
from raadi.training.learner import Learner
from raadi.training.pseudo_labels import aligned, confident
from raadi.training.sources import Skip

_MIN_CLIPS = 10
_ENOUGH_MINUTES = 20  # for a model that aligns
_SELF_TRAINING_ROUNDS = 2


def train_in_rounds(
    learner: Learner, clips: list[Clip], tapes: Sequence[Tape], untranscribed: Sequence[Clip], folder: Path, skip: Skip
) -> dict[str, Any]:
    """Saves the model, and gives the facts of its training."""
    from_tapes = _aligned(learner, clips, tapes, skip) if tapes else []
    training, held_out, by_speaker = split(_enough(clips + from_tapes))
    model = learner.learn(training, held_out)
    score, guessed = learner.score(model, held_out), 0.0
    for _ in range(_SELF_TRAINING_ROUNDS if untranscribed else 0):
        guesses = confident(untranscribed, learner.hear(model, untranscribed))
        student = learner.learn(training, held_out, untranscribed, guesses)
        if (own := learner.score(student, held_out)) >= score:
            break
        model, score, guessed = student, own, _minutes([untranscribed[place] for place in guesses])
    facts = {
        "clips": len(training),
        "minutes": _minutes(training),
        "held_out": len(held_out),
        "wer": score.wer,
        "cer": score.cer,
        "device": model.head.device,
        "unseen_speakers": by_speaker,
        "aligned_minutes": _minutes(from_tapes),
        "untranscribed_minutes": guessed,
    }
    learner.save(model, held_out, facts | {"fit": score.fit}, folder)
    return facts


def _aligned(learner: Learner, clips: list[Clip], tapes: Sequence[Tape], skip: Skip) -> list[Clip]:
    """By a first model. With too few timed clips for one, those that a model of another language can align help."""
    seeds = clips if _minutes(clips) >= _ENOUGH_MINUTES else clips + _roughly_aligned(learner, tapes)
    model, found = learner.learn(_enough(seeds), ()), list[Clip]()
    for tape in tapes:
        found += (fitting := aligned(tape, learner.hear(model, tape.clips)))
        if not fitting:
            skip(f"{tape.where}: no stretch of it fits its transcript")
    return found


def _roughly_aligned(learner: Learner, tapes: Sequence[Tape]) -> list[Clip]:
    """Somali is spelled as it sounds, so without its language model that head spells out any language."""
    speller, found = (
        Ctc(learner.start or models.fetch(BY_LANGUAGE["so"], learner.on_progress), 1, cores()),
        list[Clip](),
    )
    greedy = BeamSearch(speller.card.labels, None, learner.language)
    for done, tape in enumerate(tapes):
        if _minutes(found) < _ENOUGH_MINUTES:
            learner.on_progress(Progress("Aligning", done, len(tapes)))
            frames = ((speller.log_probs_of(clip.samples), clip.seconds) for clip in tape.clips)
            found += aligned(
                tape, [greedy.decode(log_probs, seconds / len(log_probs)) for log_probs, seconds in frames]
            )
    return found


def _enough(clips: list[Clip]) -> list[Clip]:
    if len({clip.text for clip in clips}) < _MIN_CLIPS:
        raise RaadiError(f"training needs at least {_MIN_CLIPS} different usable clips; found {len(clips)}")
    return clips


def _minutes(clips: Sequence[Clip]) -> float:
    return round(sum(clip.seconds for clip in clips) / 60, 1)
