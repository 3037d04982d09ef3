"""Notes and tags, and metadata that users edit."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from conftest import HARBOUR, HARBOUR_CUES, TINY, correct, names, run, srt, tape, traces, write

from raadi import Archive, NotFoundError, UsageError

CUES = (1, 5, "In the summer the wells ran dry."), (60, 65, "They sold their goats on the way to the river.")


def test_a_note_is_searched_filtered_and_gathered(fill, folder):
    archive = fill(a_srt=srt(*CUES), b="The goats were thin. Nobody had seen rain.", c="Other goats were fat.")
    archive.add_note(folder / "a.srt", "Ask her sister about Baydhabo", ["Drought"], words="sold THEIR goats")
    archive.add_note(folder / "b.txt", tags="#drought", words="goats were thin")
    (hit,) = archive.find("Baydhabo")
    assert (hit.tier, 60 < hit.at < 63) == ("note", True)
    assert [(note.words, note.tags) for note in archive.notes(tag="DROUGHT")] == [
        ("sold their goats", ("Drought",)),
        ("goats were thin", ("Drought",)),
    ]
    assert sorted(names(archive.find("goats", where={"tag": "drought"}))) == ["a", "b"]
    assert archive.find("wells", where={"tag": "drought"}) == []
    archive.edit_note(1, "Done")
    assert (archive.find("Baydhabo"), archive.notes()[0].tags) == ([], ("Drought",))
    archive.remove_note(1)
    assert [hit.tier for hit in archive.find("drought")] == ["note"]


def test_a_note_stays_on_its_words_when_they_are_corrected_shifted_moved_and_joined_by_their_tape(fill, folder):
    archive, path = fill(a_srt=srt(*CUES)), folder / "a.srt"
    note = archive.add_note(path, "price?", words="sold their goats")
    correct(archive, path, "goats", "sheep")
    assert archive.notes()[0].words == "sold their sheep"
    path.unlink()
    write(folder / "gedo/b.srt", srt(*((start + 20, end + 20, text) for start, end, text in CUES)))
    archive.add(folder)
    sound = tape(folder / "gedo/b.wav", 1, 90)
    archive.add(folder, transcripts_only=True)
    (moved,) = archive.notes()
    assert (moved.path, moved.words) == (str(sound), "sold their sheep")
    assert moved.start == pytest.approx(note.start + 20, abs=0.3)
    assert [hit.path for hit in archive.find("price")] == [str(sound)]


def test_a_note_on_a_recognisers_words_outlives_them(archive, folder):
    path = Path(shutil.copy(HARBOUR, folder))
    archive.add(folder, model=TINY, speakers=0)
    archive.add_note(path, "check", words="the morning market")
    write(path.with_suffix(".srt"), srt(*HARBOUR_CUES))
    archive.add(folder, speakers=0)
    assert archive.notes()[0].words.rstrip(".") == "the morning market"


def test_notes_and_fields_follow_a_document_are_backed_up_and_are_forgotten(fill, folder, tmp_path):
    archive = fill(a="Camels need water.", b_srt=srt(*CUES))
    for name, words in (("a.txt", "need water"), ("b.srt", "the wells")):
        archive.add_note(folder / name, "Xuddur", words=words)
        archive.describe(folder / name, {"Title": "Wajid", "date": "2 August 1974"})
    write((folder / "a.txt").rename(folder / "moved.txt"), "Camels need water.")
    archive.add(folder)
    write(folder / "moved.txt", "A preface.\n\nCamels need water.")
    archive.add(folder)
    archive.export(tmp_path / "backup")
    with Archive(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup")
        assert restored.notes() == archive.notes()
        assert sorted(names(restored.find("Xuddur", where={"date": "1974"}))) == ["b", "moved"]
    archive.remove(folder)
    assert [note.is_placed for note in archive.notes()] == [False, False]
    archive.remove(folder, forget=True)
    assert (archive.notes(), traces(archive.path, "Xuddur"), traces(archive.path, "Wajid")) == ([], [], [])


def test_forgetting_a_transcript_erases_the_words_that_a_note_quotes(archive, folder):
    path = tape(folder / "a.wav", 1, 70)
    write(folder / "a.srt", srt(*CUES))
    archive.add(folder, transcripts_only=True)
    archive.add_note(path, "mine", words="their goats")
    archive.remove(folder / "a.srt", forget=True)
    assert ([note.text for note in archive.notes()], traces(archive.path, "goats")) == (["mine"], [])


def test_an_edited_field_overrules_a_sheet_until_it_is_given_back(fill, folder):
    archive, path = fill(a="Camels.", list_csv="file,title,region\na.txt,Old,Gedo\n"), folder / "a.txt"
    archive.describe(path, {"title": "New", "region": ""})
    archive.add(folder)
    assert archive.metadata(path) == {str(path): {"title": "New"}}
    assert run("metadata", path, "--reset", "region").stdout == "title: New\nregion: Gedo\n"
    with pytest.raises(UsageError, match="01/02/1974"):
        archive.describe(path, {"date": "01/02/1974"})


def test_words_that_are_absent_or_stand_twice_are_refused(fill, folder):
    archive = fill(a_srt=srt(*CUES))
    with pytest.raises(UsageError, match=r"4 places \(0:01, .*1:03"):
        archive.add_note(folder / "a.srt", words="the")
    with pytest.raises(NotFoundError, match="camels"):
        archive.add_note(folder / "a.srt", words="camels")
    with pytest.raises(NotFoundError, match="0:30"):
        archive.add_note(folder / "a.srt", start=30)


def test_the_command(fill, folder):
    fill(a_srt=srt(*CUES))
    assert "“They sold" in run("note", "add", folder / "a.srt", "=1+1", "--from", "1:00", "--tag", "trade").stdout
    (row,) = csv.DictReader(io.StringIO(run("note", "--tag", "trade", "--format", "csv").stdout))
    assert (row["time"], row["note"], row["tags"]) == ("00:01:00", "'=1+1", "trade")
    run("note", "remove", 1)
    assert json.loads(run("note", "--json").stdout) == []


def test_a_removed_document_gets_its_notes_back_under_another_name(fill, folder):
    archive = fill(a="Camels need water.")
    archive.add_note(folder / "a.txt", tags=["thirst, herds"], words="water")
    archive.remove(folder / "a.txt")
    archive.add((folder / "a.txt").rename(folder / "b.txt"))
    assert [(Path(note.path).name, note.tags) for note in archive.notes()] == [("b.txt", ("thirst", "herds"))]


def test_words_are_sought_within_the_times_that_are_given(fill, folder):
    archive = fill(a_srt=srt((10, 12, "One goat."), (50, 52, "Another goat.")))
    assert archive.cite(folder / "a.srt", words="goat", start=15, end=55).start > 50
    with pytest.raises(NotFoundError):
        archive.cite(folder / "a.srt", words="goat", start=15, end=25)
