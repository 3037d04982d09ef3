"""The CTC head: residual blocks of a depthwise convolution and a small feed-forward network.

The modules' attribute names are the weights' names in model.onnx. Renaming one stops saved models from being
fine-tuned.
"""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

_WIDTH, _BLOCKS, _KERNEL = 256, 6, 7
_DROPOUT = 0.25


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Conv1d(_WIDTH, _WIDTH, _KERNEL, padding=_KERNEL // 2, groups=_WIDTH)  # mixes across time
        # Mixes within a frame.
        self.within = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.GELU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
            nn.Dropout(0.1),
        )

    def forward(self, frames: Tensor) -> Tensor:
        return frames + self.within(self.across(frames.transpose(1, 2)).transpose(1, 2))


class Head(nn.Module):
    """At each step it takes `stack` vectors, and outputs the logits of two frames."""

    mean: Tensor
    spread: Tensor

    def __init__(self, sample: Tensor, labels: int, stack: int) -> None:
        super().__init__()
        self.stack = stack
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("spread", sample.std(0) + 1e-3)
        self.narrow = nn.Linear(sample.shape[1], _WIDTH // stack)
        self.blocks = nn.Sequential(*(_Block() for _ in range(_BLOCKS)), nn.LayerNorm(_WIDTH))
        self.first, self.second = nn.Linear(_WIDTH, labels), nn.Linear(_WIDTH, labels)

    def forward(self, vectors: Tensor, mask: Tensor | None = None) -> Tensor:
        frames = nn.functional.dropout(self.narrow((vectors - self.mean) / self.spread), _DROPOUT, self.training)
        pairs = self.blocks((frames if mask is None else frames * mask).reshape(vectors.shape[0], -1, _WIDTH))
        return torch.stack([self.first(pairs), self.second(pairs)], 2).flatten(1, 2)

    @property
    def device(self) -> str:
        return self.mean.device.type

    @torch.no_grad()
    def log_probs(self, vectors: np.ndarray) -> np.ndarray:
        padded = torch.tensor(np.pad(vectors, ((0, -len(vectors) % self.stack), (0, 0))), dtype=torch.float32)
        return self.eval()(padded[None].to(self.device))[0].log_softmax(1).cpu().numpy()

    def export(self, file: Path) -> None:
        """Export without optimisation, so that each weight keeps its name for `load_onnx_weights`."""
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                self.cpu().eval(),
                (torch.zeros(1, 20, len(self.mean)),),
                dynamic_shapes=({1: self.stack * torch.export.Dim("steps")},),
                optimize=False,
                verbose=False,
            )
        assert program
        model = program.model_proto
        for part in (model, model.graph, *model.graph.node, *model.graph.input, *model.graph.value_info):
            del part.metadata_props[:]  # type: ignore[attr-defined]  # they hold stack traces, with the paths of this machine
        onnx.save(model, file)

    @torch.no_grad()
    def load_onnx_weights(self, file: Path) -> None:
        """Copy another head's weights. Labels that it lacks come last, and keep their random weights."""
        state = self.state_dict()
        for weight in onnx.load(file).graph.initializer:
            if weight.name in state:
                state[weight.name][: weight.dims[0]] = torch.tensor(onnx.numpy_helper.to_array(weight))
