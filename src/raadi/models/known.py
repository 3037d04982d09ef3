"""The models that raadi knows by name."""

from dataclasses import dataclass
from pathlib import Path

SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    megabytes: int  # to download
    use: str  # shown to users; speeds are relative to whisper-base
    # Encoder layers to keep: the top ones are specialised for Whisper's decoder, and give worse CTC features.
    layers: int | None = None


def _whisper(size: str, megabytes: int, use: str, layers: int | None = None) -> Model:
    name = f"whisper-{size}-encoder" if layers else f"whisper-{size}"
    return Model(name, f"openai/whisper-{size}", megabytes, use, layers)


MODELS = {
    model.name: model
    for model in (
        _whisper("tiny", 155, "speech: the least exact, 1.5 times the default's speed"),
        _whisper("base", 295, "speech: the default, an hour in 2 to 5 minutes on two cores"),
        _whisper("small", 970, "speech: more exact, a third of the default's speed"),
        _whisper("medium", 3060, "speech: too slow without a GPU"),
        _whisper("large-v3-turbo", 1620, "speech: most languages, a tenth of the default's speed"),
        _whisper("large-v3", 3090, "speech: too slow without a GPU"),
        Model("somali", "", 0, "speech: the default for Somali"),
        _whisper("tiny", 155, "under trained models: the fastest", 4),
        _whisper("base", 295, "under trained models: less exact, twice whisper-base's speed", 5),
        _whisper("small", 970, "under trained models: the default and Somali's, about whisper-base's speed", 9),
        Model("minilm", "sentence-transformers/all-MiniLM-L6-v2", 92, "meaning: English"),
        Model(
            "minilm-multilingual",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            480,
            "meaning: 50 other languages, half minilm's speed",
        ),
    )
}
ENCODERS = [name for name, model in MODELS.items() if model.layers]
DEFAULT_RECOGNISER, FAST_RECOGNISER = "whisper-base", "whisper-tiny"
BY_LANGUAGE = {"so": "somali"}  # for languages that the default recogniser fails on
ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER = "minilm", "minilm-multilingual"
DEFAULTS = (DEFAULT_RECOGNISER, ENGLISH_EMBEDDER)
