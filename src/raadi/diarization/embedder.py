"""Speaker embeddings by CAM++."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from raadi.models.sessions import session

BINS = 80
_CONTEXT = 100  # frames of 20 ms over which the model pools its local context


def embed(folder: Path, features: np.ndarray) -> np.ndarray:
    """From Kaldi's filterbank features, as (bins, frames)."""
    stretch = np.arange((features.shape[1] + 1) // 2) // _CONTEXT
    is_in_stretch = stretch == np.arange(stretch[-1] + 1)[:, None]
    pooling = is_in_stretch / is_in_stretch.sum(axis=1, keepdims=True) + 1 / len(stretch)
    centred = features - features.mean(axis=1, keepdims=True)
    return _model(folder).run(None, {"features": centred, "pooling": pooling.astype("f"), "stretch": stretch})[0][0]


@lru_cache(1)
def _model(folder: Path) -> Any:
    return session(folder / "embedder.onnx", threads=1)
