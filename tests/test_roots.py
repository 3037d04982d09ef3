"""Subword roots, the n-gram language models built on them, and CTC prefix beam search."""

import json
import math
from itertools import groupby, product

import numpy as np
import pytest
from conftest import heard, marked, names, run, spoken
from hypothesis import given
from hypothesis import strategies as st

from raadi import RaadiError, UnreadableError, Word
from raadi.language import profile
from raadi.language.profile import settings
from raadi.models.known import SHIPPED
from raadi.speech import lm
from raadi.speech.beam import BeamParams, BeamSearch
from raadi.speech.lm import arpa
from raadi.speech.lm.estimation import estimate
from raadi.speech.respelling import Respeller

SOMALI = profile("so")


@pytest.mark.parametrize(
    "roots", ["mad ax", "taf ar aar uq a", "faaq id i", "qudh ood a", "wakh ti", "p rog ram", "mas 'uul"]
)
def test_somali_roots(roots):
    assert SOMALI.roots(roots.replace(" ", "")) == tuple(roots.split())


def test_any_alphabet_has_roots_with_its_tone_marks():
    assert profile("yo").roots("ọ̀gbẹ́ni") == ("ọ̀gb", "ẹ́n", "i")
    assert profile("kk").roots("бала") == ("бал", "а")


@given(st.text(), st.sampled_from(["so", "sw", "yo"]))
def test_roots_always_rejoin(word, language):
    assert "".join(profile(language).roots(word)) == word


def test_root_order_counts_and_hybrid_splits_only_unknown_words(fill):
    archive = fill("so", a="Axmad", b="madax", c="tafaraaruqa", d="madaxweyne")
    assert names(archive.search("madax", method="root")) == ["b", "d"]
    assert "a" not in names(archive.search("madax"))
    assert names(archive.search("madax", method="hybrid")) == ["b"]
    assert archive.search("tafaraaruub", method="word") == []
    assert marked(archive.search("tafaraaruub", method="hybrid")[0]) == ["tafaraaruqa"]


@pytest.mark.parametrize("method", ["word", "root", "hybrid"])
def test_a_match_counts_for_less_where_the_recogniser_was_unsure(archive, method):
    heard(archive, a=spoken("we saw camels", ["camels"]), b=spoken("we saw camels"))
    assert [[hit.id for hit in archive.search("camels", method=name)] for name in (method, "keyword")] == [
        ["b", "a"],
        ["a", "b"],
    ]


def test_a_name_run_into_its_neighbour_is_found(archive):
    heard(archive, a=spoken("then we met macardle there", ["macardle"]))
    assert archive.search("Ardle")[0].at == 3


def test_a_user_adds_a_language_with_one_file(fill, tmp_path):
    (tmp_path / "languages").mkdir()
    (tmp_path / "languages/aa.toml").write_text('names = ["Afar"]\nstop_words = ["kee"]\nstems = [["(?<=...)ta$", ""]]')
    (tmp_path / "languages/ab.toml").write_text('stems = [["(", ""]]')
    with pytest.raises(RaadiError, match=r"ab\.toml: stems"):
        settings("ab")
    (tmp_path / "languages/ab.toml").unlink()
    assert marked(fill("afar", a="gaalata kee").search("gaala kee", method="keyword")[0]) == ["gaalata"]


def test_kneser_ney_as_worked_out_on_paper():
    model = estimate([["a", "b"], ["a", "a"]], 2)
    # The continuation counts of a, b and </s> are 2, 1 and 2, of 5. Discounts of 0.5 and 1 leave half the mass, which
    # four tokens share, <unk> included.
    unigram_b = 0.5 / 5 + 0.5 / 4
    after_a = model.score(model.start, "a")[1]
    assert 10 ** model.score((), "b")[0] == pytest.approx(unigram_b)
    assert 10 ** model.score(after_a, "b")[0] == pytest.approx(0.5 / 3 + 1.5 / 3 * unigram_b)
    assert 10 ** model.score(after_a, "zebra")[0] == pytest.approx(1.5 / 3 * 0.5 / 4)


sentences = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=8), min_size=1, max_size=30)


@given(sentences, st.integers(1, 4), st.integers(1, 2), st.lists(st.sampled_from("abcx"), max_size=4))
def test_every_context_sums_to_one_also_pruned_and_through_arpa(text, order, min_count, context):
    built = estimate(text, order, min_count)
    for model in (built, arpa.read(arpa.write(built))):
        state = model.start
        for token in context:
            state = model.score(state, token)[1]
        assert sum(10 ** model.score(state, token)[0] for token in model.vocabulary) == pytest.approx(1, abs=1e-3)


def test_a_damaged_arpa_file_is_refused_with_its_line():
    text = arpa.write(estimate([["a", "b"]], 2))
    for damaged, cause in [
        (text[:-20], "cut short"),
        (text.replace("a b", "a c"), "line 14"),
        ("nothing", "not an ARPA"),
    ]:
        with pytest.raises(UnreadableError, match=cause):
            arpa.read(damaged)


def test_the_three_models_from_the_command_line(folder):
    (folder / "a.txt").write_text("Madax weyn. Madax yar, 2 geel.\nFaaqidi\n", "utf-16")
    (folder / "test.txt").write_text("madax faaq")
    results = {}
    for units in ("word", "root", "hybrid"):
        result = run(
            "lm",
            folder / "a.txt",
            "--language",
            "so",
            "--units",
            units,
            "--out",
            folder / units,
            "--test",
            folder / "test.txt",
            "--json",
        )
        tokens = lm.model_in(folder / units).vocabulary.keys() & {"madax", "+ax", "faaqidi", "+id", "laba"}
        results[units] = tokens, json.loads(result.stdout)["oov_tokens"]
    assert results == {
        "word": ({"madax", "faaqidi", "laba"}, 0.5),
        "root": ({"+ax", "+id"}, 0),
        "hybrid": ({"madax", "+id"}, 0),
    }


def text_of(words):
    return "".join(word.text for word in words).strip()


@given(st.integers(0, 10_000))
def test_beam_search_finds_the_text_whose_paths_sum_highest(seed):
    labels, probabilities, totals = (
        ["", "a", "b"],
        np.random.default_rng(seed).dirichlet([2] * 3, 5).clip(min=0.002),
        {},
    )
    for path in product(range(3), repeat=5):
        text = "".join(labels[label] for label, _ in groupby(path))
        totals[text] = totals.get(text, 0) + math.prod(probabilities[range(5), path])
    search = BeamSearch(labels, estimate([["a"]], 1), SOMALI, BeamParams(0, 0, 100))
    assert text_of(search.decode(np.log(probabilities), 1)) == max(totals, key=totals.get)


def test_a_closed_vocabulary_cannot_spell_an_oov_word_and_roots_can():
    labels = ["", " ", *"adimx"]
    probabilities = np.full((18, len(labels)), 0.004)
    probabilities[range(18), [labels.index(label) for letter in "mad madax" for label in (letter, "")]] = 1
    text = [["mad", "mad"], ["mad", "dixax"], ["madix"]]
    results = {
        units: BeamSearch(labels, lm.build(text, SOMALI, units), SOMALI).decode(np.log(probabilities), 0.1)
        for units in lm.UNITS
    }
    assert [text_of(results[units]) for units in lm.UNITS] == ["mad madix", "mad madax", "mad madax"]
    assert (results["root"][1].start, results["root"][1].probability, results["word"][1].probability) == (0.8, 1, 0.004)


def test_whispers_somali_is_respelled():
    words = [Word(f" {text}", n, n + 1, 0.5) for n, text in enumerate("Lakiin si tartibah ayuu u daaliyaa.".split())]
    respelled = Respeller(SHIPPED / "somali", SOMALI)(words)
    assert text_of(respelled).startswith("laakiin si tartiib ah ayuu")
    assert [word.start for word in respelled[:5]] == pytest.approx([0, 1, 2, 2.7, 3], abs=0.25)
