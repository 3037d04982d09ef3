import json
import shutil
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from conftest import DROUGHT, HARBOUR, TINY, names, silence, srt, write_audio
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid
from pympi import Eaf

from raadi import Segment, Transcript, UnreadableError, Word
from raadi.alignment import align
from raadi.exports.transcripts import write
from raadi.readers import read

TRS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE Trans SYSTEM "trans-14.dtd">
<Trans audio_filename="tape"><Speakers><Speaker id="a" name="Amina"/><Speaker id="b" name="Cali"/></Speakers>
<Episode><Section><Turn speaker="a" startTime="0" endTime="6"><Sync time="0"/>the wells<Event desc="noise"/>ran dry
<Sync time="4"/>in June</Turn>
<Turn speaker="a b" startTime="6" endTime="8"><Sync time="6"/><Who nb="1"/>so we left<Who nb="2"/>yes</Turn>
</Section></Episode></Trans>"""
EAF = """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///Volumes/Other%20disk/My%20Tape.wav"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="5000"/></TIME_ORDER>
<TIER TIER_ID="gloss" PARENT_REF="said"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="g1" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>the</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="g2" ANNOTATION_REF="a1"><ANNOTATION_VALUE>drought</ANNOTATION_VALUE></REF_ANNOTATION>
</ANNOTATION></TIER><TIER TIER_ID="said" PARTICIPANT="Amina"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>abaarta</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""
GRID = '"ooTextFile"\n"TextGrid"\n0 9 <exists> 2\n"IntervalTier" "said" 0 9 2\n0 1 ""\n1 2.5 "item [1] ""said""\nhe"\n'
GRID += '"TextTier" "bell" 0 9 1 ! a comment 7\n4e0 "ding"\n'
CTM = ";; comment\ntape 1 1.5 0.5 wells 0.4\ntape 1 1.0 0.5 the NA\ntape 1 2 0.1 <eps>\n"
OHMS = """<ROOT xmlns="https://www.weareavp.com/nunncenter/ohms"><record id="1"><date value="1974-08-02"/>
<title>The long dry season</title><interviewee>Amina</interviewee><media_url>https://example.org/a/tape.mp3</media_url>
<sync>1:|2(3)</sync><transcript>CALI: What happened?
AMINA: Well, wells ran dry.</transcript>
<index><point><time>90</time><title>Leaving home</title></point></index></record></ROOT>"""
WHISPER = json.dumps(
    {"language": "en", "segments": [{"start": 1, "end": 3, "text": " In 1974.", "speaker": "A", "words": [
        {"word": "In", "start": 1, "end": 2, "score": 0.5}, {"word": "1974."}]}]}
)  # fmt: skip
SAMPLES = {"trs": TRS, "eaf": EAF, "TextGrid": GRID, "ctm": CTM, "xml": OHMS, "json": WHISPER}


def rows(segments):
    return [(segment.start, segment.end, segment.speaker, segment.tier, segment.text) for segment in segments]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("trs", [(0, 4, "Amina", None, "the wells ran dry"), (4, 6, "Amina", None, "in June"),
                 (6, 8, "Amina", None, "so we left"), (6, 8, "Cali", None, "yes")]),
        ("eaf", [(1, 3, None, "gloss", "the drought"), (1, 3, "Amina", "said", "abaarta")]),
        ("TextGrid", [(1, 2.5, None, "said", 'item [1] "said" he'), (4, 4, None, "bell", "ding")]),
        ("ctm", [(1, 2, None, None, "the wells")]),
        ("json", [(1, 3, "A", None, "In 1974.")]),
        ("xml", [(0, 1.75, "CALI", None, "What happened?"), (1.75, 2.375, "AMINA", None, "Well,"),
                 (60, 61.167, "AMINA", None, "wells ran dry."), (90, 90, None, "index", "Leaving home")]),
    ],
)  # fmt: skip
def test_each_format_keeps_times_speakers_and_tiers(folder, kind, expected, encoding):
    (folder / f"a.{kind}").write_text(SAMPLES[kind], encoding, newline="\r\n")
    assert rows(read(folder / f"a.{kind}")[0].segments) == expected


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_a_damaged_transcript_is_read_or_refused_but_never_crashes(tmp_path_factory, kind, data):
    text = SAMPLES[kind]
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.sampled_from(["", "-", "9e999", "nan", '"', "\n", "<", "null", "[", " 99999999999 "]))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 12)) :]
    file = tmp_path_factory.getbasetemp() / f"damaged.{kind}"
    file.write_text(text, "utf-8")
    try:
        segments = [segment for transcript in read(file) for segment in transcript.segments]
    except UnreadableError as error:
        assert "\n" not in str(error)
    else:
        assert all(
            segment.text and (segment.start is None or 0 <= segment.start <= segment.end < 1e7) for segment in segments
        )


texts = st.lists(
    st.sampled_from(["ɗaya", '"a"', "<b>", "&", "1974", "مرحبا", "x=1", "text"]), min_size=1, max_size=4
).map(" ".join)


@given(
    st.lists(st.tuples(st.integers(1, 400), texts, st.sampled_from(["Amina", "Cali O'Neil"])), min_size=1, max_size=6),
    st.sampled_from(["json", "eaf", "textgrid", "ctm", "vtt"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, cues, kind):
    segments = [Segment(text, 9 * n, 9 * n + length / 100, speaker=who) for n, (length, text, who) in enumerate(cues)]
    file = tmp_path_factory.getbasetemp() / f"round.{kind}"
    file.write_text(
        write(Transcript(tuple(segments)), kind, Path("my tape.wav")), "utf-8-sig" if kind != "eaf" else "utf-8"
    )
    found = read(file)[0].segments
    assert [segment.text for segment in found] == [segment.text for segment in segments]
    assert [t for segment in found for t in (segment.start, segment.end)] == pytest.approx(
        [t for segment in segments for t in (segment.start, segment.end)], abs=0.016
    )
    assert kind == "ctm" or [segment.speaker or segment.tier for segment in found] == [
        segment.speaker for segment in segments
    ]


def test_the_fields_own_libraries_open_what_is_written(folder):
    transcript = Transcript((Segment("one", 1, 3, speaker="A"), Segment("two", 2, 4, speaker="A")))
    for kind in ("eaf", "textgrid"):
        (folder / kind).write_text(write(transcript, kind), "utf-8")
    assert Eaf(folder / "eaf").get_annotation_data_for_tier("A 2") == [(2000, 4000, "two")]
    assert tuple(textgrid.openTextgrid(folder / "textgrid", False).getTier("A").entries[0]) == (1, 3, "one")


@pytest.mark.parametrize("body", ["&i;", "<a>" * 1000 + "</a>" * 1000, "&secret;"])
def test_xml_that_multiplies_nests_or_reaches_out_is_refused(folder, body):
    (folder / "secret").write_text("password")
    entities = "".join(f'<!ENTITY {new} "{f"&{old};" * 20}">' for old, new in zip("abcdefgh", "bcdefghi", strict=True))
    kinds = f'<!ENTITY a "aaaaaaaaaa">{entities}<!ENTITY secret SYSTEM "{(folder / "secret").as_uri()}">'
    (folder / "a.trs").write_text(
        f'<!DOCTYPE Trans [{kinds}]><Trans><Turn startTime="0" endTime="1">{body}</Turn></Trans>'
    )
    with pytest.raises(UnreadableError, match="line 1"):
        read(folder / "a.trs")


def test_transcripts_find_their_recordings_by_link_or_by_name(archive, folder):
    for name in ("audio/my tape.MP3", "audio/other.opus", "audio/third.opus", "a/twin.opus", "b/twin.opus"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(HARBOUR, folder / name)
    (folder / "text").mkdir()
    (folder / "text/notes.eaf").write_text(EAF)
    (folder / "text/other.en.srt").write_text(srt((1, 2, "pelican")))
    (folder / "text/all.ctm").write_text("third 1 1 1 flamingo\nlost 1 1 1 zebra\n")
    (folder / "text/twin.srt").write_text(srt((1, 2, "ostrich")))
    (folder / "a/third.srt").write_text(srt((1, 2, "stray")))
    (folder / "text/settings.json").write_text('{"colour": "pelican"}')
    assert not archive.add(folder, transcripts_only=True).failed
    for _ in range(2):
        found = {
            word: [Path(hit.path).name for hit in archive.find(word)]
            for word in ("abaarta", "pelican", "flamingo", "zebra", "ostrich")
        }
        assert list(found.values()) == [["my tape.MP3"], ["other.opus"], ["third.opus"], ["all.ctm"], ["twin.srt"]]
        assert archive.add(folder / "audio", transcripts_only=True).indexed == []
    assert Path(archive.find("stray")[0].path).name == "third.srt"
    (hit,) = archive.find("abaarta")
    assert (hit.speaker, hit.tier) == ("Amina", "said")


def test_speakers_and_an_ohms_record_can_be_filtered_on(archive, folder):
    shutil.copy(HARBOUR, folder / "tape.opus")
    (folder / "interview.xml").write_text(OHMS)
    archive.add(folder)
    assert [hit.at for hit in archive.find("dry", where={"speaker": "amina", "date": "1974"}) if hit.at] == [60.78]
    assert archive.find("happened", where={"speaker": "amina"}) == []
    assert archive.find("leaving")[0].metadata["title"] == "The long dry season"


def test_one_transcript_in_several_formats_is_indexed_once(archive, folder):
    write_audio(folder / "tape.wav", silence(5))
    for suffix, text in {"json": WHISPER, "srt": srt((1, 3, "In 1974.")), "txt": "In 1974."}.items():
        (folder / f"tape.{suffix}").write_text(text)
    assert archive.add(folder).recognised == []
    assert archive.transcript(folder / "tape.wav").words == [Word(" In", 1, 2, 0.5), Word(" 1974.", 2, 2, 1)]
    assert archive.status()["passages"] == 1


def test_an_untimed_transcript_takes_its_times_from_the_tape(archive, folder):
    for name in ("tape", "plain", "noted"):
        shutil.copy(DROUGHT, folder / f"{name}.opus")
    document = docx.Document()
    document.add_paragraph("AMINA: In the summer of 1974 the wells ran dry, and the herders began to move.")
    document.add_paragraph(
        "CALI: Many families walked for twelve days to reach Garbahaarrey, where the river had water."
    )
    document.save(folder / "tape.docx")
    (folder / "noted.txt").write_text("This cassette was bought at a market in Djibouti, and its label is missing.")
    archive.add(folder, transcripts_only=True)
    assert [(hit.at, *names([hit])) for hit in archive.find("Garbahaarrey")] == [(None, "tape")]

    archive.add(folder, model=TINY)
    (hit,), (plain,) = (archive.find("walked", under=folder / f"{name}.opus") for name in ("tape", "plain"))
    assert (hit.speaker, hit.at) == ("CALI", pytest.approx(plain.at, abs=0.1))
    assert archive.find('"Garbahaarrey"')[0].at > hit.at
    assert sorted(names(archive.find("camels"))) == ["noted", "plain", "tape"]  # where the typist left off
    assert [(hit.at, hit.tier) for hit in archive.find("Djibouti")] == [(None, "noted.txt")]


@given(st.randoms(use_true_random=True), st.integers(0, 300))
def test_alignment_survives_misheard_words_and_a_late_start(generator, skipped):
    said = ["".join(generator.choices("abdeiklmnorstu", k=generator.randint(2, 8))) for _ in range(600)]
    misheard = [word if generator.random() < 0.6 else "".join(generator.sample(word, len(word))) for word in said]
    heard = [Segment.of([Word(f" {word}", n, n + 0.9) for n, word in enumerate(misheard)])]
    words = Transcript(tuple(align([Segment(" ".join(said[skipped:]))], heard))).words
    assert [word.text.strip() for word in words] == said[skipped:]
    assert sum(abs(word.start - n) < 1 for n, word in enumerate(words, skipped)) > 0.93 * len(words)
    assert align([replace(Segment(" ".join(word[::-1] for word in reversed(said))))], heard) is None
