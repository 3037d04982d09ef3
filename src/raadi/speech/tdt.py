"""Beam search for a token-and-duration transducer, and the probability of a given text under one."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

_WIDTH = 4
_MARGIN = 2.5  # nats behind the best at which a hypothesis is dropped, so that clear speech is decoded greedily
_TOKEN_BONUS = 0.2  # nats: without it the beam prefers to skip what it hears badly
_MAX_TOKENS_IN_FRAME = 10

Context = Sequence[np.ndarray]  # the prediction network's output and state


class Network(NamedTuple):
    predict: Callable[[int, np.ndarray], Context]  # from a token and a state
    joint: Callable[[np.ndarray], np.ndarray]  # frames plus predictions, to logits of tokens and then of durations
    start: Context
    blank: int
    durations: Sequence[int]

    def probs(self, summed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each token and of each duration, for each row."""
        logits = self.joint(summed)
        return _softmax(logits[:, : -len(self.durations)]), _softmax(logits[:, -len(self.durations) :])


class Token(NamedTuple):
    id: int
    frame: int
    duration: int  # in frames
    probability: float
    context: Context  # before it


class _Hypothesis(NamedTuple):
    score: float  # summed over the alignments that reach its frame
    tokens: tuple[Token, ...]


_Beam = dict[tuple[int, ...], _Hypothesis]  # by its tokens' ids


def search(network: Network, encoded: np.ndarray) -> list[Token]:
    """Each step writes a token or a blank, and moves on by some frames. A frame has a beam of those that land on it."""
    contexts: dict[tuple[int, ...], Context] = {(): network.start}
    beams: list[_Beam] = [{(): _Hypothesis(0, ())}, *({} for _ in encoded)]
    reach = max(network.durations) + 1
    for frame, vector in enumerate(encoded):
        for count in range(1, _MAX_TOKENS_IN_FRAME + 1):
            if not (alive := _survivors(beams[frame : frame + reach])):
                break
            beam, beams[frame] = beams[frame], {}
            for ids in alive:
                if ids not in contexts:
                    contexts[ids] = network.predict(ids[-1], contexts[ids[:-1]][1])
            rows = network.probs(vector + np.concatenate([contexts[ids][0] for ids in alive]))
            for ids, labels, durations in zip(alive, *rows, strict=True):
                score, tokens = beam[ids]
                for label, probability, place, log_prob in _moves(labels, durations):
                    duration = network.durations[place]
                    if label == network.blank:
                        step, key, moved = max(duration, 1), ids, _Hypothesis(score + log_prob, tokens)
                    else:
                        token = Token(label, frame, duration, probability, contexts[ids])
                        step, key = max(duration, count == _MAX_TOKENS_IN_FRAME), (*ids, label)
                        moved = _Hypothesis(score + log_prob + _TOKEN_BONUS, (*tokens, token))
                    _merge(beams[min(frame + step, len(encoded))], key, moved)
        beams[frame] = {}
    return list(max(beams[-1].values(), key=_score).tokens)


def log_prob(network: Network, ids: Sequence[int], context: Context, frames: np.ndarray) -> float:
    """Of writing `ids` first within some frames, summed over all alignments by the forward algorithm."""
    contexts = [context]
    for token in ids[:-1]:
        contexts.append(network.predict(token, contexts[-1][1]))
    summed = (np.array([prediction for prediction, _ in contexts]) + frames).reshape(-1, frames.shape[1])
    labels, durations = (probs.reshape(len(ids), len(frames), -1) for probs in network.probs(summed))
    # The probability of having written so many tokens on reaching each frame.
    reach = np.zeros((len(ids) + 1, len(frames) + max(network.durations) + 1))
    reach[0, 0], steps = 1, np.array(network.durations)
    for written, token in enumerate(ids):
        for frame in range(len(frames)):
            moves = reach[written, frame] * durations[written, frame]
            reach[written + 1, frame + steps] += moves * labels[written, frame, token]
            np.add.at(reach[written], frame + steps.clip(min=1), moves * labels[written, frame, network.blank])
    return math.log(reach[-1].sum() + 1e-300)


def _survivors(beams: Sequence[_Beam]) -> list[tuple[int, ...]]:
    """Those of the first beam that are worth a step, given the hypotheses that are already ahead of them."""
    first = beams[0]
    if not first:
        return []
    least = max(hypothesis.score for beam in beams for hypothesis in beam.values()) - _MARGIN
    return sorted((ids for ids in first if first[ids].score > least), key=lambda ids: -first[ids].score)[:_WIDTH]


def _moves(labels: np.ndarray, durations: np.ndarray) -> list[tuple[int, float, int, float]]:
    """The likely steps: a label, its probability, a duration's place, and the log-prob of the two."""
    least, by_duration = float(labels.max()) * math.exp(-_MARGIN), durations.tolist()
    close = np.flatnonzero(labels > least)
    best, least = sorted(zip(labels[close].tolist(), close.tolist(), strict=True))[-_WIDTH:], least * max(by_duration)
    return [
        (label, probability, place, math.log(probability * share))
        for probability, label in best
        for place, share in enumerate(by_duration)
        if probability * share > least
    ]


def _merge(beam: _Beam, ids: tuple[int, ...], hypothesis: _Hypothesis) -> None:
    if other := beam.get(ids):
        best, worse = sorted((hypothesis, other), key=_score, reverse=True)
        hypothesis = _Hypothesis(best.score + math.log1p(math.exp(worse.score - best.score)), best.tokens)
    beam[ids] = hypothesis


def _score(hypothesis: _Hypothesis) -> float:
    return hypothesis.score


def _softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy's takes longer to check its arguments than this does to run."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
