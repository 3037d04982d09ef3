"""The models that raadi knows by name."""

from dataclasses import dataclass
from pathlib import Path

SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    megabytes: int  # to download
    use: str  # shown to users
    # Encoder layers to keep: the top ones are specialised for Whisper's decoder, and give worse CTC features.
    layers: int | None = None
    revision: str | None = None  # the commit to download


def _whisper(size: str, megabytes: int, use: str, layers: int | None = None) -> Model:
    name = f"whisper-{size}-encoder" if layers else f"whisper-{size}"
    return Model(name, f"openai/whisper-{size}", megabytes, use, layers)


MODELS = {
    model.name: model
    for model in (
        Model(
            "parakeet",
            "nvidia/parakeet-tdt-0.6b-v3",
            2510,
            "speech: the default for 25 European languages, and under trained models",
            revision="541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
        ),
        _whisper("tiny", 155, "speech: the quickest and the least exact"),
        _whisper("base", 295, "speech: for a slow line; it also tells languages apart for the default"),
        _whisper("small", 970, "speech: the default for other languages"),
        _whisper("medium", 3060, "speech: too slow without a GPU"),
        _whisper("large-v3-turbo", 1620, "speech: the most exact in most languages, and slow without a GPU"),
        _whisper("large-v3", 3090, "speech: too slow without a GPU"),
        Model("somali", "", 0, "speech: the default for Somali"),
        _whisper("tiny", 155, "under trained models: the fastest", 4),
        _whisper("base", 295, "under trained models: less exact, twice whisper-base's speed", 5),
        _whisper("small", 970, "under trained models: Somali's, about whisper-base's speed", 9),
        Model("campplus", "iic/speech_campplus_sv_zh_en_16k-common_advanced", 28, "speakers", revision="v1.0.0"),
        Model("reranker", "cross-encoder/ms-marco-MiniLM-L6-v2", 92, "ordering and judging hits: English"),
        Model("minilm", "sentence-transformers/all-MiniLM-L6-v2", 92, "meaning: English"),
        Model(
            "minilm-multilingual",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            480,
            "meaning: 50 other languages, half minilm's speed",
        ),
    )
}
EUROPEAN = tuple("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # Parakeet's
DEFAULT_RECOGNISER, BROAD_RECOGNISER, FAST_RECOGNISER = "parakeet", "whisper-small", "whisper-tiny"
ENCODERS = [DEFAULT_RECOGNISER, *(name for name, model in MODELS.items() if model.layers)]
# Parakeet's graphs under a trained model, by the graph that they are cut from. Trained models depend on the number.
PARAKEET_LAYERS, PARAKEET_CUTS = 18, {"encoder.onnx": "layers-18.onnx", "encoder.gpu.onnx": "layers-18.gpu.onnx"}
LANGUAGE_IDENTIFIER = "whisper-base"
DEFAULT = "default"  # in place of a model's name: the best for each language, which is detected unless it is given
OUTCLASSED = ("whisper-tiny", "whisper-base")  # by the default, in every language
BY_LANGUAGE = {"so": "somali"}  # the trained models that ship
ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER = "minilm", "minilm-multilingual"
RERANKER = "reranker"
SPEAKER_MODEL, SPEAKER_CHECKPOINT = "campplus", "campplus_cn_en_common.pt"  # its publisher's hub is ModelScope
SPEAKER_SHA256 = "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"
DEFAULTS = (DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER, ENGLISH_EMBEDDER, RERANKER)
