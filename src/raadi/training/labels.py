"""The outputs of a CTC head: a letter with its tone marks is one label."""

import re
from collections.abc import Iterable, Sequence

_LETTER = r"(.[\u0300-\u036f\u1dc0-\u1dff]*)"
_SINGLE, _DOUBLE = re.compile(_LETTER), re.compile(rf"{_LETTER}(?:\1(?![\u0300-\u036f\u1dc0-\u1dff]))?")


def spelled(text: str, doubles: bool) -> list[str]:
    """With `doubles`, "aa" is one label. CTC needs three frames for it otherwise, and a slow encoder has few."""
    return [match[0] for match in (_DOUBLE if doubles else _SINGLE).finditer(f" {text}")]


def inventory(texts: Iterable[str], doubles: bool, known: Sequence[str]) -> list[str]:
    return [*known, *sorted({label for text in texts for label in spelled(text, doubles)} - set(known))]
