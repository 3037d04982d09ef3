import json
import math
import random
import string
from dataclasses import replace

import numpy as np
import pytest
from conftest import marked, names, run
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from raadi import Archive, UnreadableError, evaluate
from raadi.concepts import lsa
from raadi.concepts.grammar import enconvert
from raadi.concepts.matrix import Matrix
from raadi.concepts.network import Link, Network, Relation
from raadi.language import profile
from raadi.retrieval.params import METHODS

NOTES = {
    "rain": "No rain fell for two years, and the wells and pastures dried up.",
    "boats": "The fishing boats stayed in the harbour because of the storm.",
    "poem": "She recited a long poem about love at the wedding.",
}


def unl(text, language="en"):
    return str(enconvert(text, profile(language))).split("\n")[1:-1]


def test_a_graph_in_unls_own_syntax():
    assert unl("the nomads did not sell camels in kenya") == [
        "agt(sell(icl>do).@entry.@past.@not, nomad(icl>wanderer).@pl.@def)",
        "obj(sell(icl>do).@entry.@past.@not, camel(icl>even-toed ungulate).@pl)",
        "plc(sell(icl>do).@entry.@past.@not, Kenya(iof>African country))",
    ]
    assert unl("find me recordings about drought in nineteen seventy four") == [
        "tim(drought(icl>dryness).@entry, 1974)"
    ]
    assert [arc[:8] for arc in unl("which animals did the herders sell")] == ["agt(sell", "obj(sell"]
    assert unl("ii raadi abaarta iyo geela", "so") == ["[W]", "abaarta.@entry", "geela", "[/W]"]


def test_a_sense_is_chosen_from_context():
    assert "bank(icl>slope)" in unl("the bank of the river")[0]
    assert "bank(icl>financial institution" in unl("money in the bank")[0]


@given(
    st.lists(
        st.sampled_from('find me the not but and or in 1974 drought Kenya sell , ? " of is rich x² İ'.split()),
        max_size=12,
    )
)
def test_any_words_give_a_graph_with_one_entry(words):
    graph = enconvert(" ".join(words), profile("en"))
    assert sum("entry" in word.attributes for word in graph.words) == bool(graph.words)
    assert all(head is not dependent and {head, dependent} <= {*graph.words} for _, head, dependent in graph.arcs)


@pytest.mark.parametrize("method", ["ufcnl", "fused"])
def test_the_graph_changes_the_hits(fill, method):
    archive = fill(a="drought in Kenya", b="drought near Nairobi", c="drought in Somalia", d="find me the recordings")
    assert set(names(archive.search("drought but not in Kenya", method=method))) - {"d"} == {"c"}
    assert names(archive.search("find me recordings about drought", method=method))[0] != "d"
    assert names(archive.search("find me recordings about drought", method="keyword"))[0] == "d"


def test_a_place_is_bound_to_its_concept_and_or_needs_only_one_side(fill):
    filler = "and then a great deal else was said by all who came along, "
    archive = fill(
        a=f"floods in Kenya, {filler} drought in Somalia",
        b=f"drought in Kenya, {filler} floods in Somalia",
        c="camels goats",
        d="camels Yemen",
    )
    graph_alone = replace(METHODS["keyword"], graph=1.0)
    assert names(archive.search("drought in Kenya", method=graph_alone))[0] == "b"
    assert names(archive.search("drought in Somalia", method=graph_alone))[0] == "a"
    assert names(archive.search("camels or goats in Yemen", method=graph_alone))[0] == "d"
    assert names(archive.search("camels or goats in Yemen", method="keyword"))[0] == "c"


def test_degrees_compose_as_worked_out_on_paper():
    links = [
        Link(0, 1, Relation.P, 0.8),
        Link(1, 2, Relation.G, 0.6),
        Link(2, 3, Relation.G, 1),
        Link(2, 4, Relation.S, 1),
        Link(1, 0, Relation.P, 1),
    ]
    network = Network(Network.pack([[name] for name in "abcde"], {}, links))
    assert network.reach(0) == {0: (Relation.P, 1), 1: (Relation.P, 0.8), 2: (Relation.G, pytest.approx(0.48))}
    assert network.reach(0, "max-min")[2] == (Relation.G, 0.6)
    assert network.reach(1).keys() == {0, 1, 2, 3}  # broader and then narrower is no relation


@given(st.integers(0, 1000))
def test_lsa_agrees_with_an_exact_decomposition(seed):
    counts = np.random.default_rng(seed).poisson(0.6, (6, 15)).astype(np.float32)
    counts[:, 0] += 1
    counts[0] += 1
    arrays = lsa.fit(Matrix(csr_array(counts), np.arange(15, dtype=np.uint64), []))
    weighted = np.log1p(counts) * arrays["weights"]
    weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
    exact = np.linalg.svd(weighted, compute_uv=False)
    assert arrays["strengths"] == pytest.approx(exact[: len(arrays["strengths"])], abs=1e-3)
    # With no dimension cut, a folded query keeps its cosine with every passage.
    folded = [lsa.Space(arrays).fold_query(dict(enumerate(row))) for row in counts[1:3]]
    assert folded[0] @ folded[1] == pytest.approx(weighted[1] @ weighted[2], abs=0.02)


def test_a_passage_is_found_that_shares_no_word_with_the_question(fill):
    archive = fill(**NOTES)
    for question, name in [
        ("a severe drought", "rain"),
        ("sailors kept ashore by bad weather", "boats"),
        ("marriage", "poem"),
    ]:
        assert archive.search(question, method="keyword") == []
        assert (names(archive.search(question))[0], "meaning" in archive.search(question)[0].by) == (name, True)
    for method in ("expansion", "ufcnl"):
        assert marked(archive.search("seaport", method=method)[0]) == ["harbour"]
    generator = random.Random(0)
    junk = ["".join(generator.choices(string.ascii_lowercase, k=9)) for _ in range(40)]
    assert [text for text in junk if archive.search(text)] == []
    assert all(archive.search("", method=method) == [] for method in METHODS)
    assert names(archive.search("of the"))[0] == "boats"


def test_text_is_searchable_before_it_is_embedded_and_is_embedded_once(archive, folder):
    (folder / "a.txt").write_text(NOTES["rain"])
    archive.add(folder, embeddings=False)
    assert (archive.status()["unembedded"], names(archive.search("wels"))) == (1, ["a"])
    archive.add(folder)
    archive.rebuild()
    assert archive.status()["unembedded"] == 0


def test_other_languages_get_the_multilingual_model(fill):
    archive = fill(
        "fr", a="Il n'a pas plu depuis deux ans et les puits sont vides.", b="Elle a chanté pour le mariage."
    )
    assert names(archive.search("pénurie d'eau"))[0] == "a"


def test_an_archive_teaches_its_own_concepts_in_any_language(fill):
    generator = random.Random(0)
    topics = [
        "geel caano xoolo",
        "doon kalluun dekad",
        "gabay suugaan hees",
        "dagaal askar qori",
        "dugsi macallin buug",
    ]
    lines = (
        json.dumps({"_id": f"{n % 5}-{n}", "text": " ".join(generator.sample(topics[n % 5].split(), 2))})
        for n in range(100)
    )
    archive = fill("so", corpus_jsonl="\n".join(lines))
    assert {(concept.label, concept.source) for concept in archive.concepts("doon")} == {
        ("kalluun", "archive"),
        ("dekad", "archive"),
    }
    hits = archive.search("doon", k=20, method="ufcnl", weak=True)
    assert {hit.id[0] for hit in hits} == {"1"}
    assert "doon" not in hits[-1].text
    assert {hit.id[0] for hit in archive.similar(hits[0])} == {"1"}


SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
:town skos:prefLabel "Xamar"@so ; skos:altLabel "the white pearl" ; skos:broader <regions/1> .
<regions/1> skos:prefLabel "Banaadir" ; skos:broader :town .
"""


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.csv"])
def test_a_users_thesaurus_with_a_cycle_finds_passages(fill, tmp_path, name):
    from rdflib import Graph

    archive = fill(a="We reached the white pearl.", b="Rain in Banaadir.", c="A pearl that was white.")
    sheet = (
        "Places\nTerm;Relation;Other;Degree\nXamar;Synonym;the white pearl\nXamar;BT;Banaadir;0,6\nBanaadir;BT;Xamar"
    )
    (tmp_path / name).write_text(
        {"a.ttl": SKOS, "a.rdf": Graph().parse(data=SKOS).serialize(format="xml"), "a.csv": sheet}[name]
    )
    archive.add_thesaurus(tmp_path / name)
    assert names(archive.search("Xamar", method="expansion"))[0] == "a"
    assert "Banaadir" in [concept.label for concept in archive.concepts("xamar")]
    with Archive() as reopened:
        reopened.remove_thesaurus(name)
    assert archive.search("Xamar", method="expansion") == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "camel,broader,livestock\ngoat,cousin,sheep", "line 2: 'cousin'"),
        ("a.csv", "camel,broader,livestock,1.5", "line 1: the degree"),
        ("a.csv", "camel,broader,livestock\n\ngoat,broader", "line 3 needs"),
        ("a.ttl", SKOS + ':a skos:prefLabel "open\n', "line 4"),
        ("a.ttl", SKOS + "x:a x:b x:c .", "line 4"),
        ("a.rdf", "<a>\n<b>\n</a>", "line 3"),
    ],
)
def test_a_malformed_thesaurus_is_refused_with_its_line(archive, folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(UnreadableError, match=cause):
        archive.add_thesaurus(folder / name)
    assert archive.thesauri() == {}


def test_the_four_relations_from_the_command_line(fill, folder):
    fill(a="The poor have no cattle.", b="The rich have a cow.", c="A poodle barked.")
    assert "poor" in run("concepts", "rich", "--relation", "opposite").stdout
    for word, relation, expected in [
        ("rich", "opposite", "poor"),
        ("dog", "narrower", "poodle"),
        ("cow", "broader", "cattle"),
    ]:
        assert f"[{expected}]" in run("search", word, "--relation", relation, "-k", 1).stdout
    explained = json.loads(run("explain", "a wealthy farmer", "--json").stdout)
    assert explained["unl"].startswith("{unl}\nmod(farmer(")
    assert ("rich", "P") in [(concept["label"][:4], concept["relation"]) for concept in explained["concepts"]]
    assert sum(explained["hits"][0]["evidence"].values()) == pytest.approx(explained["hits"][0]["score"], abs=0.01)
    assert "b.txt" in run("similar", folder / "a.txt").stdout


def test_measures_as_worked_out_on_paper(folder):
    texts = {"d1": "camel camel", "d2": "camel goat", "d3": "fish"}
    (folder / "corpus.jsonl").write_text(
        "\n".join(json.dumps({"_id": name, "text": text}) for name, text in texts.items())
    )
    (folder / "queries.jsonl").write_text(
        "\n".join(json.dumps({"_id": text, "text": text}) for text in ("camel", "zebra", "unjudged"))
    )
    (folder / "qrels").mkdir()
    (folder / "qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\ncamel\td1\t0\ncamel\td2\t1\ncamel\td3\t1\nzebra\td3\t1\n"
    )
    results = evaluate(folder, ["keyword"])
    camel = {name: by_query["camel"] for name, by_query in results.scores["keyword"].items()}
    assert camel["nDCG@10"] == pytest.approx((1 / math.log2(3)) / (1 + 1 / math.log2(3)))
    assert [camel[name] for name in ("MAP", "set precision@10", "set recall@10", "entropy")] == [0.25, 0.5, 0.5, 0.5]
    assert 0.7 < camel["cohesion"] < 1
    printed = json.loads(run("eval", folder, "--method", "keyword,word", "--json").stdout)
    assert (
        printed["queries"],
        printed["methods"]["word"]["measures"]["MAP"],
        printed["methods"]["word"]["p"]["MAP"],
    ) == (2, 0.125, 1)
