"""A CTC model's metadata: raadi.json or, for a model exported from Hugging Face, vocab.json."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from raadi.errors import RaadiError, describe

FORMAT = 1
FILE = "raadi.json"


@dataclass(frozen=True)
class Card:
    labels: list[str]  # the text of each CTC output: "" for the blank; a leading space starts a word
    language: str | None = None
    encoder: str | None = None  # the encoder whose features are the input; if None, the input is samples at 16 kHz
    normalise: bool = True  # samples to zero mean and unit variance, as wav2vec2 models expect
    training: dict[str, Any] = field(default_factory=dict)  # the amount of training data, and the held-out error rates
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            fields = _json(folder / FILE)
            if fields.get("format", FORMAT) > FORMAT:
                raise RaadiError(f"the model in {folder} is of a newer format: upgrade raadi")
            if "labels" not in fields:
                token_ids = json.loads((folder / "vocab.json").read_bytes()) | _json(folder / "added_tokens.json")
                fields["labels"] = list(map(_label, sorted(token_ids, key=token_ids.__getitem__)))
                fields.setdefault("normalise", _json(folder / "preprocessor_config.json").get("do_normalize", True))
            if "" not in fields["labels"]:
                raise ValueError("none of its labels is a blank, such as <pad>")
            return cls(**fields)
        except (AttributeError, OSError, TypeError, ValueError) as error:
            raise RaadiError(f"the model in {folder} needs a sound {FILE} or vocab.json: {describe(error)}") from error

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1).encode()


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _label(token: str) -> str:
    is_special = len(token) > 2 and token[0] + token[-1] in ("<>", "[]")
    return "" if is_special else token.lower().replace("|", " ").replace("▁", " ")
