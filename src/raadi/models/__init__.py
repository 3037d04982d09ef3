"""Pretrained models: fetched by name, converted once, then used offline."""

import logging
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache, reduce
from pathlib import Path

import platformdirs
from filelock import FileLock

from raadi.errors import RaadiError, UsageError
from raadi.models.card import FILE, Card
from raadi.models.known import (
    BROAD_RECOGNISER,
    BY_LANGUAGE,
    DEFAULT,
    DEFAULT_RECOGNISER,
    ENCODERS,
    EUROPEAN,
    LANGUAGE_IDENTIFIER,
    MODELS,
    PARAKEET_CUTS,
    PARAKEET_LAYERS,
    SHIPPED,
    SPEAKER_CHECKPOINT,
    SPEAKER_MODEL,
    Model,
)
from raadi.records import OnProgress, Progress, quiet

_MAIN_FILES = "model.bin", "model.onnx", "encoder.onnx", "embedder.onnx", "reranker.onnx"


def home() -> Path:
    return Path(os.environ.get("RAADI_MODELS") or platformdirs.user_data_path("raadi", False) / "models")


def installed() -> list[str]:
    return sorted(folder.name for root in (home(), SHIPPED) for folder in root.glob("[!.]*") if _is_ready(folder))


def folder_of(name: str) -> Path | None:
    """The folder of an installed model, or None."""
    return next(filter(_is_ready, (home() / name, SHIPPED / name)), None)


def architecture(folder: Path) -> str | None:
    """What kind of recogniser a converted model is, by its card. One from elsewhere has none, and its files tell."""
    if (folder / FILE).is_file() or (folder / "model.onnx").is_file():
        return Card.read(folder).architecture
    return "ctranslate2" if (folder / "model.bin").is_file() else None


def is_ctc(folder: Path) -> bool:
    return (folder / "model.onnx").is_file()


def trained() -> dict[str, str]:
    """The installed trained models by their languages, where the default lacks those. A user's comes before raadi's."""
    folders = (folder for name in installed() if (folder := folder_of(name)) and is_ctc(folder))
    by_language = {
        Card.read(folder).language: folder.name for folder in sorted(folders, key=lambda f: f.parent != SHIPPED)
    }
    return {language: name for language, name in by_language.items() if language and language not in EUROPEAN}


def default_for(language: str | None) -> str:
    """DEFAULT if the language is not known yet."""
    if not language or language == "auto":
        return DEFAULT
    return DEFAULT_RECOGNISER if language in EUROPEAN else trained().get(language, BROAD_RECOGNISER)


def available_default(language: str | None, on_progress: OnProgress = quiet) -> str:
    """Fetched. On a machine that is offline and has only whisper-base, that."""
    name = default_for(language)
    try:
        fetch(name, on_progress)
    except RaadiError as error:
        if name in BY_LANGUAGE.values() or not folder_of(LANGUAGE_IDENTIFIER):
            raise
        logging.getLogger("raadi").warning("%s takes the place of the default model: %s", LANGUAGE_IDENTIFIER, error)
        return LANGUAGE_IDENTIFIER
    return name


def for_questions(used: Iterable[str], languages: Collection[str], on_progress: OnProgress = quiet) -> Iterator[str]:
    """Up to three recognisers for a spoken query.

    Those that transcribed the archive come first, because they will misrecognise a name in the same way.
    """
    names = [name for name in map(name_in, used) if name in MODELS or folder_of(name) or Path(name).is_dir()]
    by_language = [BY_LANGUAGE[code] for code in languages if code in BY_LANGUAGE]
    codes = ["en" if code == "und" else code for code in list(languages)[:3] or ["en"]]
    candidates = [*names, *by_language] if names else (available_default(code, on_progress) for code in codes)
    tried: list[str] = []
    for name in candidates:  # lazily, since most questions need only the first
        if name not in tried and len(tried) < 3:
            tried.append(name)
            yield name


def resolve(model: str | os.PathLike[str]) -> str:
    """A model's canonical name: its short name if it is known or installed, or else its folder's absolute path."""
    text = os.fspath(model)
    short = text.rpartition("/")[2] if any(text == m.repository for m in MODELS.values()) else text
    is_folder = Path(text).expanduser().is_dir()
    if not (is_folder and is_ctc(Path(text).expanduser())):
        for name in (short, f"whisper-{short}"):
            if name in (DEFAULT, *MODELS, *installed()):
                return name
    if is_folder:
        return str(Path(text).expanduser().resolve())
    raise UsageError(f"'{text}' is neither a folder nor a model that `raadi models` lists")


def identity(model: str | Path) -> str:
    """The key that a model's transcripts are stored under. A CTC folder's has a checksum, so retraining changes it."""
    name = os.fspath(model)
    folder = Path(name)
    if not (folder.is_absolute() and is_ctc(folder)):
        return name
    files = [file for file in (folder / "model.onnx", *sorted(folder.glob("lm.*"))) if file.suffix != ".json"]
    return f"{name}#{_checksum(*((file, file.stat().st_mtime_ns) for file in files)):08x}"


def name_in(identity: str) -> str:
    """The model's name in an `identity`, without the checksum."""
    return re.sub(r"#[0-9a-f]{8}$", "", identity)


@cache
def _checksum(*files: tuple[Path, int]) -> int:
    """CRC-32 of the files. Each comes with its modification time, which only serves to invalidate the cache."""
    return reduce(lambda total, file: zlib.crc32(file[0].read_bytes(), total), files, 0)


def fetch(model: str | os.PathLike[str], on_progress: OnProgress = quiet) -> Path:
    """The model's folder, ready to load. It is downloaded and converted on the first call only."""
    name = DEFAULT_RECOGNISER if (name := resolve(model)) == DEFAULT else name
    folder = _load_folder(Path(name)) if Path(name).is_absolute() else folder_of(name)
    if not folder:
        known, folder = MODELS[name], home() / name
        advice = ". On a slow line, stop and give --model whisper-base (295 MB)" if name == DEFAULT_RECOGNISER else ""
        on_progress(Progress(f"Downloading {name}, once: {known.megabytes:,} MB; {known.use}{advice}", 0, None))
        download = home() / f".{name}.download"  # kept until it is converted, so that a broken download resumes
        download.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(download.with_suffix(".lock")):
            if not _is_ready(folder):
                _install(_download(known, download), folder, known.layers)
                shutil.rmtree(download, ignore_errors=True)
    if is_ctc(folder) and Card.read(folder).encoder:
        encoder_of(folder, on_progress)
    return folder


def encoder_named(name: str) -> str:
    matches = [candidate for candidate in (name, f"{name}-encoder", f"whisper-{name}-encoder") if candidate in ENCODERS]
    if not matches:
        raise UsageError(f"there is no encoder '{name}'; choose from {', '.join(ENCODERS)}")
    return matches[0]


def encoder_of(folder: Path, on_progress: OnProgress = quiet) -> Path:
    """The folder of a CTC model's encoder. It has a copy of Whisper's, but only names Parakeet, which is large."""
    bundled = folder / "encoder"
    return bundled if bundled.is_dir() else fetch_encoder(Card.read(folder).encoder or "", on_progress)


def fetch_encoder(name: str, on_progress: OnProgress = quiet) -> Path:
    folder = fetch(encoder_named(name), on_progress)
    for whole, part in PARAKEET_CUTS.items():
        if (folder / whole).is_file() and not (folder / part).is_file():
            from raadi.models.parakeet import cut

            with FileLock(home() / f".{folder.name}.lock"):
                cut(folder / whole, PARAKEET_LAYERS, folder / part)
    return folder


def import_folder(folder: Path, name: str | None = None) -> list[str]:
    """Install the model in `folder`, or each model in its subfolders, and return their names."""
    sources = [folder] if _holds_model(folder) else [f for f in sorted(folder.glob("[!.]*")) if _holds_model(f)]
    if not sources:
        raise RaadiError(f"{folder} holds no model: expected model.safetensors, model.bin or model.onnx")
    if name and (len(sources) > 1 or Path(name).name != name or name.startswith(".")):
        raise UsageError("a name is one word, and can be given to one model only")
    names = [SPEAKER_MODEL if _is_checkpoint(source) else name or source.resolve().name for source in sources]
    for source, model_name in zip(sources, names, strict=True):
        if model_name not in installed():
            _install(source, home() / model_name)
    return names


def _is_ready(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _MAIN_FILES)


def _is_checkpoint(folder: Path) -> bool:
    return (folder / SPEAKER_CHECKPOINT).is_file()


def _holds_model(folder: Path) -> bool:
    return _is_ready(folder) or _is_checkpoint(folder) or (folder / "model.safetensors").is_file()


def _load_folder(folder: Path) -> Path:
    if not _holds_model(folder) or _is_checkpoint(folder):
        raise RaadiError(f"{folder} holds no model: expected model.safetensors, model.bin or model.onnx")
    if _is_ready(folder):
        return folder
    weights = (folder / "model.safetensors").stat()
    converted = home() / f".{folder.name}-{weights.st_size}-{weights.st_mtime_ns}"
    if not converted.is_dir():
        _install(folder, converted)
    return converted


def prepare_hub() -> None:
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    # If the environment sets this to years, the client overflows when it connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


def _download(model: Model, folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    prepare_hub()
    try:
        if model.name == SPEAKER_MODEL:
            return _download_checkpoint(model, folder)
        files = ["*.json", "model.safetensors"]
        return Path(
            snapshot_download(model.repository, revision=model.revision, allow_patterns=files, local_dir=folder)
        )
    except Exception as error:  # the hub client raises its own errors and those of its HTTP library
        raise RaadiError(
            f"could not download {model.name} ({str(error).splitlines()[0]}). Connect once, or bring "
            "the model on a disk and run `raadi models import FOLDER`"
        ) from error


def _download_checkpoint(model: Model, folder: Path) -> Path:
    from urllib.request import urlopen

    from huggingface_hub.constants import HF_HUB_OFFLINE

    if HF_HUB_OFFLINE:
        raise OSError("offline mode is on")
    hub = os.environ.get("RAADI_MODELSCOPE", "https://modelscope.cn")
    folder.mkdir(exist_ok=True)
    with urlopen(f"{hub}/models/{model.repository}/resolve/{model.revision}/{SPEAKER_CHECKPOINT}", timeout=15) as reply:
        (folder / SPEAKER_CHECKPOINT).write_bytes(reply.read(2 * model.megabytes << 20))
    return folder


def _install(source: Path, target: Path, layers: int | None = None) -> None:
    from raadi.models import campplus
    from raadi.models.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    # Build in a temporary folder and rename, so that an interrupted install never looks complete.
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft = Path(scratch, "model")
        if _is_ready(source):
            shutil.copytree(source, draft, copy_function=shutil.copyfile)
        elif _is_checkpoint(source):
            campplus.convert(source / SPEAKER_CHECKPOINT, draft)
        else:
            convert(source, draft, layers)
        try:
            draft.rename(target)
        except OSError:
            if not _is_ready(target):  # otherwise another process installed it first
                raise
