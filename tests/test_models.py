"""Models from elsewhere, as their makers publish them."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import QUESTION, TINY
from huggingface_hub import snapshot_download

from raadi import RaadiError, transcribe
from raadi.models import fetch
from raadi.models.card import Card
from raadi.models.known import MODELS
from raadi.models.runtime import tokenizer_in
from raadi.speech.lm import model_in


@pytest.mark.parametrize("oddity", ["heads of missing layers", "no lang_to_id", "only vocab.json"])
def test_a_whisper_folder_works_though_it_has(folder, tmp_path, monkeypatch, oddity):
    original = snapshot_download(MODELS[TINY].repository, allow_patterns=["*.json", "model.safetensors"])
    model = shutil.copytree(original, folder / "tuned", copy_function=shutil.copyfile)
    generation = json.loads((model / "generation_config.json").read_text())
    if oddity == "only vocab.json":
        tokenizer = json.loads((model / "tokenizer.json").read_text("utf-8"))
        (model / "vocab.json").write_text(json.dumps(tokenizer["model"]["vocab"]))
        (model / "added_tokens.json").write_text(json.dumps({t["content"]: t["id"] for t in tokenizer["added_tokens"]}))
        (model / "tokenizer.json").unlink()
    elif oddity == "no lang_to_id":
        del generation["lang_to_id"]
    else:
        generation["alignment_heads"] = [[7, 0], [10, 17]]
    (model / "generation_config.json").write_text(json.dumps(generation))
    monkeypatch.setenv("RAADI_MODELS", str(tmp_path / "models"))
    transcript = transcribe(QUESTION, model=model)
    assert (transcript.language, transcript.text[:25]) == ("en", "Why did the fishing boats")
    assert 0 < transcript.words[0].start < transcript.words[-1].start < 3
    text = " Why did the boats stay in the café?"  # a vocabulary's phrases are weighed as tokens
    assert tokenizer_in(fetch(model)).encode(text, add_special_tokens=False).ids == (
        tokenizer_in(Path(original)).encode(text, add_special_tokens=False).ids
    )


def test_of_nested_vocabularies_the_tokenizers_own_is_taken(folder):
    (folder / "vocab.json").write_text(json.dumps({"eng": {"<pad>": 0, "a": 1}, "som": {"x": 1, "<pad>": 0, "|": 2}}))
    with pytest.raises(RaadiError, match="target_lang"):
        Card.read(folder)
    (folder / "tokenizer_config.json").write_text('{"target_lang": "som"}')
    assert Card.read(folder).labels == ["", "x", " "]


def test_a_language_model_in_capitals_knows_words_in_lower_case(folder):
    (folder / "lm.arpa").write_text(
        "\\data\\\nngram 1=4\n\n\\1-grams:\n-1 <s>\n-1 </s>\n-2 <UNK>\n-1e-1 CAMEL\n\n\\end\\\n"
    )
    assert model_in(folder).score((), "camel")[0] == pytest.approx(-0.1)
