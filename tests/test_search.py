import json
import math
import random

import pytest
from conftest import heard, marked, names, spoken, srt
from hypothesis import given
from hypothesis import strategies as st

from raadi import Archive, Segment, UsageError
from raadi.retrieval.params import METHODS
from raadi.retrieval.spans import exactly
from raadi.retrieval.vocabulary import select_hypothesis
from raadi.store.passages import blocks_of, passages
from raadi.store.postings import stem_keys


def test_bm25_as_worked_out_on_paper(fill):
    archive = fill(a="camel camel goat", b="camel", c="goat fish")
    idf = math.log(1 + 1.5 / 2.5)
    expected = {"a": idf * 2 * 2.2 / (2 + 1.2 * 1.375), "b": idf * 2.2 / (1 + 1.2 * 0.625)}
    hits = archive.search("the camels", method="keyword")
    assert dict(zip(names(hits), (hit.score for hit in hits), strict=True)) == pytest.approx(expected, abs=1e-3)
    assert archive.search("the camels", method="word") == hits


def test_hits_show_the_original_spelling_marked(fill):
    (hit,) = fill(a="In nineteen seventy-seven the Cafés closed.").search("cafe 1977")
    assert marked(hit) == ["nineteen seventy-seven", "Cafés"]
    assert (hit.start, hit.at, hit.page, hit.id) == (None, None, None, hit.path)


def test_a_phrase_needs_its_words_in_order(fill):
    archive = fill(a="milk of the camel", b="the camel milk trade", c="camel")
    for query in ('"camel milk"', "“camel milk”", '"camel milk" camel'):
        assert names(archive.search(query)) == ["b"]
    assert names(archive.search('"milk of the camel"')) == ["a"]
    assert archive.search('"milk camel"') == []
    assert names(archive.search('"milk camel" trade'))[0] == "b"


def test_a_phrase_is_found_across_two_passages_but_not_two_documents(archive):
    words = [f"{a}{b}{c}o" for a in "bdgkmn" for b in "aeiou" for c in "lmnrst"]
    heard(archive, a=spoken(" ".join(words)), b=spoken("zebra"))
    assert archive.status()["passages"] > 2
    for at in range(len(words) - 1):
        assert [hit.at for hit in archive.find(f'"{words[at]} {words[at + 1]}"')] == [at]
    assert archive.find(f'"{words[-1]} zebra"') == []


def test_odd_queries_get_sensible_answers(fill):
    archive = fill(a="To be or not to be.", b="The WHO sent doctors.", c="Doctors came.")
    assert names(archive.search("to be or not to be"))[0] == "a"
    assert names(archive.search("WHO doctors", method="keyword", weak=True)) == ["b", "c"]
    for query in ("", "  ", '""', "?!", "\x00\ud800", "xqzjkwv"):
        assert archive.search(query) == archive.find(query) == []
    for wrong in ({"text": "x" * 10_001}, {"text": "a", "k": 0}, {"text": "a", "method": "best"}, {}):
        with pytest.raises(UsageError):
            archive.search(**wrong)


def test_an_empty_archive_has_no_hits(archive):
    assert archive.search("camel") == archive.find("camel") == archive.rank("camel") == []


def test_each_language_is_searched_by_its_own_rules(fill):
    fill(
        "auto",
        a="The herders and their camels were on the move.",
        b="Les chevaux et les bergers sont dans la vallée.",
    )
    archive = fill("auto", c="Waxa uu yidhi in dowladda ay ka hadashay abaarta iyo biyaha.")
    assert archive.status()["languages"].keys() == {"en", "fr", "so"}
    for query, name in [("camel", "a"), ("cheval", "b"), ("dawlada", "c")]:
        assert names(archive.search(query, method="keyword")) == [name]


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("Fitzooth", "fits ooth"),
        ("Hargeisa", "Hargaysa"),
        ("Meadow Croft", "Meadowcroft"),
        ("Gorbachev", "Горбачев"),
    ],
)
def test_a_misheard_name_is_found_at_its_moment(archive, query, written):
    heard(
        archive,
        a=spoken(f"we then went to see {written} again", written.split()),
        b=spoken("nothing of note"),
    )
    assert archive.search(query, method="keyword") == []
    for hit in (archive.search(query)[0], archive.find(query)[0]):
        assert (hit.id, hit.at, marked(hit)) == ("a", 5, [written])
        assert "sound" in hit.by


def test_low_confidence_makes_a_phonetic_match_count_for_more(archive):
    heard(archive, sure=spoken("they met at berbara"), unsure=spoken("they met at berbara", ["berbara"]))
    assert [hit.id for hit in archive.find("Berbera")] == ["unsure", "sure"]


def test_find_lists_each_place_and_nothing_else(archive):
    heard(archive, a=spoken("camel and camel near the canal with camels in 1985 at the university"))
    assert [(hit.at, hit.score) for hit in archive.find("camel")] == [(0, 1), (2, 1), (7, 0.9)]
    assert [hit.at for hit in archive.find('"camel"')] == [0, 2]
    assert len(archive.find("camel", k=1)) == 1
    assert archive.find("1995") == archive.find("universe") == archive.find("zebra") == []


def test_find_misses_none_of_many_places(archive):
    heard(archive, a=spoken("we reached Hargaysa today " * 2000))
    assert sorted(hit.at for hit in archive.find("Hargeisa")) == list(range(2, 8000, 4))


def test_hits_from_one_stretch_of_tape_are_merged(fill):
    filler = "and so it went on " * 18
    cues = srt((0, 20, filler + "drought."), (20, 40, "Drought " + filler), (600, 605, "the drought ended"))
    hits = fill(a_srt=cues).search("drought")
    assert sorted((hit.start, hit.end, marked(hit)) for hit in hits) == [
        (0, 40, ["drought", "Drought"]),
        (600, 605, ["drought"]),
    ]


def test_a_document_ranks_as_its_best_passage(fill):
    corpus = [
        {"_id": "long", "text": "camel. " + "goat " * 900 + ". camel camel"},
        {"_id": "x", "text": "fish"},
    ]
    archive = fill(corpus_jsonl="\n".join(map(json.dumps, corpus)))
    scores = [hit.score for hit in archive.search("camel", method="keyword")]
    assert len(scores) == 2
    assert archive.rank("camel", method="keyword") == [("long", pytest.approx(scores[0], abs=1e-3))]


def random_notes():
    generator = random.Random(0)
    words = "camel goat well rain river market harbour storm poem herder".split()
    return {f"{number:02}.txt": " ".join(generator.choices(words, k=generator.randint(3, 30))) for number in range(30)}


def test_scores_do_not_depend_on_the_order_of_indexing(archive, folder, tmp_path):
    for name, text in random_notes().items():
        (folder / name).write_text(text)
        archive.add(folder, language="en")
    assert len(list((archive.path / "index").glob("*.shard"))) < 8
    for number in (3, 17):
        archive.remove(folder / f"{number:02}.txt")
        (folder / f"{number:02}.txt").unlink()
    with Archive(tmp_path / "at-once") as at_once:
        at_once.add(folder, language="en")
        for query in ("camel", "rain storm", '"goat well"'):
            assert archive.search(query, k=30, method="keyword") == at_once.search(query, k=30, method="keyword") != []
            assert archive.search(query, k=3, method="keyword") == at_once.search(query, k=30, method="keyword")[:3]
        assert archive.find("harbor") == at_once.find("harbor") != []


def test_every_method_searches_a_shard_that_still_holds_removed_passages(archive, folder, tmp_path):
    for name, text in random_notes().items():
        (folder / name).write_text(text)
    archive.add(folder, language="en")
    for number in (0, 17, 18, 29):
        (folder / f"{number:02}.txt").unlink()
    archive.add(folder)
    assert not archive._index.snapshot().is_all_live
    with Archive(tmp_path / "afresh") as afresh:
        afresh.add(folder, language="en")
        for method in METHODS:
            ours, theirs = (dict(a.rank("storm over the harbor", k=30, method=method)) for a in (archive, afresh))
            assert ours == pytest.approx(theirs, abs=0.02) and ours


def test_a_phrase_of_common_words_is_found_wherever_a_plain_scan_finds_it(archive):
    generator = random.Random(0)
    words = generator.choices("camel goat well rain river".split() + [f"x{letter}" for letter in "bcdfg"] * 50, k=40000)
    (shard,) = heard(archive, **{"/tape.wav": spoken(" ".join(words))})._index.snapshot().shards
    assert len(shard) > 100
    for phrase in (generator.choices(["camel", "goat", "well", "xb"], k=generator.randint(2, 3)) for _ in range(40)):
        expected = [place for place in range(len(words)) if words[place : place + len(phrase)] == phrase]
        assert exactly(shard, stem_keys(shard.profile, phrase)).firsts.tolist() == expected


def test_a_low_confidence_word_of_a_spoken_query_takes_the_archives_spelling(fill):
    snapshot = fill(a="The road to Hargeisa is long.")._index.snapshot()
    assert select_hypothesis(snapshot, [spoken("road to Hargeysa?", ["Hargeysa?"])]) == "road to Hargeisa?"
    assert select_hypothesis(snapshot, [spoken("road to Hargeysa?")]) == "road to Hargeysa?"
    assert select_hypothesis(snapshot, [spoken("rote lang"), spoken("road long")]) == "road long"


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "word.", "東京", "x" * 70]), st.integers(1, 400), st.sampled_from(["", " "])),
        min_size=1,
        max_size=6,
    ),
    st.booleans(),
)
def test_passages_lose_no_text_and_stay_short(pieces, timed):
    texts = [((word + space) * count).strip() for word, count, space in pieces]
    segments = [Segment(text, *((9.0 * n, 9.0 * n + 8) if timed else ())) for n, text in enumerate(texts)]
    blocks = blocks_of(segments) if timed else [(segments, [])]
    split = [passage for block, cuts in blocks for passage in passages(block, cuts)]
    assert "".join("".join(passage.text for passage in split).split()) == "".join("".join(texts).split())
    assert all(0 < len(passage.text) < 2200 and bool(passage.words) == timed for passage in split)
