"""Fit a head to the encoded clips, with a checkpoint after every epoch."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from raadi.machine import cores
from raadi.records import OnProgress, Progress
from raadi.store.home import write_file
from raadi.training.head import Head

_EPOCHS, _MIN_STEPS = 20, 1500  # by default; a small data set gets more epochs, to reach this many steps
_BATCH = 2400  # frames: about a minute of speech
_LEARNING_RATE, _FINE_TUNING_RATE = 3e-3, 1e-3  # from scratch, and from a trained head
_MASK_SHARE, _MASK_FRAMES = 0.2, 4  # time masking, as in SpecAugment (Park et al., 2019)


def fit(
    copies: Sequence[Sequence[np.ndarray]],
    targets: Sequence[Sequence[int]],
    labels: int,
    start: Path | None,
    epochs: int | None,
    work: Path,
    on_progress: OnProgress,
) -> Head:
    torch.set_num_threads(min(cores(), 8))
    torch.manual_seed(0)
    head = Head(torch.tensor(np.concatenate(copies[0][:: len(targets) // 300 + 1]), dtype=torch.float32), labels)
    if start:
        head.load_onnx_weights(start / "model.onnx")
    head.to("cuda" if torch.cuda.is_available() else "cpu")
    batches = min(-(-sum(map(len, copies[0])) // _BATCH), len(targets))
    epochs = epochs or max(_EPOCHS, min(_MIN_STEPS // batches, 300) // (3 if start else 1))
    rate = _FINE_TUNING_RATE if start else _LEARNING_RATE
    optimiser = torch.optim.AdamW(head.parameters(), rate, weight_decay=0.05, fused=True)

    checkpoint, done = work / "checkpoint", 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint, head.device)
        head.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for epoch in range(done, epochs):
        torch.manual_seed(epoch)  # so that a resumed run gives the same model as an uninterrupted one
        clips = [copies[(number + epoch) % len(copies)][number] for number in range(len(targets))]
        for step, batch in enumerate(_batches(clips, batches, np.random.default_rng(epoch)), epoch * batches + 1):
            share = step / (epochs * batches)
            # Linear warm-up for 15% of the steps, then linear decay.
            optimiser.param_groups[0]["lr"] = rate * min(share / 0.15, (1 - share) / 0.85 + 0.01)
            optimiser.zero_grad()
            _loss(head, [clips[number] for number in batch], [targets[number] for number in batch]).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(head.parameters(), 1)
            optimiser.step()
            on_progress(Progress("Training", step - done * batches, (epochs - done) * batches, f"epoch {epoch + 1}"))
        saved = io.BytesIO()
        torch.save((epoch + 1, head.state_dict(), optimiser.state_dict()), saved)
        write_file(checkpoint, saved.getvalue())
    return head


def _batches(clips: Sequence[np.ndarray], count: int, generator: np.random.Generator) -> list[np.ndarray]:
    """Bucket clips by length, to minimise padding."""
    lengths = np.array(list(map(len, clips)))
    order = np.argsort(lengths * generator.uniform(0.95, 1.05, len(clips)))
    batches = np.split(order, np.cumsum(lengths[order]).searchsorted(np.arange(1, count) * lengths.sum() / count))
    return [batches[number] for number in generator.permutation(count) if len(batches[number])]


def _loss(head: Head, clips: Sequence[np.ndarray], targets: Sequence[Sequence[int]]) -> Tensor:
    lengths = list(map(len, clips))
    padded = np.zeros((len(clips), -(-max(lengths) // 16) * 16, clips[0].shape[1]), np.float16)
    for row, clip in zip(padded, clips, strict=True):
        row[: len(clip)] = clip
    mask = (torch.rand(len(clips), padded.shape[1] // _MASK_FRAMES) > _MASK_SHARE).repeat_interleave(_MASK_FRAMES, 1)
    mask &= torch.arange(padded.shape[1]) < torch.tensor(lengths)[:, None]
    logits = head.train()(torch.from_numpy(padded).to(head.device).float(), mask[..., None].to(head.device))
    letters = torch.tensor([letter for target in targets for letter in target], device=head.device)
    target_lengths = list(map(len, targets))
    log_probs = logits.log_softmax(2).transpose(0, 1)
    return nn.functional.ctc_loss(log_probs, letters, lengths, target_lengths, zero_infinity=True)  # type: ignore[arg-type]
