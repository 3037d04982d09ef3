"""The clips that are kept out of training, to measure a model on."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from raadi.training.clips import Clip

_EVERY, _MOST = 20, 300  # sentences
_MOST_LOST = 0.2  # share of the clips that holding out whole speakers may cost


class Split(NamedTuple):
    training: list[Clip]
    held_out: list[Clip]
    by_speaker: bool


def split(clips: Sequence[Clip]) -> Split:
    """Whole speakers, where the data names them and can spare some. No sentence is on both sides."""
    counts, speakers = Counter(clip.speaker for clip in clips), set[str | None]()
    for speaker in sorted(filter(None, counts), key=lambda speaker: (counts[speaker], speaker)):
        if sum(counts[other] for other in speakers) < min(len(clips) / _EVERY, _MOST):
            speakers.add(speaker)
    held_out = [clip for clip in clips if clip.speaker in speakers]
    training = _without(clips, held_out)
    if held_out and len(training) >= (1 - _MOST_LOST) * len(clips):
        return Split(training, held_out, True)
    sentences = sorted({clip.text for clip in clips}, key=lambda sentence: zlib.crc32(sentence.encode()))
    chosen = set(sentences[: min(max(len(sentences) // _EVERY, 1), _MOST)])
    held_out = [clip for clip in clips if clip.text in chosen]
    return Split(_without(clips, held_out), held_out, False)


def _without(clips: Sequence[Clip], held_out: Sequence[Clip]) -> list[Clip]:
    sentences = {clip.text for clip in held_out}
    return [clip for clip in clips if clip.text not in sentences]
