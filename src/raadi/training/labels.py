"""The outputs of a CTC head: a letter with its tone marks is one label, and learns from those that share its parts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

_LETTER = r"(.[\u0300-\u036f\u1dc0-\u1dff]*)"
_SINGLE, _DOUBLE = re.compile(_LETTER), re.compile(rf"{_LETTER}(?:\1(?![\u0300-\u036f\u1dc0-\u1dff]))?")


def spelled(text: str, doubles: bool) -> list[str]:
    """With `doubles`, "aa" is one label. CTC needs three frames for it otherwise, and a slow encoder has few."""
    return [match[0] for match in (_DOUBLE if doubles else _SINGLE).finditer(f" {text}")]


def inventory(texts: Iterable[str], doubles: bool, known: Sequence[str]) -> list[str]:
    return [*known, *sorted({label for text in texts for label in spelled(text, doubles)} - set(known))]


def shared_parts(labels: Sequence[str]) -> np.ndarray:
    """A row for each label, and a column for each base letter or mark that several labels have."""
    parts = [set(unicodedata.normalize("NFD", label)) for label in labels]
    shared = sorted(part for part, count in Counter(part for own in parts for part in own).items() if count > 1)
    return np.array([[part in own for part in shared] for own in parts], np.float32)
