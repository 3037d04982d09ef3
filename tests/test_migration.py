"""An archive and a backup that the release of format 1 made; see scripts/make_format1_fixture.py."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import HARBOUR, places, run, sound, traces, write_audio

from raadi import Archive, RaadiError
from raadi.store.files import link_of


@pytest.fixture
def old(tmp_path):
    """Its folder. Only the paths of the user's files are changed, to lie here; the archive has simply moved."""
    root = tmp_path.resolve() / "old"
    with zipfile.ZipFile(Path(__file__).parent / "data/format1.zip") as package:
        package.extractall(root)
    made_in = json.loads((root / "expected.json").read_text())["root"]
    for file in (root / "expected.json", *root.glob("backup/*.jsonl")):
        file.write_text(file.read_text("utf-8").replace(f"{made_in}/files", f"{root}/files"), "utf-8")
    (root / "expected.json").write_text((root / "expected.json").read_text().replace(made_in, str(root)))
    with closing(sqlite3.connect(root / "archive/catalogue.sqlite")) as database, database:
        for table in "sources documents recognised_from settings corrections descriptions sheets".split():
            sql = f"UPDATE {table} SET path = CAST(replace(CAST(path AS TEXT), ?, ?) AS BLOB)"
            database.execute(sql, (f"{made_in}/files", f"{root}/files"))
    for file in root.rglob("*"):
        os.utime(file, (1e9, 1e9))
    return root


def assert_whole(archive, root):
    expected = json.loads((root / "expected.json").read_text().replace(str(root / "archive"), str(archive.path)))
    assert {entry.path: [entry.state, entry.language, entry.origin] for entry in archive.files()} == expected["files"]
    for path, rows in expected["segments"].items():
        segments = archive.transcript(path).segments
        assert sorted(str([s.start, s.tier, s.speaker, s.text, s.correction]) for s in segments) == sorted(
            map(str, rows)
        )
    for query, found in expected["places"].items():
        assert sorted([hit.id, hit.at or 0] for hit in archive.find(query)) == found
    assert (archive.metadata(), archive.thesauri()) == (expected["metadata"], {"words.csv": 2})
    assert [unplaced.segment.text for unplaced in archive.unplaced()] == ["The gazelle ran off."]
    status = archive.status()
    assert (status["format"], status["documents"], archive.check().problems) == (2, expected["status"]["documents"], [])


@pytest.mark.parametrize("how", ["archive", "backup", "archive without its files"])
def test_all_of_it_opens_and_nothing_is_transcribed_again(old, tmp_path, how):
    if how.endswith("files"):
        (old / "files").rename(old / "away")
    with Archive(tmp_path / "restored" if how == "backup" else old / "archive") as archive:
        if how == "backup":
            archive.restore(old / "backup")
        assert_whole(archive, old)
        assert archive.linked(link_of(str(old / "files/harbour.opus"))).origin == "whisper-tiny"
        if how.endswith("files"):
            (old / "away").rename(old / "files")
        report = archive.add(old / "files", speakers=0)
        assert (report.recognised, report.removed, report.failed) == ([], [], {})
        assert [places(archive, word) for word in ("Kismaayo", "navires")] == [["talk.opus"]] * 2
        if not how.endswith("files"):  # a transcript that was out of reach is read again
            assert {archive.files(path)[0].kind for path in report.indexed} == {"document"}  # by today's readers
            assert archive.add(old / "files", speakers=0).indexed == []
            assert_whole(archive, old)
        assert archive.add(old / "files", speakers="auto").recognised == []
        assert [speaker.name for speaker in archive.list_speakers(old / "files/harbour.opus")] == ["Speaker 1"]


def test_its_corrections_then_follow_their_recordings_and_can_be_undone(old):
    with Archive(old / "archive") as archive:
        write_audio(old / "files/storm.flac", sound(HARBOUR), codec="flac")
        (old / "files/harbour.opus").unlink()
        (old / "gone.srt").rename(old / "files/back.srt")
        assert archive.add((old / "files").rename(old / "moved")).recognised == []
        archive.remove(old / "files")
        words = ("Ramadan", "nomads", "sheep", "Kismaayo", "navires", "Baardheere", "gazelle")
        assert [places(archive, word) for word in words] == [
            [name]
            for name in ("storm.flac", "drought.opus", "drought.opus", "talk.opus", "talk.opus", "lone.srt", "back.srt")
        ]
        assert archive.find("biyaha")[0].language == "so"
        path = old / "moved/storm.flac"
        archive.undo(path, next(segment for segment in archive.transcript(path).segments if segment.correction))
        assert places(archive, "Shabaan") == ["storm.flac"]
        archive.remove(path, forget=True)
        assert traces(archive.path, "lighthouse") == []


@pytest.mark.parametrize(
    "statement", ["ALTER TABLE settings", "INSERT INTO layers", "INSERT INTO corrections", "DROP TABLE old_sources"]
)
def test_a_migration_that_is_killed_midway_starts_again(old, statement):
    script = f"""
import os, sqlite3, sys
connect = sqlite3.connect
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that pages reach the disk before the end
    connection.set_trace_callback(lambda sql: sql.startswith({statement!r}) and os._exit(9))
    return connection
sqlite3.connect = traced
import raadi
raadi.Archive(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, old / "archive"]).returncode == 9
    with closing(sqlite3.connect(old / "archive/catalogue.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    with Archive(old / "archive") as archive:
        assert_whole(archive, old)


def test_a_read_only_one_is_searched_and_left_as_it_is(old, monkeypatch):
    before = (old / "archive/catalogue.sqlite").read_bytes()
    monkeypatch.setattr("os.access", lambda path, _: Path(path) != old / "archive")  # root may write anywhere
    with Archive(old / "archive") as archive:
        assert_whole(archive, old)
        with pytest.raises(RaadiError, match="searched, but not changed"):
            archive.correct(old / "files/lone.srt", archive.transcript(old / "files/lone.srt").segments[1], "Lost?")
    assert (old / "archive/catalogue.sqlite").read_bytes() == before


def test_a_backup_of_format_1_that_lacks_an_upload_is_refused(old, tmp_path):
    shutil.rmtree(old / "backup/uploads")
    assert "note.txt is missing" in run("import", old / "backup", status=1).stderr
    assert json.loads(run("status", "--json").stdout)["files"] == 0


def test_a_row_follows_a_tape_that_is_renamed_before_the_first_run(old):
    with Archive(old / "archive") as archive:
        storm = (old / "files/harbour.opus").rename(old / "files/storm.opus")
        archive.add(old / "files", transcripts_only=True, embeddings=False)
        assert archive.metadata()[str(storm)]["title"] == "The storm"
