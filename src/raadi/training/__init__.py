"""Train a recogniser for a language: a small CTC head on a frozen Whisper encoder, and an n-gram language model."""

import hashlib
import logging
import math
import shutil
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from raadi import models
from raadi.errors import RaadiError, UsageError
from raadi.language import AUTO, Profile, language_code, profile
from raadi.locks import exclusive
from raadi.models.card import FILE, Card
from raadi.models.known import BY_LANGUAGE
from raadi.records import OnProgress, quiet
from raadi.speech import lm
from raadi.store.arrays import write_arrays
from raadi.store.home import write_file
from raadi.training.clips import Clip, gather

DEFAULT_ENCODER = "whisper-small"
_MIN_CLIPS = 10
_HOLD_OUT_EVERY, _MAX_HELD_OUT = 20, 300  # sentences
_WORK = ".training"

AnyPath = str | PathLike[str]


@dataclass
class Trained:
    """The result of `train`. The held-out clips share speakers with the training set, so the rates are optimistic."""

    folder: Path
    clips: int
    minutes: float
    held_out: int
    wer: float
    cer: float
    device: str
    skipped: list[str] = field(default_factory=list)  # bad rows, each with its cause


def train(
    data: AnyPath | Iterable[AnyPath],
    language: str,
    out: AnyPath,
    *,
    text: Iterable[AnyPath] = (),
    encoder: str | None = None,
    start_from: AnyPath | None = None,
    epochs: int | None = None,
    on_progress: OnProgress = quiet,
) -> Trained:
    """Make a model folder from manifests, recordings with timed transcripts, or an archive's corrections."""
    if not all(map(find_spec, ("torch", "onnxscript", "jiwer"))):
        raise RaadiError("training needs raadi's 'train' extra: in its folder, run pip install \".[train]\"")
    language_profile, folder = profile(language_code(language)), Path(out).expanduser().resolve()
    if language_profile.code == AUTO:
        raise UsageError("name the language to train, such as --language so")
    if folder.is_dir() and any(folder.iterdir()) and not any((folder / name).exists() for name in (FILE, _WORK)):
        raise UsageError(f"{folder} holds other files; give a new or empty folder, or a model to replace")
    start, encoder = _starting_point(language_profile, start_from, encoder)
    lm_text = lm.read_sentences([text] if isinstance(text, str | PathLike) else text, language_profile)
    skipped: list[str] = []

    def skip(cause: str) -> None:
        skipped.append(cause)
        logging.getLogger("raadi").warning("%s", cause)

    sources = [Path(source) for source in ([data] if isinstance(data, str | PathLike) else data)]
    (folder / _WORK).mkdir(parents=True, exist_ok=True)
    with exclusive(folder / _WORK / "lock", f"another raadi is training {folder}"):
        clips = gather(sources, language_profile, folder / _WORK / "sound", skip, on_progress)
        if len({clip.text for clip in clips}) < _MIN_CLIPS:
            raise RaadiError(f"training needs at least {_MIN_CLIPS} different usable clips; found {len(clips)}")
        trained = _train(clips, language_profile, folder, lm_text, encoder, start, epochs, on_progress)
    shutil.rmtree(folder / _WORK, ignore_errors=True)
    return replace(trained, skipped=skipped)


def _starting_point(language: Profile, start_from: AnyPath | None, encoder: str | None) -> tuple[Path | None, str]:
    """The model to fine-tune, if any, and the encoder's name.

    A language with a shipped model starts from that one, unless an encoder is named.
    """
    name = encoder and models.encoder_named(encoder)
    start_from = start_from or (None if name else BY_LANGUAGE.get(language.code))
    if not start_from:
        return None, name or models.encoder_named(DEFAULT_ENCODER)
    start = models.fetch(start_from)
    start_encoder = Card.read(start).encoder if (start / FILE).is_file() else None
    if not start_encoder or name not in (None, start_encoder):
        raise UsageError("training can only start from a model that raadi trained on the same encoder")
    return start, start_encoder


def _train(
    clips: Sequence[Clip],
    language: Profile,
    folder: Path,
    lm_text: list[lm.Sentence],
    encoder: str,
    start: Path | None,
    epochs: int | None,
    on_progress: OnProgress,
) -> Trained:
    import jiwer

    from raadi.speech.beam import BeamSearch
    from raadi.training import features, fitting

    # Split by sentence, so that no sentence is in both the training set and the held-out set.
    sentences = sorted({clip.text for clip in clips}, key=lambda sentence: zlib.crc32(sentence.encode()))
    held_out_sentences = set(sentences[: min(max(len(sentences) // _HOLD_OUT_EVERY, 1), _MAX_HELD_OUT)])
    held_out = [clip for clip in clips if clip.text in held_out_sentences]
    train_clips = [clip for clip in clips if clip.text not in held_out_sentences]
    start_labels = Card.read(start).labels if start else [""]
    labels = [*start_labels, *sorted({letter for clip in clips for letter in f" {clip.text}"} - set(start_labels))]

    # The work folder is named by a hash of all inputs, so only an identical run resumes from it.
    recipe = repr(([(clip.text, clip.digest) for clip in clips], encoder, start and models.identity(start), epochs))
    work = folder / _WORK / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    work.mkdir(exist_ok=True)
    weights = models.encoder_of(start) if start else models.fetch(encoder, on_progress)
    held_out_features, *copies = features.encode(held_out, train_clips, weights, work, on_progress)
    targets = [[labels.index(letter) for letter in f" {clip.text}"] for clip in train_clips]
    head = fitting.fit(copies, targets, len(labels), start, epochs, work, on_progress)

    train_text = [sentence.split() for sentence in sorted({clip.text for clip in train_clips})]
    model = lm.build([words for words in lm_text if " ".join(words) not in held_out_sentences] + train_text, language)
    search = BeamSearch(labels, model, language)
    decoded = [search.decode(head.log_probs(vectors), 1) for vectors in held_out_features]
    hypotheses = ["".join(word.text for word in words).strip() for words in decoded]
    references = [clip.text for clip in held_out]
    summary = {
        "clips": len(train_clips),
        "minutes": round(sum(clip.seconds for clip in train_clips) / 60, 1),
        "held_out": len(held_out),
        "wer": round(jiwer.wer(references, hypotheses), 4),
        "cer": round(jiwer.cer(references, hypotheses), 4),
        "device": head.device,
    }

    write_arrays(work / lm.BINARY, lm.build(lm_text + [sentence.split() for sentence in sentences], language).arrays)
    head.export(work / "model.onnx")
    training = summary | ({"fit": round(fit, 3)} if math.isfinite(fit := search.fit(decoded)) else {})
    write_file(work / FILE, Card(labels, language.code, encoder, training=training).as_bytes())
    shutil.copytree(weights, work / "encoder", dirs_exist_ok=True)
    (folder / "encoder").mkdir(exist_ok=True)
    for file in [*(work / "encoder").iterdir(), work / lm.BINARY, work / "model.onnx", work / FILE]:
        file.replace(folder / file.relative_to(work))
    return Trained(folder, **summary)  # type: ignore[arg-type]
