import json
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, TINY, command, names, run, sound, write_audio

from raadi import Archive, RaadiError


def test_only_new_and_changed_files_are_read(fill, folder):
    archive = fill(a="camels", b="goats")
    (folder / "b.txt").write_text("sheep and cattle")
    (folder / "c.txt").write_text("fish")
    report = archive.add(folder)
    assert (report.unchanged, report.indexed) == (
        [str(folder / "a.txt")],
        [str(folder / f) for f in ("b.txt", "c.txt")],
    )
    assert archive.find("goats") == []
    assert names(archive.find("sheep")) == ["b"]


def test_a_recording_is_transcribed_once_wherever_it_goes(archive, folder, tmp_path):
    for name in ("a.opus", "copy.opus"):
        shutil.copy(HARBOUR, folder / name)
    assert len(archive.add(folder, model=TINY).recognised) == 1
    assert names(archive.find("fishing")) == ["a", "copy"]

    (folder / "a.opus").rename(folder / "moved.opus")
    elsewhere = folder.rename(tmp_path / "elsewhere")
    assert archive.add(elsewhere, transcripts_only=True).recognised == []
    assert names(archive.find("fishing")) == ["copy", "moved"]

    assert archive.remove(elsewhere) == 2
    assert archive.find("fishing") == []
    assert archive.add(elsewhere, language="en").recognised == []
    assert len(archive.add(elsewhere, language="de", model=TINY).recognised) == 1


def test_forgetting_leaves_no_trace_on_the_disk(archive, folder):
    shutil.copy(HARBOUR, folder / "a.opus")
    (folder / "b.txt").write_text("Other words entirely. " * 400)
    archive.add(folder, model=TINY, language="en")

    def traces():
        return [f.name for f in archive.path.rglob("*") if f.is_file() and b"fishing" in f.read_bytes()]

    archive.remove(folder / "a.opus")
    assert traces()
    assert archive.remove(folder / "a.opus", forget=True) == 1
    assert traces() == []
    assert (folder / "a.opus").read_bytes() == HARBOUR.read_bytes()


def test_transcripts_only_leaves_recordings_waiting(archive):
    assert archive.add(HARBOUR, transcripts_only=True).waiting == [str(HARBOUR)]
    assert archive.status()["waiting"] == 1
    assert archive.add(HARBOUR, model=TINY).recognised == [str(HARBOUR)]


def test_a_language_is_remembered_for_its_folder(fill, folder):
    archive = fill("so", a="abaarta")
    (folder / "later").mkdir()
    (folder / "later/b.txt").write_text("biyaha")
    archive.add(folder / "later")
    assert [entry.language for entry in archive.files()] == ["so", "so"]
    archive.add(folder, language="auto")
    assert [entry.language for entry in archive.files()] == ["und", "und"]


def test_a_bad_file_is_named_and_loses_nothing(fill, folder):
    archive = fill(a="camels")
    (folder / "a.txt").write_bytes(b"")
    (folder / "b.mp3").write_text("not sound")
    (folder / "c.txt").write_text("goats")
    report = archive.add([folder, folder / "absent"])
    assert report.failed.keys() == {str(folder / name) for name in ("a.txt", "b.mp3", "absent")}
    assert names(archive.search("camels goats", method="keyword")) == ["a", "c"]


def test_a_deleted_file_is_dropped_and_an_unplugged_disk_is_not(fill, folder, tmp_path):
    archive = fill(a="camels", b="goats")
    (folder / "b.txt").unlink()
    assert archive.add(folder).removed == [str(folder / "b.txt")]
    folder.rename(tmp_path / "away")
    folder.mkdir()
    assert archive.add(folder).offline == [str(folder / "a.txt")]
    assert names(archive.find("camels")) == ["a"]
    (tmp_path / "away/a.txt").rename(folder / "a.txt")
    assert archive.add(folder).unchanged == [str(folder / "a.txt")]
    assert archive.files()[0].state == "indexed"


def test_removing_a_folder_spares_its_namesakes(archive, folder):
    for name in ("tapes", "tapes2", "ta%"):
        (folder / name).mkdir()
        (folder / name / "a.txt").write_text("camels")
    archive.add(folder)
    assert archive.remove(folder / "ta%") == archive.remove(folder / "tapes") == 1
    assert [hit.path for hit in archive.find("camels")] == [str(folder / "tapes2/a.txt")]


@pytest.mark.parametrize("damage", ["no index", "short shard", "bad manifest", "behind"])
def test_the_index_mends_itself_without_the_files(fill, folder, tmp_path, damage):
    index = fill(a="camels").path / "index"
    shutil.copytree(index, tmp_path / "older")
    archive = fill(b="camels and goats")
    expected = archive.search("camels", method="keyword")
    archive.close()
    shutil.rmtree(folder)
    if damage in ("no index", "behind"):
        shutil.rmtree(index)
    if damage == "behind":
        shutil.copytree(tmp_path / "older", index)
    for file in index.glob({"short shard": "*.shard", "bad manifest": "*.json"}.get(damage, "nothing")):
        file.write_bytes(file.read_bytes()[:-30])
    with Archive() as reopened:
        assert reopened.search("camels", method="keyword") == expected != []


def test_a_newer_or_foreign_catalogue_is_refused_untouched(archive):
    archive.close()
    file = archive.path / "catalogue.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in [(file.read_bytes(), "format 99"), (b"something else" * 100, "not a database")]:
        file.write_bytes(content)
        with pytest.raises(RaadiError, match=cause):
            Archive()
        assert file.read_bytes() == content


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopped_work_resumes_within_the_file(archive, folder, stop):
    speech = np.concatenate([sound(DROUGHT), sound(HARBOUR)])
    tape = write_audio(folder / "long.wav", np.tile(speech, 12))
    (folder / "note.txt").write_text("pelicans")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would the child
    process = subprocess.Popen(command("index", folder, "--model", TINY), stderr=subprocess.PIPE)

    def saved():
        return archive._catalogue.database.rows("SELECT rowid, segments FROM checkpoints")

    deadline = time.monotonic() + 300
    while not saved() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)
    # Meanwhile searching works, and a second writer is turned away.
    assert names(archive.find("pelicans")) == ["note"]
    with pytest.raises(RaadiError, match="another raadi"):
        archive.add(folder)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate()[1]
    before = saved()
    assert archive.files(tape)[0].state == "waiting"

    totals = []
    archive.add(folder, on_progress=lambda step: step.stage == "Transcribing" and totals.append(step.total))
    assert archive.transcript(tape).text.startswith(" ".join(s["text"] for _, rows in before for s in json.loads(rows)))
    assert max(totals) < archive.files(tape)[0].duration - 60
    undisturbed = json.loads(run("transcribe", tape, "--model", TINY, "--format", "json").stdout)
    assert archive.transcript(tape).text == undisturbed["text"]
