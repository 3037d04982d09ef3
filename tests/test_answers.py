"""Search in conversations: the reply and not the question, honest silence, and what may stand for a word."""

import json

import pytest
from conftest import TINY, heard, marked, names, run, spoken, srt, tape, write
from hypothesis import given
from hypothesis import strategies as st

from raadi import Segment, Transcript, UsageError, evaluate
from raadi.concepts.cross_encoder import cross_encoder
from raadi.evaluation.measures import holm
from raadi.language import profile
from raadi.models.known import MODELS, RERANKER
from raadi.readers.dates import interval
from raadi.store.passages import blocks_of, passages

INTERVIEW = [
    ("Hodan", "Where was your father born?"),
    ("Cali", "Near the river, in a village of ten houses."),
    ("Hodan", "What did your father do?"),
    ("Cali", "Um. He drove a lorry for the post office. My mother kept goats."),
    ("Hodan", "Did you ever see the lighthouse?"),
    ("Cali", "Never."),
]
NOTES = {
    "rain": "No rain fell for two years, and the wells and pastures dried up.",
    "boats": "The fishing boats stayed in the harbour because of the storm.",
    "poem": "She recited a long poem about love at the wedding.",
}


def vtt(cues):
    return "WEBVTT\n\n" + srt(*((5 * n, 5 * n + 4, f"<v {who}>{text}") for n, (who, text) in enumerate(cues)))


def answer(hit):
    return hit.text[slice(*hit.answer)]


@pytest.mark.parametrize("rerank", [True, False])
def test_a_question_in_an_interview_leads_to_its_reply(fill, rerank):
    hit = fill(a_vtt=vtt(INTERVIEW), **NOTES).search("did he see the lighthouse", rerank=rerank)[0]
    assert (answer(hit), hit.speaker, hit.play_at, 20 < hit.at < 24) == ("Never.", "Cali", 25, True)
    assert [speaker for _, speaker in hit.turns] == [speaker for speaker, _ in INTERVIEW]
    assert [
        hit.text[offset:].startswith(text) for (offset, _), (_, text) in zip(hit.turns, INTERVIEW, strict=True)
    ] == [True] * 6


def test_the_cross_encoder_tells_two_questions_with_the_same_word_apart(fill):
    hit = fill(a_vtt=vtt(INTERVIEW), **NOTES).search("what was his father's job")[0]
    assert (answer(hit), hit.speaker) == ("He drove a lorry for the post office.", "Cali")


def test_playback_begins_with_the_sentence_and_not_after_its_name(archive):
    heard(archive, a=spoken("It was dark. Mr. Fitzooth sprang up at once. Nobody was there."))
    for hit in (archive.search("who sprang up at once")[0], archive.find("sprang")[0]):
        assert (answer(hit), hit.play_at, hit.at) == ("Mr. Fitzooth sprang up at once.", 3, 5)


@pytest.mark.parametrize("method", ["fused", "keyword", "ufcnl", "root"])
def test_with_a_speaker_filter_only_that_speakers_words_match(fill, method):
    archive = fill(a_vtt=vtt(INTERVIEW), **NOTES)
    for query in ("lighthouse", '"the lighthouse"'):
        assert archive.search(query, method=method, where={"speaker": "Cali"}) == []
        assert [hit.speaker for hit in archive.search(query, method=method, where={"speaker": "Hodan"})] == ["Hodan"]
    assert archive.find("father", where={"speaker": "Cali"}) == []
    assert [hit.speaker for hit in archive.find("father") + archive.find("goats")] == ["Hodan", "Hodan", "Cali"]


def test_a_speaker_whom_the_question_names_is_preferred(fill):
    archive = fill(**{f"{name}_vtt": vtt([(name, "The price of rice has risen.")]) for name in ("Cali", "Hodan")})
    for name in ("Cali", "Hodan"):
        assert archive.search(f"what did {name} say about the price of rice")[0].speaker == name


@given(
    st.lists(st.tuples(st.sampled_from("AB"), st.sampled_from(["Why is that so?", "It is.", "so " * 90])), min_size=1),
    st.booleans(),
)
def test_each_word_of_a_passage_keeps_its_speaker(cues, timed):
    segments = [
        Segment(text.strip(), *((n, n + 1) if timed else ()), speaker=speaker) for n, (speaker, text) in enumerate(cues)
    ]
    found = [
        (speaker, word)
        for block, cuts in (blocks_of(segments) if timed else [(segments, [])])
        for passage in passages(block, cuts)
        for (begin, speaker), (end, _) in zip(passage.turns, [*passage.turns[1:], (None, None)], strict=True)
        for word in passage.text[begin:end].split()
    ]
    assert found == [(speaker, word) for speaker, text in cues for word in text.split()]


def test_no_cut_parts_a_question_from_its_reply():
    texts = ["And what happened after that?", "We walked on for many days until we came to the river and rested."] * 40
    segments = [Segment(text, 3 * n, 3 * n + 3, speaker="AB"[n % 2]) for n, text in enumerate(texts)]
    split = [passage for block, cuts in blocks_of(segments) for passage in passages(block, cuts)]
    assert len(split) > 5 and all(passage.text.endswith("rested.") for passage in split)


def test_an_absent_subject_gets_no_hits_and_its_missing_words_are_named(fill):
    archive, question = fill(a_vtt=vtt(INTERVIEW), **NOTES), "Which team won the Super Bowl two years ago?"
    hits, everything = archive.search(question), archive.search(question, weak=True)
    assert (hits, hits.weaker, hits.absent) == ([], len(everything), ("team", "won", "Super", "Bowl", "ago"))
    assert [name for name, _ in archive.rank(question)] == [hit.id for hit in everything] != []
    assert (
        max(hit.confidence for hit in everything) < 0.1 < 0.5 < archive.search("why did the boats stay")[0].confidence
    )
    messages = run("search", question).stderr
    assert "Nowhere in the archive: team, won" in messages and "not shown; --all shows" in messages
    assert len(json.loads(run("search", question, "--all", "--no-rerank", "--json").stdout)) == len(everything)


def test_a_timed_hit_comes_before_a_row_that_repeats_its_words(fill, folder):
    tape(folder / "a.wav", 1)
    archive = fill(
        a_srt=srt((0, 11, "That year the long drought came and took half of our herd.")),
        b_csv="file,title\na.wav,Drought",
    )
    assert [(hit.tier, hit.at is None) for hit in archive.search("drought")] == [(None, False), ("metadata", True)]
    assert archive.search("drought", k=1)[0].tier is None


def test_only_words_that_explain_a_hit_are_marked(fill):
    archive = fill(a="We go and we move, and then we run home.", b="Mr Brown did not mind the miners.")
    fill("fr", c="Le chef de la police a vu le discours de Marine Le Pen et les autres.")
    assert [marked(archive.search(query)[0]) for query in ("run", "miners")] == [["run"], ["miners"]]
    assert " ".join(marked(archive.search("Marine Le Pen")[0])) in ("Marine Le Pen", "Marine Pen")


def test_only_a_plain_exclusion_excludes(fill):
    archive = fill(
        a="That year the children were not in school.", b="The children played.", c="All came except the children."
    )
    for query in ("the children were not in school", "children not at school", "children without school"):
        assert names(archive.search(query))[0] == "a"
    for query in ("children but not in school", "children except school", "children -school", 'children -"in school"'):
        assert "a" not in names(archive.search(query, weak=True)) != []
    assert names(archive.search("all came except the children"))[0] == "c"


def test_what_a_person_typed_is_found_in_other_spellings_only(fill):
    lines = ["We might go.", "I ran to get the iron.", "It was World War I.", "Muhammad saw the colour of Hargeysa."]
    archive = fill(a_vtt=vtt(("Cali", line) for line in lines))
    for term in ("MIT", "Iran", "World War II", "World War 2"):
        assert archive.find(term) == [], term
    assert archive.search("MIT") == archive.search("Iran") == []
    for term, written in [("Muhammed", "Muhammad"), ("color", "colour"), ("Hargeisa", "Hargeysa")]:
        assert [marked(hit) for hit in archive.find(term)] == [[written]]


def test_a_number_is_never_taken_for_another(archive):
    heard(archive, a=spoken("it was after world war I and before flight 94", ["I", "94"]))
    assert archive.find("World War II") == archive.find("flight 93") == []


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Nkrumah", "and Kruma"),
        ("Nkrumah", "Nakruma"),
        ("Xhosa", "Kosa"),
        ("Xhosa", "Zosa"),
        ("Krzyzewski", "Krizewski"),
    ],
)
def test_a_name_with_unusual_letters_is_found_misheard(archive, name, written):
    heard(archive, a=spoken(f"we then went to see {written} again", written.split()), b=spoken("nothing of note"))
    assert [hit.id for hit in archive.search(name)] == ["a"]


def test_one_spelling_gets_one_verdict_however_sure_the_recogniser_was(archive):
    heard(archive, a=spoken("said Warrington", ["Warrington"]), b=spoken("cried Warrington"))
    assert [hit.id for hit in archive.find("Warrenton")] == ["a", "b"]


def test_broader_and_narrower_go_to_any_depth(fill):
    archive = fill(
        a="They sold bananas.", b="Malaria came back.", c="The cattle died.", d="An animal came.",
        e="We alter, supply and change.", f="The rich left.", g="It is a strange device.",
    )  # fmt: skip
    for word, relation, expected in [
        *(("fruit", "narrower", "bananas"), ("disease", "narrower", "Malaria"), ("livestock", "narrower", "cattle")),
        *(("camel", "broader", "animal"), ("weapon", "broader", "device"), ("poor", "opposite", "rich")),
    ]:
        assert [marked(hit) for hit in archive.search(word, relation=relation)] == [[expected]]


def test_dates_are_intervals(fill, folder):
    rows = "file,date\na.txt,1976\nb.txt,1980-03-02\nc.txt,spring 1969\nd.txt,1968-1971"
    archive = fill(a="rain", b="rain fell", c="rain came", d="rain went", sheet_csv=rows)
    for wanted, found in {
        **dict.fromkeys(["1974-1979", "1974 to 1979", "1974–79", "1976-01..1976-12", "June 1976"], "a"),
        **{"1970s": "ad", "..1969": "cd", "1980-03..": "b", "between 1950 and 1960": ""},
    }.items():
        assert "".join(sorted(names(archive.find("rain", where={"date": wanted})))) == found, wanted
    for unreadable in ("last year", "1979..1974", "..", "1974-13-01"):
        with pytest.raises(UsageError):
            archive.find("rain", where={"date": unreadable})


@given(st.dates(), st.dates())
def test_a_range_of_iso_dates_is_read_as_it_is(one, other):
    first, last = sorted([one.isoformat(), other.isoformat()])
    assert interval(f"{first}..{last}") == interval(f"{first} to {last}") == (first, last)


def test_a_repeated_quotation_is_sought_once_and_too_many_are_refused(fill):
    archive = fill(**NOTES)
    assert len(archive.ranking('"the" ' * 1600).occurrences) == len(archive.ranking('"the"').occurrences)
    with pytest.raises(UsageError, match="at most 30 different"):
        archive.search(" ".join(f'"word{number}"' for number in range(31)))


def test_the_end_of_a_long_passage_is_embedded_too(fill):
    filler = "".join(f"Item {number}-{number * 7}: xq{number}z. " for number in range(60))
    archive = fill(a=filler + NOTES["boats"] * 3, b=filler + NOTES["poem"] * 3)
    assert archive.status()["passages"] == 2
    for question, name in [("sailors kept ashore by bad weather", 0), ("verses for a marriage", 1)]:
        assert archive.ranking(question).signals["dense"].argmax() == name


def test_the_cross_encoder_agrees_with_transformers():
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name, question = MODELS[RERANKER].repository, "why did the boats stay in"
    pairs = AutoTokenizer.from_pretrained(name)([question] * 3, list(NOTES.values()), padding=True, return_tensors="pt")
    expected = AutoModelForSequenceClassification.from_pretrained(name)(**pairs).logits[:, 0].tolist()
    judged = cross_encoder().judge(question, [[text] for text in NOTES.values()])
    assert [logit for logit, _ in judged] == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(("model", "split"), [("somali", ["garbahaarreyga"]), (TINY, ["dalka"])])
def test_hybrid_splits_what_the_recognisers_lexicon_lacks_or_else_what_the_archive_lacks(archive, model, split):
    heard(archive, model, a=Transcript((Segment("garbahaarreyga", 0, 1, language="so"),)))
    terms = archive.ranking("dalka garbahaarreyga", method="hybrid").analysis.split["so"]
    assert terms == profile("so").terms(" ".join(split))


def test_holm_as_worked_out_on_paper():
    assert holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": None}) == pytest.approx(
        {"a": 0.03, "b": 0.06, "c": 0.06, "d": None}
    )


JUDGED = [  # a passage, and a question that shares few of its words
    ("No rain fell for two years, and the wells and pastures dried up.", "when was the drought"),
    ("The fishing boats stayed in the harbour because of the storm.", "why did the fishermen not sail"),
    ("She recited a long poem about love at the wedding.", "verses spoken at a marriage"),
    ("My father drove a lorry between the port and the capital.", "what was his dad's job"),
    ("we walked twelve days to garba harrey with the goats", "journey to Garbahaarrey"),
    ("The school had one teacher, and we wrote on wooden boards.", "how were children taught"),
    ("Measles killed many infants before the clinic opened.", "which illness did babies die of"),
    ("Rice cost three shillings a kilo, and sugar cost five.", "food prices"),
    ("Soldiers came at night and burned the houses by the bridge.", "attack on the village"),
    ("Everyone gathered round the one radio to hear the news.", "listening to broadcasts together"),
    ("The locusts ate the sorghum a week before the harvest.", "insects that destroyed the crops"),
    ("Women wove mats from palm leaves and sold them in town.", "how did mothers earn money from crafts"),
]


def test_quality_stays_above_a_floor_and_a_query_does_not_find_itself(folder):
    def lines(texts):
        return "\n".join(json.dumps({"_id": name, "text": text}) for name, text in texts)

    questions = [(f"q{number}", question) for number, (_, question) in enumerate(JUDGED)]
    write(folder / "corpus.jsonl", lines([*((f"d{n}", text) for n, (text, _) in enumerate(JUDGED)), *questions[:3]]))
    write(folder / "queries.jsonl", lines(questions))
    write(folder / "qrels/test.tsv", "".join(f"q{number}\td{number}\t1\n" for number in range(len(JUDGED))))
    results = evaluate(folder, ["keyword", "fused"], language="en")
    assert results.mean("keyword", "MAP") < 0.4 < 0.9 < results.mean("fused", "MAP")
