"""Who speaks when: segment the sound into pieces of one voice, embed each piece, and cluster the embeddings."""

import logging

from raadi import models
from raadi.errors import RaadiError, UsageError
from raadi.models.known import SPEAKER_MODEL
from raadi.records import OnProgress

AUTO, OFF = "auto", "0"  # settings of speakers, besides a count
_MOST_SPEAKERS = 100


def setting_from(speakers: int | str) -> str:
    text = str(speakers).strip().lower()
    if text != AUTO and not (text.isdecimal() and len(text) < 9 and int(text) <= _MOST_SPEAKERS):
        raise UsageError(f"'{speakers}' is no number of speakers; give 1 to {_MOST_SPEAKERS}, 0 for none, or auto")
    return text if text == AUTO else str(int(text))


def count_in(setting: str) -> int | None:
    return None if setting == AUTO else int(setting)


def has_model(on_progress: OnProgress) -> bool:
    """It is fetched if need be. Without it, everything else goes on."""
    try:
        models.fetch(SPEAKER_MODEL, on_progress)
    except RaadiError as error:
        logging.getLogger("raadi").warning("speakers wait: %s", error)
        return False
    return True
