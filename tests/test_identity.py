"""Words, corrections, settings and links follow a recording's sound, whatever happens to its files."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    DROUGHT,
    HARBOUR,
    HARBOUR_CUES,
    TINY,
    correct,
    places,
    run,
    silence,
    sound,
    srt,
    tape,
    texts,
    traces,
    write,
    write_audio,
)
from fastapi.testclient import TestClient

from raadi import Archive, models
from raadi.readers.audio import RATE
from raadi.readers.excerpts import duration_of
from raadi.readers.fingerprint import Fingerprint
from raadi.web import create_app

CUES = [(1, 3, "We left at dawn."), (4, 7, "The wells at Luuq were dry."), (8, 10, "So we walked on.")]
OTHER_CUES = [(1, 3, "The boats came in."), (4, 7, "There was no tuna that day."), (8, 10, "We ate rice.")]


def swap(first, second):
    spare = first.rename(first.with_name("spare"))
    second.rename(first)
    spare.rename(second)


@pytest.fixture
def recognised(archive, folder):
    """Two recognised tapes, the first with a correction."""
    for name, sample in (("1.wav", HARBOUR), ("2.wav", DROUGHT)):
        write_audio(folder / name, sound(sample))
    archive.add(folder, model=TINY, language="en")
    correct(archive, folder / "1.wav", "March", "Ramadan")
    return archive


@pytest.fixture
def subtitled(archive, folder):
    """Two tapes of one size and one time with subtitles, the first with a correction."""
    for number, cues in ((1, CUES), (2, OTHER_CUES)):
        os.utime(tape(folder / f"{number}.wav", number), (0, 0))
        write(folder / f"{number}.srt", srt(*cues))
    assert archive.add(folder, embeddings=False).recognised == []
    correct(archive, folder / "1.wav", "Luuq", "Baardheere")
    return archive


def test_a_correction_follows_its_sound_through_a_swap_and_a_reused_name(recognised, folder, tmp_path):
    other = texts(recognised, folder / "2.wav")
    swap(folder / "1.wav", folder / "2.wav")
    assert recognised.add(folder).recognised == []
    assert (places(recognised, "Ramadan"), texts(recognised, folder / "1.wav")) == (["2.wav"], other)

    (folder / "2.wav").rename(tmp_path / "away.wav")
    shutil.copy(folder / "1.wav", folder / "2.wav")
    recognised.add(folder)
    assert (places(recognised, "Ramadan"), texts(recognised, folder / "2.wav")) == ([], other)
    assert "is not in the archive" in run("status").stdout
    assert ["Ramadan" in unplaced.segment.text for unplaced in recognised.check().unplaced] == [True]

    assert recognised.add(tmp_path / "away.wav").recognised == []
    assert (places(recognised, "Ramadan"), recognised.unplaced()) == (["away.wav"], [])


def test_a_conversion_a_retag_and_a_copy_are_one_recording(recognised, folder, tmp_path):
    for name, rate, codec in (("a.flac", RATE, "flac"), ("b.mp3", 44_100, "libmp3lame"), ("c.wav", 8000, "pcm_mulaw")):
        write_audio(tmp_path / "new.wav", sound(HARBOUR))
        for file in folder.iterdir():
            file.unlink()
        write_audio(folder / name, 0.5 * sound(tmp_path / "new.wav"), rate, codec, tags={"title": name})
        assert recognised.add(folder).recognised == []
        assert places(recognised, "Ramadan") == [name]

    drive = shutil.copytree(folder, tmp_path / "drive", copy_function=shutil.copyfile)
    assert recognised.add(drive).recognised == []
    recognised.remove(folder)
    assert [hit.path for hit in recognised.find("Ramadan")] == [str(drive / "c.wav")]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_redacted_copy_is_another_recording_though_its_fingerprint_is_the_same(archive, folder, at_once):
    whole = np.concatenate([silence(12), sound(HARBOUR), silence(120)])
    redacted = whole.copy()
    redacted[int(14.5 * RATE) : int(19.5 * RATE)] = 0
    fingerprints = []
    for name, samples in (("a.wav", whole), ("b.wav", redacted)):
        fingerprints.append(Fingerprint.of(write_audio(folder / name, samples), duration_of(folder / name)))
        if not at_once:
            archive.add(folder, model=TINY, language="en")
    archive.add(folder, model=TINY, language="en")
    assert fingerprints[0].matches(fingerprints[1])
    assert (places(archive, "fishing"), places(archive, "lighthouse")) == (["a.wav"], ["a.wav", "b.wav"])


def test_two_silent_files_are_two_recordings_and_one_is_still_followed(archive, folder, tmp_path):
    for name in "ab":
        write_audio(folder / f"{name}.wav", silence(12))
        write(folder / f"{name}.srt", srt(*CUES))
    archive.add(folder)
    correct(archive, folder / "a.wav", "Luuq", "Baardheere")
    assert places(archive, "Baardheere") == ["a.wav"]
    archive.add(folder.rename(tmp_path / "moved"))
    assert (places(archive, "Baardheere"), places(archive, "Luuq")) == (["a.wav"], ["b.wav"])


def test_subtitles_and_rows_stay_with_their_sound_when_only_tapes_change_names(subtitled, folder, caplog):
    write(folder / "list.csv", "file,title\n1.wav,Wells\n2.wav,Boats\n")
    subtitled.add(folder)
    swap(folder / "1.wav", folder / "2.wav")
    subtitled.add(folder)
    (hit,) = subtitled.find("Baardheere")
    assert (hit.path, hit.metadata, places(subtitled, "tuna")) == (str(folder / "2.wav"), {"title": "Wells"}, ["1.wav"])
    assert "1.srt: it stays with 2.wav" in caplog.text

    subtitled.remove([folder / "list.csv", folder / "2.srt"])  # as the warning advises
    subtitled.add(folder)
    assert (places(subtitled, "tuna"), subtitled.metadata()[str(folder / "1.wav")]) == (["2.wav"], {"title": "Wells"})


def test_tapes_and_subtitles_are_swapped_together(subtitled, folder):
    for suffix in ("wav", "srt"):
        swap(folder / f"1.{suffix}", folder / f"2.{suffix}")
    subtitled.add(folder)
    assert [places(subtitled, word) for word in ("Baardheere", "dawn", "tuna", "Luuq")] == [
        ["2.wav"],
        ["2.wav"],
        ["1.wav"],
        [],
    ]


@pytest.mark.parametrize("with_tape", [True, False])
def test_subtitles_that_are_moved_and_edited_keep_their_corrections(subtitled, folder, tmp_path, with_tape):
    write(tmp_path / "new/talk.srt", srt((0, 1, "Tape one."), CUES[0], CUES[1], (8, 10, "So we walked south.")))
    if with_tape:
        (folder / "1.wav").rename(tmp_path / "new/talk.wav")
    (folder / "1.srt").unlink()
    subtitled.add([folder, tmp_path / "new"], transcripts_only=True)
    assert places(subtitled, "Baardheere") == places(subtitled, "south") == ["talk.wav" if with_tape else "talk.srt"]
    assert (places(subtitled, "Luuq"), subtitled.unplaced()) == ([], [])


def test_lone_subtitles_bring_their_corrections_to_their_tape_and_keep_them_without_it(archive, folder, tmp_path):
    archive.add(write(folder / "a.srt", srt(*CUES)))
    correct(archive, folder / "a.srt", "Luuq", "Baardheere")
    archive.add(tape(folder / "a.wav", 1))
    assert (places(archive, "Baardheere"), len(archive.files())) == (["a.wav"], 1)
    (folder / "a.wav").unlink()
    archive.add(folder)
    assert places(archive, "Baardheere") == ["a.srt"]

    write(folder / "a.srt", srt(*OTHER_CUES))  # its name is given to another transcript
    archive.add(folder)
    assert (places(archive, "Baardheere"), len(archive.unplaced())) == ([], 1)
    archive.add(write(tmp_path / "found/b.srt", srt(*CUES)))
    assert places(archive, "Baardheere") == ["b.srt"]


def test_settings_follow_a_recording_and_its_folder(archive, folder, tmp_path):
    shutil.copy(HARBOUR, folder / "a.opus")
    assert [len(archive.add(folder, model=TINY, language=code).recognised) for code in ("en", "de", "en")] == [1, 1, 0]
    moved = folder.rename(tmp_path / "renamed")
    write(moved / "later.txt", "Garbahaarrey")
    assert archive.add(moved).recognised == []
    assert [(entry.language, entry.settings["model"]) for entry in archive.files()] == [("en", TINY)] * 2


def test_a_link_to_a_moment_outlives_a_move_a_swap_and_a_copy(subtitled, folder, tmp_path):
    write(folder / "note.txt", "pelicans")
    subtitled.add(folder)
    with TestClient(create_app(subtitled), "http://localhost") as client:
        links = [client.get("/api/find", params={"q": word}).json()["hits"][0]["file"] for word in ("dawn", "pelicans")]

        def paths():
            return [client.get(f"/api/files/{link}").json()["path"] for link in links]

        for suffix in ("wav", "srt"):
            swap(folder / f"1.{suffix}", folder / f"2.{suffix}")
        subtitled.add(moved := folder.rename(tmp_path / "moved"))
        assert paths() == [str(moved / "2.wav"), str(moved / "note.txt")]
        assert client.get("/api/find?q=dawn").json()["hits"][0]["file"] == links[0]
        subtitled.add(copy := shutil.copytree(moved, tmp_path / "copy"))
        subtitled.remove(moved)
        assert paths() == [str(copy / "2.wav"), str(copy / "note.txt")]


def test_forgetting_leaves_no_byte_after_a_retag_a_rename_and_a_row(recognised, folder, tmp_path):
    write(folder / "list.csv", "file,title\n1.wav,Pelicans\n2.wav,Wells\nlost.wav,Flamingos\n")
    recognised.add(folder)
    write_audio(folder / "talk.wav", sound(HARBOUR), tags={"artist": "Hadraawi"})
    (folder / "1.wav").unlink()
    recognised.add(folder)
    assert recognised.metadata()[str(folder / "talk.wav")] == {"speaker": "Hadraawi", "title": "Pelicans"}

    assert recognised.remove(folder / "talk.wav", forget=True) == 1
    (folder / "talk.wav").unlink()
    recognised.add(folder)
    recognised.export(tmp_path / "backup")
    for word in ("fishing", "Ramadan", "Hadraawi", "Pelicans", "Flamingos", "talk.wav", "1.wav"):
        assert traces(recognised.path, word) == traces(tmp_path / "backup", word) == []
    assert traces(tmp_path / "backup", "Wells")


def test_forgetting_one_transcript_of_a_tape_leaves_the_other(subtitled, folder):
    write(folder / "1.fr.srt", srt((1, 3, "Nous sommes partis."), (4, 7, "Les puits étaient à sec.")))
    subtitled.add(folder)
    correct(subtitled, folder / "1.wav", "puits", "sources")
    assert subtitled.remove(folder / "1.fr.srt", forget=True) == 1
    assert traces(subtitled.path, "partis") == traces(subtitled.path, "Les sources") == []
    assert places(subtitled, "Baardheere") == ["1.wav"]


def test_uploads_play_after_the_archive_has_moved(tmp_path):
    with Archive(tmp_path / "old") as archive:
        upload = archive.home.uploads / "2027-01-01-0123abcd"
        archive.add([tape(upload / "a.wav", 1), write(upload / "a.srt", srt(*CUES))])
    with (
        Archive((tmp_path / "old").rename(tmp_path / "new")) as archive,
        TestClient(create_app(archive), "http://localhost") as client,
    ):
        (hit,) = client.get("/api/find", params={"q": "dawn", "folder": str(tmp_path)}).json()["hits"]
        assert hit["path"] == str(archive.home.uploads / upload.name / "a.wav")
        assert client.get(f"/api/files/{hit['file']}/audio").content[:4] == b"RIFF"
        assert archive.check().missing == []


@pytest.mark.skipif(not hasattr(os, "seteuid"), reason="no such permissions there")
@pytest.mark.parametrize("mode", [0o000, 0o444])
def test_a_folder_that_cannot_be_read_is_offline_and_the_rest_goes_on(subtitled, folder, tmp_path, mode):
    for name in ("1.wav", "1.srt"):
        os.renames(folder / name, folder / "locked" / name)
    subtitled.add(folder)
    write(folder / "new.txt", "pelicans")
    (folder / "locked").chmod(mode)
    # Root may read anything, unless it gives that up.
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    try:
        assert "locked: permission denied" in run("index", folder, status=1, prefix=prefix).stderr
        assert "1.wav: out of reach" in run("check", prefix=prefix).stdout
    finally:
        (folder / "locked").chmod(0o700)
    assert {Path(entry.path).name: entry.state for entry in subtitled.files()} == {
        "1.wav": "offline", "2.wav": "indexed", "new.txt": "indexed"
    }  # fmt: skip
    assert places(subtitled, "Baardheere") == ["1.wav"]


def test_forgetting_a_typed_transcript_erases_its_corrections_and_its_name(archive, folder):
    shutil.copy(HARBOUR, folder / "news.opus")
    write(folder / "news.txt", "\n\n".join(f"Hodan: {text}" for *_, text in HARBOUR_CUES))
    archive.add(folder, model=TINY, language="en", embeddings=False)
    correct(archive, folder / "news.opus", "March", "Ramadan")
    archive.remove(folder / "news.txt", forget=True)
    assert [traces(archive.path, word) for word in ("Ramadan", "Hodan", "news.txt")] == [[], [], []]
    assert (places(archive, "March"), archive.files()[0].origin) == (["news.opus"], TINY)


@pytest.mark.parametrize("is_edited", [False, True])
def test_forgetting_a_transcript_erases_the_copy_that_it_took_over_from(subtitled, folder, tmp_path, is_edited):
    copy = shutil.copytree(folder, tmp_path / "drive")
    subtitled.add(copy)
    subtitled.remove(folder)
    if is_edited:
        write(copy / "1.srt", srt(*CUES[:2]))
        subtitled.add(copy)
    subtitled.remove(copy / "1.srt", forget=True)
    assert traces(subtitled.path, "Baardheere") == traces(subtitled.path, "dawn") == []


def test_forgetting_a_tape_erases_the_name_of_its_transcript(subtitled, folder):
    subtitled.remove(folder / "2.wav", forget=True)
    assert traces(subtitled.path, "2.srt") == []


def titles(archive):
    return {Path(path).name: fields["title"] for path, fields in archive.metadata().items()}


@pytest.fixture
def swapped(subtitled, folder):
    """Only the tapes have changed their names, and not their subtitles or their rows."""
    write(folder / "list.csv", "file,title,region\n1.wav,Wells,Gedo\n2.wav,Boats,Gedo\n")
    subtitled.add(folder)
    swap(folder / "1.wav", folder / "2.wav")
    subtitled.add(folder)
    return subtitled


def test_subtitles_and_rows_stay_with_their_sound_in_a_copy_of_their_folder(swapped, folder, tmp_path):
    swapped.add(copy := shutil.copytree(folder, tmp_path / "drive"))
    swapped.remove(folder)
    swapped.add(copy)
    assert [places(swapped, word) for word in ("Baardheere", "dawn", "tuna")] == [["2.wav"], ["2.wav"], ["1.wav"]]
    assert titles(swapped) == {"2.wav": "Wells", "1.wav": "Boats"}


@pytest.mark.parametrize(
    "edited",
    [
        "file,title,region,date\n1.wav,Wells,Bay,1974\n2.wav,Boats,Gedo,1975\n",
        "file,title,region\n2.wav,Wells,Gedo\n1.wav,Boats,Gedo\n",
    ],
    ids=["other cells", "the new names"],
)
def test_a_row_stays_with_its_sound_when_it_is_edited(swapped, folder, edited):
    write(folder / "list.csv", edited)
    swapped.add(folder)
    assert titles(swapped) == {"2.wav": "Wells", "1.wav": "Boats"}


def test_a_watched_tape_that_moves_never_leaves_the_archive(subtitled, folder):
    reports = subtitled.watch(folder, settle=0.2, embeddings=False)
    next(reports)
    (folder / "1.wav").rename(folder / "wells.wav")
    next(reports)
    assert places(subtitled, "Baardheere") == ["wells.wav"]


def test_a_tape_stays_indexed_when_the_folder_of_its_model_has_gone(archive, folder, tmp_path):
    model = shutil.copytree(models.SHIPPED / "somali", tmp_path / "mine")
    path = shutil.copy(HARBOUR, folder / "news.opus")
    archive.add(folder, model=model, embeddings=False)
    shutil.rmtree(model)
    assert archive.add(folder, embeddings=False).unchanged == [str(path)]


def test_a_damaged_tape_is_reported_though_its_subtitles_are_searchable(subtitled, folder, caplog):
    write(folder / "1.wav", "")
    write(folder / "3.mp3", "junk" * 99)
    write(folder / "3.srt", srt((1, 3, "Nobody came.")))
    subtitled.add(folder)
    assert "1.wav: it cannot be played: the file is empty" in caplog.text
    assert [bool(entry.note) for entry in subtitled.files()] == [True, False, True]
    assert (places(subtitled, "Baardheere"), subtitled.add(folder).indexed) == (["1.wav"], [])


def test_damaged_subtitles_are_reported_until_they_are_mended(subtitled, folder):
    write(folder / "1.srt", "")
    for _ in range(2):
        assert subtitled.add(folder).failed == {str(folder / "1.srt"): "the file is empty"}
    write(folder / "1.srt", srt(*CUES))
    assert (subtitled.add(folder).failed, places(subtitled, "Baardheere")) == ({}, ["1.wav"])


def test_a_tape_that_is_out_of_reach_plays_from_its_copy(subtitled, folder, tmp_path):
    subtitled.add(copy := shutil.copytree(folder, tmp_path / "drive"))
    shutil.rmtree(folder)
    (link,) = subtitled.links([str(folder / "2.wav")]).values()
    with TestClient(create_app(subtitled), "http://localhost") as client:
        assert client.get(f"/api/files/{link}/audio").content == (copy / "2.wav").read_bytes()


def test_forgetting_a_deleted_tape_names_the_copy_that_keeps_its_words(subtitled, folder, caplog):
    write_audio(folder / "2.flac", sound(folder / "2.wav"), codec="flac")
    subtitled.add(folder)
    (folder / "2.wav").unlink()
    subtitled.add(folder)
    subtitled.remove([folder / "2.wav", folder / "1.srt"], forget=True)
    assert caplog.messages == [f"{folder / '2.flac'} is a copy of a forgotten file, and keeps its words; forget it too"]
