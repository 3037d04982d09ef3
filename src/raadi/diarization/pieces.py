"""A piece is up to three seconds of one voice, with its speaker embedding. They are kept as arrays of records."""

import numpy as np

DIMENSIONS = 192
MIXED = -1  # the channel of a recording whose channels are not kept apart
PIECE = np.dtype(
    [
        ("start", "<f8"),
        ("end", "<f8"),
        ("channel", "i1"),
        ("excerpt", "<u4"),  # its number in the channel
        ("local_speaker", "u1"),  # by the segmentation model, which can only compare voices that are seconds apart
        ("seconds", "<f4"),  # that were embedded: those with no other voice. Zero if they were too few.
        ("embedding", "i1", DIMENSIONS),
    ]
)
NO_PIECES = np.zeros(0, PIECE)
_HALF_RELIABLE = 1.5  # seconds of which two embeddings of one voice have a cosine of a half


def reliability(seconds: np.ndarray) -> np.ndarray:
    """The share of an embedding's variance that is the voice. The rest is what happens to be said."""
    return seconds / (seconds + _HALF_RELIABLE)


def weighted_embeddings(pieces: np.ndarray) -> np.ndarray:
    """Summed over one speaker's pieces and divided by their summed reliability, these estimate the voice."""
    return unit(pieces["embedding"].astype(np.float32)) * np.sqrt(reliability(pieces["seconds"]))[:, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


def tier_of(channel: int) -> str | None:
    return None if channel == MIXED else f"channel {channel + 1}"
