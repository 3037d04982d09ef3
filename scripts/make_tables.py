"""Build the shipped translation tables and distilled vectors.

python scripts/make_tables.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from raadi import models
from raadi.concepts.embedding import embedder
from raadi.language import profile
from raadi.models.known import ENGLISH_EMBEDDER
from raadi.store.arrays import write_arrays
from raadi.translation.available import SHIPPED
from raadi.translation.distilled import distil
from raadi.translation.learning import learn
from raadi.translation.pairs import read


def build(data, folder, held_out=("flores-devtest",)):
    encoder, vectors = embedder(models.fetch(ENGLISH_EMBEDDER), False), {}
    for source in sorted((data / "parallel").iterdir()):
        languages = source.name.split("-")
        files = [file for file in sorted(source.glob("*.tsv")) if file.stem not in held_out]
        pairs = [pair for file in files for pair in read(file, languages)]
        english, others = zip(*pairs, strict=True)
        new = list(set(english) - vectors.keys())
        vectors.update(zip(new, encoder.many(new) if new else (), strict=True))
        student = distil(others, profile(languages[1]), np.array([vectors[text] for text in english]))
        arrays = learn(pairs, languages) | student | {"pairs": np.array([len(pairs)])}
        write_arrays(folder / f"{source.name}.safetensors", arrays)


if __name__ == "__main__":
    build(Path(sys.argv[1]), SHIPPED)
