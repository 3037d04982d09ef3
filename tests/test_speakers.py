"""Speakers in an archive. The speech is synthetic: one woman's voice in DROUGHT, and one man's in HARBOUR."""

import json
import os
import shutil
from itertools import groupby

import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, QUESTION, TINY, correct, names, run, sound, srt, tape, write, write_audio

from raadi import Archive, NotFoundError, UsageError, diarize, models, readers
from raadi.readers.audio import RATE


def interview(file):
    """The woman until 8.6 s, the man until 19.7 s, and the woman again."""
    woman, man = sound(DROUGHT), sound(HARBOUR)
    cut = int(8.6 * RATE)
    return write_audio(file, np.concatenate([woman[:cut], man[: int(11.1 * RATE)], woman[cut : int(15.6 * RATE)]]))


@pytest.fixture
def talk(archive, folder):
    archive.add(interview(folder / "talk.wav"), model=TINY, language="en", embeddings=False)
    return folder / "talk.wav"


def order(archive, path):
    return [speaker for speaker, _ in groupby(segment.speaker for segment in archive.transcript(path).segments)]


def said_by(archive, word):
    return [hit.speaker for hit in archive.find(word)]


def vtt(*cues):
    return "WEBVTT\n\n" + srt(*((10 * n, 10 * n + 9, f"<v {who}>{text}") for n, (who, text) in enumerate(cues)))


def test_speakers_are_found_by_default_and_are_in_hits_and_every_export(archive, talk):
    assert order(archive, talk) == ["Speaker 1", "Speaker 2", "Speaker 1"]
    assert [round(speaker.seconds / 5) for speaker in archive.list_speakers()] == [3, 2]
    assert (said_by(archive, "fishing"), said_by(archive, "evening")) == (["Speaker 2"], ["Speaker 1"])
    archive.rename_speaker(talk, "2", "Cali")
    for kind in ("txt", "json", "srt", "vtt", "ctm", "rttm", "eaf", "textgrid"):
        assert b"Cali" in archive.export_transcript(talk, kind), kind
    for kind in ("json", "srt", "vtt", "ctm", "eaf"):
        (copy,) = readers.parse(write(talk.with_name(f"copy.{kind}"), archive.export_transcript(talk, kind).decode()))
        assert [segment.speaker for segment in copy.segments if "fishing" in segment.text] == ["Cali"], kind


def test_changes_are_undone_in_any_order_and_keep_corrections(archive, talk):
    correct(archive, talk, "fishing", "trawling")
    named = archive.rename_speaker(talk, "speaker 1", "Amina")
    archive.assign_speaker(talk, "Guest", start=19.7)
    assert order(archive, talk) == ["Amina", "Speaker 2", "Guest"]
    archive.merge_speakers(talk, ["Speaker 2"], "Guest")
    assert (order(archive, talk), said_by(archive, "trawling")) == (["Amina", "Guest"], ["Guest"])
    archive.undo_speakers(change=named)
    assert order(archive, talk) == ["Speaker 1", "Guest"]
    archive.undo_speakers(), archive.undo_speakers(talk)
    assert (order(archive, talk), archive.speaker_changes()) == (["Speaker 1", "Speaker 2", "Speaker 1"], [])
    assert said_by(archive, "trawling") == ["Speaker 2"]
    with pytest.raises(NotFoundError, match="it has Speaker 1, Speaker 2"):
        archive.rename_speaker(talk, "Speaker 7", "Amina")
    with pytest.raises(UsageError, match="must end after it begins"):
        archive.assign_speaker(talk, "Amina", start=900)


def test_a_sentence_that_two_speakers_share_is_corrected_in_its_parts(archive, talk):
    word = next(word for s in archive.transcript(talk).segments for word in s.words if "stayed" in word.text)
    archive.assign_speaker(talk, "Cali", start=word.start, end=19.7)
    corrected = correct(archive, talk, "stayed", "remained")
    assert (said_by(archive, "fishing"), said_by(archive, "remained")) == (["Speaker 2"], ["Cali"])
    archive.undo(talk, corrected)
    assert (said_by(archive, "stayed"), archive.check().problems) == (["Cali"], [])


def test_names_survive_a_move_another_count_a_new_model_and_a_backup(archive, talk, tmp_path):
    archive.rename_speaker(talk, "2", "Cali")
    moved = talk.rename(talk.with_name("moved.wav"))
    assert archive.add(moved.parent, speakers=1).recognised == []
    assert order(archive, moved) == ["Speaker 1", "Cali", "Speaker 1"]
    assert archive.add(moved, model="whisper-base", speakers="auto").recognised == [str(moved)]
    assert order(archive, moved) == ["Speaker 1", "Cali", "Speaker 1"]
    archive.export(tmp_path / "backup")
    with Archive(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup")
        assert restored.transcript(moved) == archive.transcript(moved)
        assert [hit.speaker for hit in restored.search(voice=HARBOUR)] == ["Cali"]
        restored.undo_speakers()
        assert said_by(restored, "fishing") == ["Speaker 2"]


def test_a_name_is_offered_on_other_tapes_and_counts_only_once_accepted(archive, talk, folder):
    write_audio(folder / "later.wav", sound(DROUGHT)[int(15.6 * RATE) :])
    write_audio(folder / "stranger.wav", np.tile(sound(QUESTION), 3))
    archive.add(folder, model=TINY, language="en", embeddings=False)
    archive.rename_speaker(talk, "1", "Amina Cali")
    (offer,) = (speaker for speaker in archive.list_speakers() if speaker.suggestion)
    assert (offer.path, offer.name, offer.suggestion) == (str(folder / "later.wav"), "Speaker 1", "Amina Cali")
    assert archive.find("goats", where={"speaker": "Amina Cali"}) == []
    assert names(archive.search(voice="amina cali")) == ["talk", "later"]
    assert [(names([hit]), hit.speaker) for hit in archive.search(voice=HARBOUR)] == [(["talk"], "Speaker 2")]
    assert [hit.speaker for hit in archive.search("fishing boats", voice=HARBOUR)] == ["Speaker 2"]
    archive.accept_speakers(folder)
    assert names(archive.find("goats", where={"speaker": "Amina Cali"})) == ["later"]


@pytest.mark.parametrize("command", [["speakers", "--forget"], ["remove", "--forget"]])
def test_forgetting_erases_voiceprints_from_every_file_of_the_archive(archive, talk, command):
    catalogue = archive._catalogue
    traces = [
        catalogue.speakers.voices()[0].voiceprint.tobytes()[:24],
        catalogue.diarizations.pieces(1)[1]["embedding"].tobytes()[:24],
    ]

    def kept():
        return [
            any(trace in file.read_bytes() for file in archive.path.rglob("*") if file.is_file()) for trace in traces
        ]

    assert kept() == [True, True]
    run(*command, talk)
    assert (kept(), archive.search(voice=HARBOUR)) == ([False, False], [])
    if command[0] == "speakers":
        assert (archive.add(talk).diarized, said_by(archive, "fishing")) == ([], ["Speaker 2"])


def test_speakers_are_added_later_and_resume_within_the_file(archive, folder):
    long = write_audio(folder / "long.wav", np.tile(np.concatenate([sound(DROUGHT), sound(HARBOUR)]), 4))
    archive.add(folder, model=TINY, speakers=0, embeddings=False)

    def stop(progress):
        if progress.stage == "Finding speakers":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        archive.add(folder, speakers="auto", embeddings=False, on_progress=stop)
    totals = []
    report = archive.add(folder, embeddings=False, on_progress=lambda p: totals.append((p.stage, p.total)))
    assert (report.diarized, archive.transcript(long).turns) == ([str(long)], diarize(long))
    assert 100 < dict(totals)["Finding speakers"] < 120
    archive.add(folder, speakers=0, embeddings=False)
    assert (archive.speakers(), archive.status()["undiarized"]) == ([], 0)


def test_without_the_model_words_are_made_and_speakers_wait_or_are_set_by_hand(archive, folder, tmp_path):
    shutil.copytree(models.fetch(TINY), tmp_path / "models" / TINY)
    offline = os.environ | {"RAADI_MODELS": str(tmp_path / "models"), "HF_HUB_OFFLINE": "1"}
    shutil.copy(HARBOUR, folder)
    talk = interview(folder / "talk.wav")
    messages = run("index", folder, "--model", TINY, "--no-embeddings", env=offline).stderr
    assert (messages.count("speakers wait"), archive.status()["undiarized"], order(archive, talk)) == (1, 2, [None])
    run("speakers", "assign", talk, "Cali", "--from", "0:08.6", "--to", "19.7", env=offline)
    assert order(archive, talk) == [None, "Cali", None]
    run("index", folder, "--no-embeddings")
    assert order(archive, talk) == ["Speaker 1", "Cali", "Speaker 1"]
    listed = json.loads(run("speakers", talk, "--json").stdout)
    assert [(speaker["name"], round(speaker["minutes"], 1)) for speaker in listed] == [
        ("Speaker 1", 0.2),
        ("Cali", 0.2),
    ]


def test_an_rttm_beside_a_recording_gives_its_speakers_and_a_transcripts_own_come_first(archive, folder):
    file = tape(folder / "a.wav", 1)
    write(folder / "a.srt", srt((0, 5, "camels"), (6, 11, "goats")))
    write(folder / "a.rttm", "SPEAKER a 1 0 5 <NA> <NA> Amina <NA> <NA>\r\nSPEAKER\ta\t1\t5.5\t6\t<NA>\t<NA>\tCali\n")
    archive.add(folder, transcripts_only=True)
    assert order(archive, file) == ["Amina", "Cali"]
    write(folder / "a.srt", srt((0, 5, "Hodan: camels"), (6, 11, "Warsame: goats")))
    archive.add(folder, transcripts_only=True)
    assert order(archive, file) == ["Hodan", "Warsame"]


def test_raadis_own_labelled_subtitles_do_not_replace_its_transcript(archive, talk):
    before = archive.transcript(talk)
    write(
        talk.with_suffix(".srt"), run("transcribe", talk, "--model", TINY, "--language", "en", "--format", "srt").stdout
    )
    archive.add(talk.parent, embeddings=False)
    assert archive.transcript(talk) == before


def test_an_exact_name_gives_that_speaker_alone(fill):
    archive = fill(a_vtt=vtt(("Cali", "rain fell"), ("Amina Cali", "rain came"), ("Amina Warsame", "rain stopped")))
    for wanted, found in [("cali", {"Cali"}), ("Amina", {"Amina Cali", "Amina Warsame"}), ("Hodan", set())]:
        assert {hit.speaker for hit in archive.find("rain", where={"speaker": wanted})} == found


def test_labels_are_cleaned(folder):
    typed = write(folder / "a.txt", "S00: We left.\n//S01: Yes//\nAPPENDIX: Names\nGedo is a region.\n")
    assert [(s.speaker, s.text) for s in readers.parse(typed, True)[0].segments] == [
        *(("S00", "We left."), ("S01", "Yes")),
        *((None, "APPENDIX: Names"), (None, "Gedo is a region.")),
    ]
    cues = write(folder / "a.vtt", vtt(("S00", "We left."), ("//S00", "Yes"), ("APPENDIX", "Names")))
    assert [segment.speaker for segment in readers.parse(cues)[0].segments] == ["S00", "S00", None]
    rare = write(folder / "a.srt", srt((0, 1, "Warning: lions"), (1, 2, "and hyenas"), (2, 3, "at night")))
    assert readers.parse(rare)[0].segments[0].text == "Warning: lions"
