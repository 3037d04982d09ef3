"""Read and validate a user's TOML profile for a language."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs
import regex

from raadi.errors import RaadiError


def user_folder() -> Path:
    return Path(os.environ.get("RAADI_LANGUAGES") or platformdirs.user_data_path("raadi", False) / "languages")


def read_user_settings(code: str, general: dict[str, Any]) -> dict[str, Any]:
    """The settings in the user's file, if there is one. `general` shows which may be set, and their types."""
    file = user_folder() / f"{code}.toml"
    if not file.is_file():
        return {}
    from raadi.decoding import decoded

    key = ""
    try:
        overrides = tomllib.loads(decoded(file.read_bytes()))
        for key, value in overrides.items():
            if key not in general:
                raise ValueError(f"there is no such setting; choose from {', '.join(general)}")
            if isinstance(value, list) and isinstance(general[key], str):
                value = overrides[key] = " ".join(value)
            _check(key, value, general[key])
    except (TypeError, ValueError, IndexError, regex.error) as error:
        where = f"{file}: {key}" if key else file
        raise RaadiError(f"{where}: {error}") from error
    return overrides


def _check(key: str, value: Any, default: Any) -> None:
    if type(value) is not type(default):
        raise ValueError(f"it should be a {'text' if isinstance(default, str) else type(default).__name__}")
    if key in ("spelling", "stems", "sounds"):
        for rule in value:
            if not isinstance(rule, list) or len(rule) != 2:
                raise ValueError("each rule is a pattern and its replacement")
            regex.sub(f"{rule[0]}|", rule[1], "")
    elif key == "request":
        regex.compile(value, regex.VERBOSE)
    elif key == "decimal" and len(value) != 2:
        raise ValueError("it is the decimal mark and the word for it")
    elif key == "numbers" and not all(map(str.isdecimal, value)):
        raise ValueError("each rule is named by a whole number")
