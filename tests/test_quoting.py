"""Citations, clips and readable transcripts."""

import io
import wave

import av
import docx
import numpy as np
import pytest
from conftest import run, silence, srt, write, write_audio
from hypothesis import given
from hypothesis import strategies as st

from raadi import Segment, UsageError, readers
from raadi.readers.audio import RATE
from raadi.running import Running

TALK = srt(
    (1, 4, "Amina: The wells ran dry."),
    (4, 7, "Amina: So we left at dawn."),
    (8, 10, "Cali: Where to?"),
    (70, 74, "Amina: وصلنا إلى النهر"),
)
SHEET = "file,title,date,identifier\ntalk.srt,The dry season,1974-08-02,RM-17\n"


def test_a_citation_has_its_source(fill, folder):
    archive, path = fill(talk_srt=TALK, list_csv=SHEET), folder / "talk.srt"
    link = f"http://127.0.0.1:8765/?file={archive.links([str(path)])[str(path)]}&t=1.0&end=4.0"
    assert run("cite", path, "--from", "0:01").stdout == (
        f"“The wells ran dry.”\nAmina, The dry season, 1974-08-02, RM-17, 0:01–0:04. {link}\n"
    )
    assert archive.cite(path, words="at dawn where").words == "Amina: at dawn.\nCali: Where"


def test_a_quotation_keeps_to_its_tier_and_in_a_document_goes_by_what_precedes_it(fill, folder):
    archive = fill(a="Goats eat grass. Camels eat thorns.")
    assert archive.add_note(folder / "a.txt", words="eat", before="Camels ").before.endswith("Camels ")
    write_audio(path := folder / "talk.wav", np.random.default_rng(0).normal(0, 0.1, 80 * RATE))
    archive = fill(talk_srt=srt((1, 4, "The wells ran dry.")), talk_fr_srt=srt((1, 4, "Les puits sont à sec.")))
    (tier,) = {segment.tier for segment in archive.transcript(path).segments} - {None}
    quoted = {archive.cite(path, start=0, end=9, tier=own).words for own in (None, tier)}
    assert quoted == {"The wells ran dry.", "Les puits sont à sec."}


@pytest.mark.parametrize(
    ("suffix", "codec"), [("wav", "pcm_s16le"), ("mp3", "libmp3lame"), ("opus", "libopus"), ("m4a", "aac")]
)
def test_a_clip_is_exactly_its_stretch(archive, folder, suffix, codec):
    tone = np.sin(np.arange(RATE) / 4) / 2
    path = write_audio(folder / f"a.{suffix}", np.concatenate([silence(100), tone, silence(9)]), 48_000, codec)
    archive.add(folder, transcripts_only=True)
    with wave.open(io.BytesIO(archive.clip(path, start=99.5, end=101.5))) as clip:
        samples, rate = np.frombuffer(clip.readframes(10**6), np.int16), clip.getframerate()
    assert len(samples) == 2 * rate
    assert np.flatnonzero(np.abs(samples) > 8000)[[0, -1]] / rate == pytest.approx([0.5, 1.5], abs=0.03)
    assert len(archive.waveform(path)) == pytest.approx(1100, abs=2)
    with pytest.raises(UsageError, match="1:50"):
        archive.clip(path, start=200, end=201)


def test_the_clip_command_overwrites_nothing(archive, folder, tmp_path):
    path = write_audio(folder / "talk.wav", np.random.default_rng(0).normal(0, 0.1, 80 * RATE))
    write(folder / "talk.srt", TALK)
    archive.add(folder, transcripts_only=True)
    run("clip", path, "where to?", "--out", out := tmp_path / "clip.wav")
    with av.open(str(out)) as container:
        assert container.duration / av.time_base == pytest.approx(2, abs=0.3)
    assert "exists" in run("clip", path, "--from", "1", "--out", path, status=2).stderr


def test_a_readable_transcript_has_turns_and_is_read_back(fill, folder, tmp_path):
    archive, path = fill(talk_srt=TALK, list_csv=SHEET), folder / "talk.srt"
    lines = [line for line in archive.export_transcript(path, "readable").decode().splitlines() if line]
    assert lines == [
        *("The dry season", "File: talk.srt", "Date: 1974-08-02", "Identifier: RM-17", "Speakers: Amina, Cali"),
        "[00:00:01] Amina: The wells ran dry. So we left at dawn.",
        "[00:00:08] Cali: Where to?",
        "[00:01:10] Amina: وصلنا إلى النهر",
    ]
    (file,) = archive.export_transcripts(tmp_path / "out", "docx")
    paragraphs = [paragraph for paragraph in docx.Document(file).paragraphs if paragraph.text]
    assert [paragraph.text for paragraph in paragraphs] == lines
    assert ["<w:bidi" in paragraph._p.xml for paragraph in paragraphs[-2:]] == [False, True]
    spoken = [s for s in readers.parse(file, as_transcript=True)[0].segments if s.is_speech]
    assert [(segment.start, segment.speaker) for segment in spoken] == [(1, "Amina"), (8, "Cali"), (70, "Amina")]


@given(
    st.lists(st.lists(st.text("abc", min_size=1, max_size=5), min_size=1, max_size=6), min_size=1, max_size=5),
    st.data(),
)
def test_the_times_of_some_words_lead_back_to_them(cues, data):
    text = Running([Segment(" ".join(words), 10.0 * n, 10.0 * n + 8) for n, words in enumerate(cues)])
    words = text.text.split()
    first = data.draw(st.integers(0, len(words) - 1))
    chosen = " ".join(words[first : data.draw(st.integers(first + 1, len(words)))])
    begin = len(" ".join([*words[:first], ""]))
    assert (begin, begin + len(chosen)) in text.occurrences(chosen)
    parts = text.parts(begin, begin + len(chosen))
    assert " ".join(text.text[low:high] for low, high in text.said_between(parts[0].start, parts[-1].end)) == chosen
