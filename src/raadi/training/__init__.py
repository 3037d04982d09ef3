"""Train a recogniser for a language: a small CTC head on a frozen encoder, and an n-gram language model."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from raadi import models
from raadi.errors import RaadiError, UsageError
from raadi.language import AUTO, Profile, language_code, profile
from raadi.locks import exclusive
from raadi.models.card import FILE, Card
from raadi.models.known import BY_LANGUAGE, DEFAULT_RECOGNISER
from raadi.records import OnProgress, quiet
from raadi.speech import lm
from raadi.training.clips import gather, hop_for, untranscribed_clips

_WORK = ".training"

AnyPath = str | PathLike[str]


@dataclass
class Trained:
    """The result of `train`. Unless the held-out clips have unseen speakers, the rates are optimistic."""

    folder: Path
    clips: int
    minutes: float
    held_out: int
    wer: float
    cer: float
    device: str
    skipped: list[str] = field(default_factory=list)  # bad rows, each with its cause
    unseen_speakers: bool = False
    aligned_minutes: float = 0.0  # of long recordings with untimed transcripts, that fitted
    untranscribed_minutes: float = 0.0  # that the model learned from; none unless that made it better


def train(
    data: AnyPath | Iterable[AnyPath],
    language: str,
    out: AnyPath,
    *,
    text: Iterable[AnyPath] = (),
    untranscribed: AnyPath | Iterable[AnyPath] = (),
    encoder: str | None = None,
    start_from: AnyPath | None = None,
    epochs: int | None = None,
    on_progress: OnProgress = quiet,
) -> Trained:
    """Make a model folder from manifests, recordings with transcripts, or an archive's corrections."""
    if not all(map(find_spec, ("torch", "onnxscript", "jiwer"))):
        raise RaadiError("training needs raadi's 'train' extra: in its folder, run pip install \".[train]\"")
    language_profile, folder = profile(language_code(language)), Path(out).expanduser().resolve()
    if language_profile.code == AUTO:
        raise UsageError("name the language to train, such as --language so")
    if folder.is_dir() and any(folder.iterdir()) and not any((folder / name).exists() for name in (FILE, _WORK)):
        raise UsageError(f"{folder} holds other files; give a new or empty folder, or a model to replace")
    start, encoder = _starting_point(language_profile, start_from, encoder)
    lm_text = lm.read_sentences(_paths(text), language_profile)
    skipped: list[str] = []

    def skip(cause: str) -> None:
        skipped.append(cause)
        logging.getLogger("raadi").warning("%s", cause)

    from raadi.training.learner import Learner
    from raadi.training.rounds import train_in_rounds

    (work := folder / _WORK).mkdir(parents=True, exist_ok=True)
    with exclusive(work / "lock", f"another raadi is training {folder}"), (work / "sound").open("wb") as store:
        clips, tapes = gather(_paths(data), language_profile, store, skip, on_progress)
        more = untranscribed_clips(roots, store, skip, on_progress) if (roots := _paths(untranscribed)) else []
        hop = Card.read(start).hop if start else hop_for(clips, tapes)
        learner = Learner(language_profile, lm_text, encoder, start, epochs, work, on_progress, hop)
        facts = train_in_rounds(learner, clips, tapes, more, folder, skip)
    shutil.rmtree(work, ignore_errors=True)
    return Trained(folder, **facts, skipped=skipped)


def _starting_point(language: Profile, start_from: AnyPath | None, encoder: str | None) -> tuple[Path | None, str]:
    """The model to fine-tune, if any, and the encoder's name.

    A language with a shipped model starts from that one, unless an encoder is named.
    """
    name = encoder and models.encoder_named(encoder)
    start_from = start_from or (None if name else BY_LANGUAGE.get(language.code))
    if not start_from:
        return None, name or DEFAULT_RECOGNISER
    start = models.fetch(start_from)
    start_encoder = Card.read(start).encoder if (start / FILE).is_file() else None
    if not start_encoder or name not in (None, start_encoder):
        raise UsageError("training can only start from a model that raadi trained on the same encoder")
    return start, start_encoder


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | PathLike) else given)]
