"""The card of a recogniser on ONNX Runtime: raadi.json or, for a CTC model from Hugging Face, vocab.json."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from raadi.errors import RaadiError, describe

FORMAT = 2  # in 1, the encoder was always Whisper's
FILE = "raadi.json"


@dataclass(frozen=True)
class Card:
    labels: list[str]  # the text of each output: "" for the blank; a leading space starts a word
    language: str | None = None
    encoder: str | None = None  # the encoder whose features are the input; if None, the input is samples at 16 kHz
    normalise: bool = True  # samples to zero mean and unit variance, as wav2vec2 models expect
    training: dict[str, Any] = field(default_factory=dict)  # its amount of data, and held-out error rates and fit
    format: int = FORMAT
    architecture: str = "ctc"  # or "tdt", a token-and-duration transducer
    languages: list[str] = field(default_factory=list)  # of a multilingual model
    durations: list[int] = field(default_factory=list)  # the frames that a transducer may move on by
    hop: int = 160  # samples between the mel frames that Parakeet's encoder gets under a CTC head

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = _json(folder / FILE)
            if fields.get("format", FORMAT) > FORMAT:
                raise RaadiError(f"the model in {folder} is of a newer format: upgrade raadi")
            if "labels" not in fields:
                token_ids = _vocabulary(folder, fields.get("language")) | _json(folder / "added_tokens.json")
                fields["labels"] = list(map(_label, sorted(token_ids, key=token_ids.__getitem__)))
                fields.setdefault("normalise", _json(folder / "preprocessor_config.json").get("do_normalize", True))
            if "" not in fields["labels"]:
                raise ValueError("none of its labels is a blank, such as <pad>")
            return cls(**fields)
        except (AttributeError, OSError, TypeError, ValueError) as error:
            raise RaadiError(f"the model in {folder} needs a sound {FILE} or vocab.json: {describe(error)}") from error

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1).encode()


def _vocabulary(folder: Path, language: str | None) -> dict[str, int]:
    """MMS has one for each of its languages. The tokenizer's settings name the one that the model was exported with."""
    vocabulary = json.loads((folder / "vocab.json").read_bytes())
    if not any(isinstance(value, dict) for value in vocabulary.values()):
        return vocabulary
    target = _json(folder / "tokenizer_config.json").get("target_lang")
    for name in (*(list(vocabulary) if len(vocabulary) == 1 else ()), language, target):
        if name in vocabulary:
            return vocabulary[name]
    raise ValueError('it has several vocabularies; name one as "target_lang" in tokenizer_config.json')


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _label(token: str) -> str:
    is_special = len(token) > 2 and token[0] + token[-1] in ("<>", "[]")
    return "" if is_special else token.lower().replace("|", " ").replace("▁", " ")
