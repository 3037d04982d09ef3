"""Searches and forward algorithms, against enumeration on models small enough for that; and the rounding of weights."""

import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto
from scipy.special import log_softmax

from raadi.models.graph import Graph
from raadi.models.sessions import session
from raadi.speech import tdt
from raadi.speech.ctc import text_log_prob

seeds = st.integers(0, 10_000)


def network(generator):
    """Two tokens, a blank, and durations of one or two frames."""
    embeddings = generator.normal(size=(3, 1, 5))

    def predict(token, state):
        return [embeddings[token] + state / 2] * 2

    return tdt.Network(predict, lambda summed: summed, predict(2, np.zeros(5)), 2, (1, 2))


def texts(network, encoded, context, ids=(), probability=1.0):
    """Each text with the probability of one of its alignments."""
    if not len(encoded):
        yield ids, probability
        return
    (labels,), (durations,) = network.probs(encoded[0] + context[0])
    for label, (duration, share) in product(range(3), zip(network.durations, durations, strict=True)):
        moved = (context, ids) if label == network.blank else (network.predict(label, context[1]), (*ids, label))
        yield from texts(network, encoded[duration:], *moved, probability * labels[label] * share)


@given(seeds, st.integers(0, 4))
def test_a_wide_beam_finds_the_most_probable_text_and_the_forward_algorithm_its_probability(seed, frames):
    generator, probs = np.random.default_rng(seed), Counter()
    model, encoded = network(generator), generator.normal(size=(frames, 5))
    for ids, probability in texts(model, encoded, model.start):
        probs[ids] += probability
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"_WIDTH": 99, "_MARGIN": 99, "_TOKEN_BONUS": 0}.items():
            patch.setattr(tdt, name, value)
        best = tuple(token.id for token in tdt.search(model, encoded))
    assert best == probs.most_common(1)[0][0]
    if best:
        beginning_so = sum(probability for ids, probability in probs.items() if ids[: len(best)] == best)
        assert tdt.log_prob(model, best, model.start, encoded) == pytest.approx(math.log(beginning_so))


def test_a_transducer_that_never_moves_on_is_made_to():
    stuck = np.array([[50.0, 0, 0, 50, 0]])
    model = tdt.Network(lambda *_: [stuck, stuck], lambda summed: summed, [stuck, stuck], 2, (0, 1))
    assert [token.frame for token in tdt.search(model, np.zeros((2, 5)))] == [0] * 10 + [1] * 10


@given(seeds, st.text("ab", min_size=1, max_size=3))
def test_a_text_under_ctc_has_the_probability_of_all_its_paths(seed, text):
    labels, log_probs = ["", " ", "a", "b"], log_softmax(np.random.default_rng(seed).normal(size=(5, 4)), axis=1)
    total = sum(
        math.exp(log_probs[range(5), path].sum())
        for path in product(range(4), repeat=5)
        if "".join(labels[label].strip() for label, _ in groupby(path)) == text
    )
    assert text_log_prob(log_probs, labels, f"{text.upper()},") == pytest.approx(math.log(total))
    assert text_log_prob(log_probs, labels, f"{text}z") == -math.inf


@pytest.mark.parametrize("run_length", [1, 2, 3, 4])
def test_the_largest_inputs_and_weights_do_not_overflow(tmp_path, run_length):
    """On a processor without VNNI, neighbouring weights of 127 would."""
    weight = np.array([np.roll(np.arange(64) % 8 < run_length, shift) for shift in range(32)], np.float32)
    with (tmp_path / "weights.bin").open("wb") as stream:
        graph = Graph(stream)
        graph.save(tmp_path / "m.onnx", {"x": (TensorProto.FLOAT, [8, 64])}, {"y": graph.linear("x", weight)})
    (result,) = session(tmp_path / "m.onnx", 1).run(None, {"x": np.ones((8, 64), np.float32)})
    assert result == pytest.approx(np.full((8, 32), 8 * run_length), rel=0.01)
