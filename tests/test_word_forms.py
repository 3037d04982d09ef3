"""One thing written in several ways. `find` and `search` must agree on each."""

import pytest
from conftest import marked, names, write

ENGLISH = {
    "dotted": "He left the U.N. for the U. K. and the U.S. in the eighties, after World War Two.",
    "plain": "The BBC paid $20 million in the 1980s for a film on World War II and Henry VIII.",
    "first": "World War I ended, and on that day I ran an IT firm for twenty pounds.",
    "common": "They told us that it was too late.",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("UN", ["dotted"]),
        ("UK", ["dotted"]),
        ("US", ["dotted"]),
        ("B.B.C.", ["plain"]),
        ("IT", ["first"]),
        ('"twenty million dollars"', ["plain"]),
        ('"£20"', ["first"]),
        ('"World War 2"', ["dotted", "plain"]),
        ('"world war ii"', ["dotted", "plain"]),
        ('"World War 1"', ["first"]),
        ('"day one"', []),
        ('"Henry 8"', ["plain"]),
        ("eighties", ["dotted", "plain"]),
        ("1980s", ["dotted", "plain"]),
        ('"an it firm"', ["first"]),
    ],
)
def test_acronyms_and_numbers(fill, query, expected):
    archive = fill(**ENGLISH)
    assert sorted(names(archive.find(query))) == expected
    assert sorted(names(hit for hit in archive.search(query, rerank=False) if "word" in hit.by)) == expected


@pytest.mark.parametrize(
    ("language", "text", "found", "absent"),
    [
        ("de", "Die Trinkwasserversorgung der Dorfschule stand im Kalender der Großmütter.",
         ["Wasser", "Trinkwasser", "Versorgung", "Dorf", "Schulen", "Mutter"], ["Ende", "Sorgen"]),
        ("nl", "De drinkwatervoorziening van de dorpsschool was slecht.", ["water", "dorp", "school"], ["rink"]),
        ("sv", "Vi gick från järnvägsstationen till fiskebåten.", ["järnväg", "station", "båt"], ["iske"]),
        ("da", "Vi boede ved landsbyskolen.", ["landsby", "skole"], ["ands"]),
        ("ar", "سكنا بالقاهرة وكان الجفاف شديدا ومدرستنا مغلقة", ["القاهرة", "جفاف", "مدرسة"], ["غلق"]),
        ("he", "אחרי המלחמה עברנו לירושלים ובקיבוץ", ["מלחמה", "ירושלים", "הקיבוץ"], ["רושל"]),
        ("ko", "우리는 낙타를 데리고 서울에서 강으로 갔습니다", ["낙타", "서울", "낙타는", "강"], ["데리"]),
    ],
)  # fmt: skip
def test_compounds_and_particles(fill, language, text, found, absent):
    archive = fill(language, a=text)
    for word in found:
        (place,), (hit,) = archive.find(word), archive.search(word, method="keyword")
        assert marked(place) == marked(hit) != [], word
        assert archive.search(word).absent == ()
    assert [word for word in absent if archive.find(word)] == []


def test_the_word_itself_comes_before_its_compounds_and_alone_in_a_quotation(fill):
    archive = fill("de", part="Die Wasserleitung war kaputt.", whole="Das Wasser war kalt.", other="Es regnete.")
    assert names(archive.search("Wasser", method="keyword")) == names(archive.find("Wasser")) == ["whole", "part"]
    assert names(archive.search('"Wasser"')) == names(archive.find('"Wasser"')) == ["whole"]


def test_a_thesaurus_label_keeps_to_its_language(fill, folder, tmp_path):
    archive = fill(bread="We baked the bread in the morning.", ache="The pain in his leg was bad.")
    labels = '<a> s:prefLabel "bread"@en, "pain"@fr, "Brot"@de-AT . <b> s:prefLabel "pain"@en, "douleur"@fr .'
    archive.add_thesaurus(write(tmp_path / "a.ttl", f"@prefix s: <http://www.w3.org/2004/02/skos/core#> . {labels}"))
    found = {word: names(archive.search(word)) for word in ("pain", "bread", "douleur", "Brot")}
    assert found == {"pain": ["ache"], "bread": ["bread"], "douleur": ["ache"], "Brot": ["bread"]}
