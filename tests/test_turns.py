"""Transcripts as the tools that people use write them. The names are invented."""

import json
import shutil
import zipfile
from pathlib import Path

import docx
import numpy as np
import pytest
from conftest import DROUGHT, DROUGHT_CUES, HARBOUR, TINY, silence, sound, srt, tape, write, write_audio
from hypothesis import given
from hypothesis import strategies as st

from raadi import UnreadableError
from raadi.readers import read
from raadi.readers.text import Body
from raadi.readers.transcripts import typed

TURNS = [
    (5, "Ada Stone", "We left at 10:30 that day."),
    (40, "Ben van Dijk", "And who repaired the windmill?"),
    (70, "Ada Stone", "My uncle did, with a ladder."),
    (95, "Ben van Dijk", "Thank you"),
]
# Each writes one turn from its time (h, m, s), name and text.
LAYOUTS = {
    "brackets": "[{h:02}:{m:02}:{s:02}] {name}: {text}",
    "bare": "{m}:{s:02} - {name}: {text}",
    "name and brackets": "{name} ({m:02}:{s:02}): {text}",
    "noScribe": "{name}: [{h:02}:{m:02}:{s:02}] {text}",
    "frames": "{h:02}:{m:02}:{s:02}:00\n{name}: {text}",
    "Otter": "{name}  {m}:{s:02}  \n{text}\n",
    "Zoom": "[{name}] {h:02}:{m:02}:{s:02}\n{text}\n",
    "Word": "{h:02}:{m:02}:{s:02} {name}\n{text}",
    "old Teams": "{h}:{m}:{s}.0 --> {h}:{m}:{s}.500\n{name}\n{text}",
    "Teams' window": "{initials}\n\n{name}\n{m} minutes {s} seconds{m}:{s:02}\n{name} {m} minutes {s} seconds\n{text}",
    "name above": "{name}\n{m:02}:{s:02}\n{text}",
    "one line": "{name}   {m}:{s:02} {text}",
    "bold": "**{name}** [{m:02}:{s:02}]\n{text}",
    "whisper.cpp": "[{h:02}:{m:02}:{s:02}.000 --> {h:02}:{m:02}:{s:02}.900]   {name}: {text}",
}
HEADER = "Interview in the valley\nDuration: 45:10\nTue, Mar 05, 2024 10:15AM\n"


def typed_as(layout, turns=TURNS):
    def one(time, name, text):
        initials = name[0] + name.split()[-1].strip("(")[0]
        return LAYOUTS[layout].format(
            h=time // 3600, m=time // 60 % 60, s=time % 60, name=name, text=text, initials=initials.upper()
        )

    return "\n".join(one(*turn) for turn in turns)


def turns_of(segments):
    return [(segment.start, segment.speaker, segment.text) for segment in segments if segment.is_speech]


def parsed(text):
    return typed.of_body(Body([text])).segments


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [2, 4])
def test_each_layout_gives_its_times_and_speakers(layout, count):
    assert turns_of(parsed(typed_as(layout, TURNS[:count]))) == TURNS[:count]


names = st.sampled_from(
    ["Amina", "Stone, Ada", "Speaker 2", "Dr. Cali O'Neil", "Ben Field (Guest)", "أمينة علي", "S01"]
)
sentences = st.lists(
    st.sampled_from("the wells ran dry in June and Luuq was far".split()), min_size=1, max_size=12
).map(lambda words: " ".join(words).capitalize() + ".")


@given(
    st.sampled_from(sorted(LAYOUTS)),
    st.lists(names, min_size=1, max_size=3, unique=True),
    st.lists(st.tuples(st.integers(1, 100), sentences), min_size=9, max_size=25),
    st.booleans(),
    st.data(),
)
def test_a_header_an_appendix_and_one_mistyped_time_spoil_nothing_else(layout, speakers, said, is_mistyped, data):
    times = np.cumsum([step for step, _ in said]).tolist()
    turns = [
        (time, speakers[n % len(speakers)], text) for n, (time, (_, text)) in enumerate(zip(times, said, strict=True))
    ]
    wrong = data.draw(st.integers(2, len(turns) - 3)) if is_mistyped else -9
    written = [(3599 if n == wrong else time, *rest) for n, (time, *rest) in enumerate(turns)]
    segments = parsed(HEADER + typed_as(layout, written) + "\nAppendix A\nPlaces: Luuq, Gedo.")
    found = turns_of(segments)
    assert [(name, word) for _, name, text in found for word in text.split()] == [
        (name, word) for _, name, text in turns for word in text.split()
    ]
    assert {start for start, *_ in found} >= {time for n, time in enumerate(times) if n != wrong}
    notes = [segment for segment in segments if not segment.is_speech]
    assert [segment.text for segment in notes] == [*HEADER.splitlines(), "Appendix A", "Places: Luuq, Gedo."]
    assert {(segment.start, segment.speaker) for segment in notes} == {(None, None)}


@given(
    st.lists(
        st.sampled_from(["wells", "dry.", "[0:10]", "1:00", "(0:30)", "\n", "Amina:", "Notes", "9:99:99"]), max_size=25
    )
)
def test_any_text_loses_no_word_and_never_runs_backwards(pieces):
    segments = parsed(" ".join(pieces))
    kept = " ".join(f"{segment.text} {segment.speaker}" for segment in segments)
    assert kept.count("dry.") == pieces.count("dry.")
    times = [time for segment in segments for time in (segment.start, segment.end) if time is not None]
    assert times == sorted(times)


@pytest.mark.parametrize(
    "text",
    [
        "Start: 10:15\nEnd: 11:00\n" + "Amina: We left early.\nCali: Why?\n" * 4,
        "Amina: At 9:00 I woke, at 10:30 we left, and at 11:15 it rained.\nCali: Read John 3:16 to me.",
    ],
)
def test_times_of_day_in_a_transcript_without_timecodes_stay_words(text):
    assert {segment.start for segment in parsed(text)} == {None}


def test_what_somebody_said_is_no_speaker():
    text = "\n".join(f"[0:{n}0] Amina: We met him.\nHe said: go home." for n in range(1, 3)) + "\n[0:50] Cali: Oh." * 6
    assert {segment.speaker for segment in parsed(text)} == {"Amina", "Cali"}


def test_a_time_after_its_text_ends_it():
    segments = parsed("I: We left at dawn. #00:00:03-0#\nB: Who repaired it? #00:00:44-0#")
    assert [(s.start, s.end, s.speaker) for s in segments] == [(0, 3, "I"), (42, 44, "B")]


def test_bare_times_within_a_paragraph_as_otranscribe_exports_them():
    assert turns_of(parsed("00:05 We left. 00:40 It rained. 01:10 We came home.")) == [
        (5, None, "We left."),
        (40, None, "It rained."),
        (70, None, "We came home."),
    ]


def write_as(file, text):
    lines = text.split("\n")
    if file.suffix == ".docx":
        (document := docx.Document()).add_paragraph(text)
        document.save(file)
    elif file.suffix == ".odt":
        with zipfile.ZipFile(file, "w") as package:
            package.writestr("content.xml", f'<a xmlns:t="t"><t:p>{"<t:line-break/>".join(lines)}</t:p></a>')
    else:
        joined = {".rtf": r"{\rtf1\ansi " + r"\line ".join(lines) + "}", ".html": "<p>" + "<br>\n".join(lines)}
        write(file, joined.get(file.suffix, text))


@pytest.mark.parametrize("suffix", ["txt", "docx", "odt", "rtf", "md", "html"])
def test_a_transcript_in_any_document_is_tied_to_its_tape(archive, folder, suffix):
    recording = tape(folder / "talk.wav", 1, 100)
    write_as(folder / f"talk_otter_ai.{suffix}", HEADER + typed_as("Otter"))
    archive.add(folder, transcripts_only=True)
    assert turns_of(archive.transcript(recording).segments) == TURNS
    assert [(hit.at, hit.speaker, hit.tier) for hit in archive.find("valley")] == [(None, None, "notes")]


def test_programs_own_names_and_links_lead_to_the_recording(archive, folder):
    pairs = {
        "zoom/GMT20240305_Recording_gallery_640x360.wav": "zoom/GMT20240305_Recording.transcript.vtt",
        "local/audio1234.wav": "local/meeting_saved_closed_caption.txt",
        "teams/Farm call-20240305-Meeting Recording.wav": "teams/Farm call.docx",
        "word/tape 7.wav": "word/Document1.docx",
        "noscribe/side b.wav": "noscribe/draft.html",
        "otr/field.wav": "otr/Transcript exported Tue.otr",
    }
    recordings = [tape(folder / name, seed, 100) for seed, name in enumerate(pairs)]
    zoom, local, teams, word, noscribe, otr = (folder / name for name in pairs.values())
    write(zoom, "WEBVTT\n\n" + srt(*((time, time + 4, f"{name}: {text}") for time, name, text in TURNS)))
    write(local, typed_as("Zoom"))
    write_as(teams, "Farm call-20240305-Meeting Recording\n" + typed_as("Otter"))
    write_as(word, "Audio file\ntape 7.wav\nTranscript\n" + typed_as("Word"))
    anchors = (f'<p><a name="ts_{time}000_{time + 4}000_S">{name}: {text}</a>' for time, name, text in TURNS)
    write(noscribe, '<meta name="audio_source" content="C:/Users/a/side b.wav">' + "".join(anchors))
    spans = (
        f'<p><span class="timestamp" data-timestamp="{t}">9:99</span><b>{name}</b>: {text}' for t, name, text in TURNS
    )
    write(otr, json.dumps({"text": "".join(spans), "media": "field.wav"}))
    archive.add(folder, transcripts_only=True)
    assert [turns_of(archive.transcript(recording).segments) for recording in recordings] == [TURNS] * len(pairs)


@pytest.mark.parametrize(("zero", "lead"), [(36_000, 5), (3600, 5), (36_900, 0), (86_370, 0)])
@pytest.mark.parametrize("suffix", ["srt", "txt"])
def test_broadcast_timecode_and_a_wall_clock_are_shifted(archive, folder, zero, lead, suffix):
    cues = srt(*((zero + time, zero + time + 4, text) for time, _, text in TURNS))
    text = typed_as("Zoom", [((zero + time) % 86_400, *rest) for time, *rest in TURNS])
    write(folder / f"show.{suffix}", cues if suffix == "srt" else text)
    archive.add(recording := tape(folder / "show.wav", 1, 100), transcripts_only=True)
    assert [s.start for s in archive.transcript(recording).segments] == [time - 5 + lead for time, *_ in TURNS]


def test_a_wall_clock_is_set_by_listening(archive, folder):
    recording = write_audio(folder / "call.wav", np.concatenate([silence(30), sound(DROUGHT)]))
    write(folder / "call.txt", typed_as("Zoom", [(37_000 + start, "Amina", text) for start, _, text in DROUGHT_CUES]))
    assert archive.add(folder, model=TINY, speakers=0).recognised == []
    assert archive.transcript(recording).segments[3].start == pytest.approx(46, abs=1.5)


@pytest.mark.parametrize(
    "timing",
    ["10:00:40,000 --> 00:00:44,000", "00:00:40,000 --> 10:00:44,000", "00:00:4O,000 --> 00:00:44,000",
     "00:00:40,000 -> 00:00:04,000", "00:00:40:000 --> 00:00:44:000", "00:00:99,000 --> 00:00:44,000"],
)  # fmt: skip
def test_one_mistyped_cue_spoils_nothing_else(folder, timing):
    cues = srt(*((time, time + 4, text) for time, _, text in TURNS)).replace("00:00:40,000 --> 00:00:44,000", timing)
    segments = read(write(folder / "a.srt", cues))[0].segments
    assert [segment.text for segment in segments] == [text for *_, text in TURNS]
    assert [t for s in segments for t in (s.start, s.end)] == pytest.approx([5, 9, 40, 44, 70, 74, 95, 99], abs=1.6)


def test_a_mistyped_last_time_does_not_turn_a_transcript_into_notes(archive, folder):
    write(folder / "talk.txt", typed_as("brackets", [*TURNS[:3], (36_095, *TURNS[3][1:])]))
    archive.add(recording := tape(folder / "talk.wav", 1, 100), transcripts_only=True)
    *others, (last, *_) = turns_of(archive.transcript(recording).segments)
    assert others == TURNS[:3] and 70 < last < 100


def test_times_past_the_limit_are_refused(folder):
    with pytest.raises(UnreadableError, match="limit of 1,000 hours"):
        read(write(folder / "a.srt", srt((1001 * 3600, 1001 * 3600 + 2, "late"))))


def test_only_known_markup_is_taken_out_of_subtitles(folder):
    cue = r'{\an8}<font color="red">To</font> {Garbahaarrey} and <Luuq>, <i>then</i> C:\new\Notes'
    (segment,) = read(write(folder / "a.srt", srt((1, 3, cue))))[0].segments
    assert segment.text == r"To {Garbahaarrey} and <Luuq>, then C:\new\Notes"


def amazon(**more):
    def item(word, start):
        return {"type": "pronunciation", "start_time": f"{start}.0", "end_time": f"{start + 1}.0"} | mark(word)

    def mark(text):
        return {"alternatives": [{"confidence": "0.5", "content": text}]}

    turns = [{"start_time": f"{a}.0", "end_time": f"{b}.0", "speaker_label": name} for a, b, name in SPOKEN]
    items = [item("Hello", 1), item("there", 2), mark("."), item("Good", 3), item("day", 4), mark(".")]
    text = [{"transcript": "Hello there. Good day."}]
    return {"results": {"transcripts": text, "speaker_labels": {"segments": turns}, "items": items} | more}


SPOKEN, SAID = [(1, 3, "A"), (3, 5, "B")], ["Hello there.", "Good day."]
PAIRS = list(zip(SPOKEN, SAID, strict=True))
WORDS = [{"word": word, "start": n, "end": n + 1} for n, word in enumerate(["Hello", "there", "Good", "day"], 1)]


@pytest.mark.parametrize(
    ("document", "has_speakers", "has_words"),
    [
        (amazon(), True, True),
        (amazon(audio_segments=[{"transcript": text, "start_time": f"{a}.0", "end_time": f"{b}.0", "items": [0],
                                 "speaker_label": name} for (a, b, name), text in PAIRS]), True, True),
        ({"transcription": [{"timestamps": {"from": f"00:00:0{a},000", "to": f"00:00:0{b},000"}, "text": f" {text}",
                             "offsets": {"from": 1000 * a, "to": 1000 * b}} for (a, b, _), text in PAIRS]},
         False, False),
        ({"words": WORDS, "segments": [{"start": a, "end": b, "text": t} for (a, b, _), t in PAIRS]}, False, True),
        ({"utterances": [{"start": 1000 * a, "end": 1000 * b, "text": text, "speaker": name}
                         for (a, b, name), text in PAIRS]}, True, False),
        ([{"timestamp": [a, b], "text": text} for (a, b, _), text in PAIRS], False, False),
    ],
)  # fmt: skip
def test_recognisers_json(archive, folder, document, has_speakers, has_words):
    write(folder / "talk.json", json.dumps(document))
    archive.add(recording := tape(folder / "talk.wav", 1), transcripts_only=True)
    transcript = archive.transcript(recording)
    assert [(s.start, s.end, s.speaker, s.text) for s in transcript.segments] == [
        (start, end, name if has_speakers else None, text) for (start, end, name), text in PAIRS
    ]
    assert [word.start for word in transcript.words] == [1, 2, 3, 4] * has_words


def test_each_of_elans_recordings_has_its_own_origin(archive, folder):
    write(
        folder / "s.eaf",
        """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///x/cam.wav" TIME_ORIGIN="2000"/>
        <MEDIA_DESCRIPTOR MEDIA_URL="file:///x/my%20rec.wav" TIME_ORIGIN="7000"/></HEADER><TIME_ORDER>
        <TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="3000"/></TIME_ORDER>
        <TIER TIER_ID="A"><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
        <ANNOTATION_VALUE>Luuq</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER></ANNOTATION_DOCUMENT>""",
    )
    archive.add([tape(folder / "cam.wav", 1), tape(folder / "my rec.wav", 2)], transcripts_only=True)
    assert {Path(hit.path).name: hit.at for hit in archive.find("Luuq")} == {"cam.wav": 3, "my rec.wav": 8}


def test_ohms_markup_and_footnotes_are_not_speech(archive, folder):
    shutil.copy(HARBOUR, folder / "talk.opus")
    text = "BEN: Who mended the &lt;i&gt;mill&lt;/i&gt; after[[footnote]]1[[/footnote]] that?\n"
    text += "[[footnotes]][[note]]The gale.[[/note]][[/footnotes]]"
    write(folder / "talk.xml", f"<ROOT><record><sync>1:|</sync><transcript>{text}</transcript></record></ROOT>")
    archive.add(folder, transcripts_only=True)
    assert [hit.speaker for hit in archive.find('"the mill after that"')] == ["BEN"]
    assert [(hit.speaker, hit.at) for hit in archive.find("gale")] == [(None, None)]
