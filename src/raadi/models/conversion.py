"""Hugging Face safetensors to an int8 model, without PyTorch: for CTranslate2, or for ONNX Runtime."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer, decoders, pre_tokenizers
from tokenizers.models import WordPiece

from raadi.errors import RaadiError
from raadi.models.runtime import tokenizer_in


class _Weights:
    """Copies named tensors into the layers of a model specification."""

    def __init__(self, file: Path) -> None:
        self.tensors = load_file(file)

    def of(self, name: str) -> np.ndarray:
        return self.tensors[f"{name}.weight"]

    def linear(self, layer: Any, *names: str) -> None:
        """Several names are fused into one projection. A key projection may have no bias."""
        weights = [self.of(name) for name in names]
        layer.weight = np.concatenate(weights)
        zeros = np.zeros(len(weights[0]), weights[0].dtype)
        layer.bias = np.concatenate([self.tensors.get(f"{name}.bias", zeros) for name in names])

    def norm(self, layer: Any, name: str) -> None:
        layer.gamma, layer.beta = self.of(name), self.tensors[f"{name}.bias"]


def convert(source: Path, target: Path, encoder_layers: int | None = None) -> None:
    """With `encoder_layers`, only the lower part of a Whisper encoder is kept."""
    try:
        config = json.loads((source / "config.json").read_bytes())
        if config.get("model_type") == "parakeet_tdt":
            from raadi.models import parakeet

            target.mkdir()
            return parakeet.convert(source, target, config)
        if config.get("architectures") == ["BertForSequenceClassification"]:
            from raadi.models import cross_encoder

            target.mkdir()
            return cross_encoder.convert(source, target, config)
        fill = {"whisper": _whisper, "bert": _bert}.get(config.get("model_type"))
        if not fill:
            raise RaadiError(f"{source} holds a '{config.get('model_type')}' model, which raadi cannot use")
        target.mkdir()
        weights, tokenizer = _Weights(source / "model.safetensors"), _tokenizer(source)
        if encoder_layers:
            # CTranslate2 requires a decoder, so give it the smallest that it accepts.
            config |= {"encoder_layers": encoder_layers, "decoder_layers": 1, "vocab_size": 8}
            weights.tensors["model.decoder.embed_tokens.weight"] = weights.of("model.decoder.embed_tokens")[:8]
        else:
            tokenizer.save(str(target / "tokenizer.json"))
        spec = fill(source, config, weights)
    except (FileNotFoundError, KeyError, SafetensorError, TypeError, ValueError) as error:
        raise RaadiError(f"the model in {source} is incomplete or damaged: {error}") from error
    if config["model_type"] == "whisper" and not spec.config.lang_ids:  # fine-tuned models may not list them
        first, end = (tokenizer.token_to_id(f"<|{name}|>") for name in ("startoftranscript", "translate"))
        spec.config.lang_ids = list(range(first + 1, end))
    # CTranslate2 recognises a multilingual Whisper by its one empty token, which the tokenizer omits.
    spec.register_vocabulary([tokenizer.id_to_token(i) or "" for i in range(config["vocab_size"])])
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))


def _tokenizer(source: Path) -> Any:
    """Older checkpoints have only the files of the slow tokenizer."""
    if (source / "tokenizer.json").is_file():
        return tokenizer_in(source)
    vocabulary, added = (json.loads((source / f"{name}.json").read_bytes()) for name in ("vocab", "added_tokens"))
    # Longest match first, which needs no merges and mostly gives the same tokens.
    tokenizer = Tokenizer(WordPiece(vocabulary, unk_token="<|endoftext|>", continuing_subword_prefix=""))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>", *sorted(added, key=added.__getitem__)])
    return tokenizer


def _whisper(source: Path, config: dict[str, Any], weights: _Weights) -> Any:
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = specs.WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    weights.linear(spec.encoder.conv1, "model.encoder.conv1")
    weights.linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights.of("model.decoder.embed_tokens")
    for stack, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights.of(f"{prefix}.embed_positions")
        weights.norm(stack.layer_norm, f"{prefix}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{prefix}.layers.{number}"
            weights.linear(layer.self_attention.linear[0], *(f"{name}.self_attn.{x}_proj" for x in "qkv"))
            weights.linear(layer.self_attention.linear[1], f"{name}.self_attn.out_proj")
            weights.norm(layer.self_attention.layer_norm, f"{name}.self_attn_layer_norm")
            weights.linear(layer.ffn.linear_0, f"{name}.fc1")
            weights.linear(layer.ffn.linear_1, f"{name}.fc2")
            weights.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            if stack is spec.decoder:
                for projection, parts in zip(layer.attention.linear, (["q"], ["k", "v"], ["out"]), strict=True):
                    weights.linear(projection, *(f"{name}.encoder_attn.{x}_proj" for x in parts))
                weights.norm(layer.attention.layer_norm, f"{name}.encoder_attn_layer_norm")

    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    # Fine-tuned models often name no alignment heads; Whisper's own default is the upper half.
    upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    # A distilled one may still name its teacher's.
    named = generation.get("alignment_heads") or []
    is_valid = named and all(layer < layers and head < heads for layer, head in named)
    spec.config.alignment_heads = named if is_valid else upper_half
    return spec


def _bert(source: Path, config: dict[str, Any], weights: _Weights) -> Any:
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights.of("embeddings.word_embeddings")
    # A text is always one segment, so that segment's embedding can be added to the positions once.
    segment = weights.of("embeddings.token_type_embeddings")[0]
    encoder.position_encodings.encodings = weights.of("embeddings.position_embeddings") + segment
    weights.norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        weights.linear(attention.linear[0], *(f"{name}.attention.self.{x}" for x in ("query", "key", "value")))
        weights.linear(attention.linear[1], f"{name}.attention.output.dense")
        weights.norm(attention.layer_norm, f"{name}.attention.output.LayerNorm")
        weights.linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        weights.linear(layer.ffn.linear_1, f"{name}.output.dense")
        weights.norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec
