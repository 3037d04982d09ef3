"""Questions in one language and passages in another. The sample sentences were written for these tests."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import QUESTION, heard, marked, names, run, spoken, write
from hypothesis import given
from hypothesis import strategies as st

from raadi import Archive, RaadiError, Segment, Transcript, UnreadableError, UsageError
from raadi.exports.transcripts import write as render
from raadi.translation.features import grams_of
from raadi.translation.learning import learn
from raadi.translation.table import directions, merged

SOMALI = {
    "drought": "Abaarta ayaa dishay xoolaha badan, dadkuna biyo ma haystaan.",
    "election": "Madaxweynaha cusub ayaa ku guuleystay doorashada lagu qabtay Muqdisho.",
    "hospital": "Dhakhaatiirta isbitaalka ayaa carruurta siiyay tallaalka.",
    "school": "Ardayda iyo macallimiinta ayaa ku soo laabtay dugsiyada.",
    "floods": "Roobab culus iyo fatahaad ayaa burburiyay guryaha Beledweyne.",
}
ENGLISH = {
    "dry": "The drought killed many animals, and people have no water.",
    "vote": "The new president won the election that was held in Mogadishu.",
    "clinic": "Doctors at the hospital gave the children the vaccine.",
    "father": "My dad went to the market with his brother.",
}
# A made-up language, whose verbs come last and whose plurals end in -lu.
WORDS = {"dog": "wamaki", "goat": "teripo", "woman": "sunafe", "child": "kolobi", "river": "yadeza", "boat": "hiporu"}
VERBS = {"sees": "nemasha", "follows": "guritan", "fears": "zobelin"}


def sentences(count):
    generator = random.Random(0)
    for _ in range(count):
        (one, other), verb = generator.sample(sorted(WORDS), 2), generator.choice(sorted(VERBS))
        opening = generator.choice(["And then", "So it is that", "But as we were there", "If he was with them"])
        yield f"{opening} the {one} {verb} the {other}.", f"{WORDS[one]} {WORDS[other]} {VERBS[verb]}."


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("drought", "drought"),
        ("who won the election?", "election"),
        ("vaccines for children", "hospital"),
        ("physicians", "hospital"),  # through its synonym
        ("heavy rain destroyed houses", "floods"),
        ("Mogadishu", "election"),
        ("what happened in Beledweyn", "floods"),
    ],
)
def test_an_english_question_finds_somali(fill, question, answer):
    assert names(fill("so", **SOMALI).search(question))[0] == answer


def test_a_spoken_english_question_is_heard_as_english_in_a_somali_archive(fill):
    archive = fill("so", **SOMALI)
    assert archive.hear(QUESTION) == "Why did the fishing boats stay in the harbour?"
    assert "abaar" in archive.hear(Path(__file__).parent / "data/somali.opus")


def test_a_somali_question_finds_english(fill):
    archive = fill(**ENGLISH)
    for question, answer in {
        "abaarta iyo biyaha": "dry",
        "doorashada madaxweynaha": "vote",
        "Muqdisho": "vote",
    }.items():
        assert names(archive.search(question))[0] == answer


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("ha", "Likitoci a asibiti sun ba yara magani.", "Shugaban kasa ya lashe zaben."),
        ("sw", "Madaktari hospitalini waliwapa watoto dawa.", "Rais alishinda uchaguzi."),
    ],
)
def test_hausa_and_swahili_are_reached_too(fill, language, right, wrong):
    assert names(fill(language, right=right, wrong=wrong).search("doctors and children"))[0] == "right"


def test_a_hit_and_its_explanation_show_the_translations(fill):
    archive = fill("so", **SOMALI)
    explanation = archive.explain("the president and the election")
    (hit, *_), listed = explanation.hits, {(c.of, c.label): c for c in explanation.concepts}
    assert [(hit.text[begin:end], text) for begin, end, text in hit.glosses] == [
        ("Madaxweynaha", "president"),
        ("doorashada", "election"),
    ]
    assert marked(hit) == ["Madaxweynaha", "doorashada"]
    assert listed["election", "doorashada"].source == "lexicon" and 0.3 < listed["election", "doorashada"].degree <= 1
    assert explanation.hits.absent == ()
    assert "doorashada" in [concept.label for concept in archive.concepts("election")]
    assert "doorashada" not in marked(archive.search("president election", without=["doorashada"])[0])
    assert "[doorashada] (election)" in run("search", "election").stdout


def test_what_the_archive_lacks_gets_no_hit_in_another_language_either(fill):
    archive = fill("so", **SOMALI)
    assert archive.search("laminar flow around a supersonic wing") == []
    hits = archive.search("police xylophones")
    assert (hits.absent, hits.untranslated) == (("police",), ("xylophones",))


def test_a_speaker_filter_holds_across_languages(fill):
    cues = (
        f"00:01.000 --> 00:05.000\n<v Amina>{SOMALI['drought']}\n\n00:05.000 --> 00:09.000\n<v Cali>{SOMALI['school']}"
    )
    archive = fill("so", talk_vtt=f"WEBVTT\n\n{cues}\n")
    assert [marked(hit) for hit in archive.search("drought", where={"speaker": "Amina"})] == [["Abaarta"]]
    assert not any(map(marked, archive.search("drought", where={"speaker": "Cali"}, weak=True)))


def test_a_word_that_is_spelled_the_same_by_chance_is_no_match(fill):
    archive = fill(
        "so", people="Dad badan ayaa yimid suuqa.", news="War cusub ayaa soo baxay.", war="Dagaal ayaa qarxay."
    )
    assert names(archive.search("when did the war break out", weak=True))[0] == "war"
    assert names(archive.search("war cusub"))[0] == "news"


def test_a_mixed_archive_gives_both_languages_and_the_questions_own_first(fill, folder):
    archive = fill(**ENGLISH)
    archive.add([write(folder / f"so/{name}.txt", text) for name, text in SOMALI.items()], language="so")
    assert names(archive.search("doctors gave children a vaccine"))[:2] == ["clinic", "hospital"]
    assert names(archive.search("dhakhaatiirta iyo tallaalka carruurta"))[:2] == ["hospital", "clinic"]
    assert names(archive.search('"the vaccine"')) == ["clinic"]
    assert "election" not in names(archive.search("the president but not the election", weak=True))
    assert "hospital" in names(archive.search("professional", relation="narrower", weak=True))


def test_a_translation_is_found_in_a_rough_transcript(archive):
    rough = {"/a.wav": "waxaa la qabtay door ashada shalay", "/b.wav": "roob ayaa ka da'ay magaalada"}
    transcripts = {name: spoken(text, unsure=text.split()) for name, text in rough.items()}
    somali = {name: Transcript((Segment.of(own.words, "so"),)) for name, own in transcripts.items()}
    (hit, *_) = heard(archive, **somali).search("election")
    assert (hit.path, hit.at) == ("/a.wav", 3)


def test_a_question_crosses_between_the_languages_of_the_multilingual_model(fill, folder):
    archive = fill(**ENGLISH)
    french = {"pont": "Le vieux pont s'est effondré pendant la tempête.", "pain": "Le boulanger vend du pain le matin."}
    archive.add([write(folder / f"fr/{name}.txt", text) for name, text in french.items()], language="fr")
    assert names(archive.search("when did the bridge collapse"))[0] == "pont"
    assert names(archive.search("qui a vacciné les enfants"))[0] == "clinic"
    assert names(archive.search("¿quién vende pan por la mañana?"))[0] == "pain"


def test_a_gloss_is_word_by_word(fill, folder):
    archive = fill("so", **SOMALI)
    text = SOMALI["election"]
    glosses = {text[begin:end]: word for begin, end, word in archive.gloss(text, "so")}
    assert glosses.items() >= {"Madaxweynaha": "president", "cusub": "new", "Muqdisho": "mogadishu"}.items()
    assert "ayaa" not in glosses
    assert "cusub (new)" in run("gloss", folder / "election.txt").stdout
    assert "cusub (new)" in run("search", "doorashada", "--gloss").stdout
    with pytest.raises(UsageError, match="no table"):
        archive.gloss("bonjour", "fr")


def test_a_users_pairs_make_a_language_searchable_and_are_backed_up(fill, folder, tmp_path):
    archive = fill("qaa", dogs="wamakilu teripo guritan.", boats="kolobi hiporu nemasha.")
    assert archive.search("a child and a boat") == []
    pairs = write(tmp_path / "pairs.tsv", "".join(f"{other}\t{english}\n" for english, other in sentences(600)))
    assert "600 pairs" in run("lexicon", pairs, "--languages", "qaa,en").stderr
    assert json.loads(run("lexicon", "--json").stdout) == [
        {"name": "pairs.tsv", "languages": ["en", "qaa"], "pairs": 600}
    ]
    archive.export(tmp_path / "backup")
    with Archive(tmp_path / "copy") as copy:
        copy.restore(tmp_path / "backup")
        for opened in (archive, copy):
            assert names(opened.search("a child and a boat"))[0] == "boats"
            assert marked(opened.search("dogs")[0]) == ["wamakilu"]
            assert opened.explain("the dog follows the goat").reasons[0]["evidence"]["distilled"] > 0.5
    run("lexicon", "pairs.tsv", "--remove")
    assert archive.search("a child and a boat") == []


def test_a_word_list_adds_to_a_shipped_table(fill, tmp_path):
    archive = fill("so", well="Qaalinta ayaa ceelka tagtay.", **SOMALI)
    archive.add_lexicon(
        write(tmp_path / "words.csv", "English;Somali;Kind\nheifer (young);qaalin|qaalinta;noun\n"), "en,so"
    )
    assert marked(archive.search("heifer")[0]) == ["Qaalinta"]
    assert names(archive.search("drought"))[0] == "drought"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("one\ntwo\nthree\n", "two columns"),
        ("a,b\nWell, yes,Haa\n", "line 2 has more columns"),
        ("".join(f"{so}\t{en}\n" for so, en in zip(SOMALI.values(), ENGLISH.values(), strict=False)), "order so,en"),
        ("a\tb\n" * 30_001, "limit of 30,000"),
    ],
    ids=["one column", "stray comma", "swapped", "too many"],
)
def test_a_bad_sheet_of_pairs_is_refused_whole(archive, tmp_path, text, cause):
    good = write(tmp_path / "good.tsv", "camel\tgeel\n")
    with pytest.raises(UnreadableError, match=cause):
        archive.add_lexicon([good, write(tmp_path / "bad.csv", text)], "en,so")
    assert archive.lexicons() == []
    with pytest.raises(UsageError, match="two languages"):
        archive.add_lexicon(good, "en")
    with pytest.raises(RaadiError, match="no lexicon"):
        archive.remove_lexicon("good.tsv")


def test_translation_tiers_teach_the_archive_until_they_are_removed(archive, folder):
    segments = [
        Segment(text, 3 * n, 3 * n + 2, tier=tier)
        for n, pair in enumerate(sentences(40))
        for tier, text in zip(("translation", "speech"), pair, strict=True)
    ]
    eaf = write(folder / "story.eaf", render(Transcript(tuple(segments)), "eaf", Path("story.wav")))
    write(folder / "untranslated.txt", "sunafe yadeza zobelin.")
    archive.add(folder, language="qaa")
    (hit,) = archive.search("the woman fears the river", under=folder / "untranslated.txt")
    assert [text for *_, text in hit.glosses] == ["woman", "river", "fears"]
    archive.remove(eaf, forget=True)
    assert archive.search("the woman fears the river") == []


def test_model_one_finds_the_words_of_a_language_in_another_order():
    arrays = learn(sentences(60), ["en", "qaa"])
    for table in (arrays, merged([arrays, learn([("fish", "lubo")], ["en", "qaa"])], ["en", "qaa"])):
        forward, backward = directions(table, ["en", "qaa"]).values()
        for english, other in (WORDS | VERBS).items():
            assert (forward.likeliest(english)[0][0], backward.likeliest(other)[0][0]) == (other, english)
    assert forward.likeliest("fish")[0][0] == "lubo"
    assert learn([("...", "lubo")], ["en", "qaa"]) is None


@given(st.lists(st.text("abɗሀ", min_size=1, max_size=9), min_size=1, max_size=6))
def test_two_words_share_as_many_features_as_runs_of_letters(words):
    def runs(word):
        return {f" {word} "[at : at + n] for n in (4, 6) for at in range(len(word) + 3 - n)} | {(word,)}

    features = grams_of(" ".join(words))
    keys = [set(features.keys[features.of(np.array([n]))].tolist()) for n in range(len(words))]
    for word, own in zip(words, keys, strict=True):
        assert len(own & keys[0]) == len(runs(word) & runs(words[0]))


def test_tone_marks_count_only_in_a_quotation(fill):
    archive = fill("yo", car="Ọkọ̀ mi dé.", hoe="Ọkọ́ mi dé.", bare="Oko mi de.")
    assert len(archive.search("ọkọ̀")) == len(archive.find("ọkọ̀")) == len(archive.search('"oko mi"')) == 3
    assert names(archive.search('"ọkọ̀ mi"')) == names(archive.find('"Ọkọ̀"')) == ["car"]
    assert sorted(names(archive.search('mi -"ọkọ̀"'))) == ["bare", "hoe"]
