"""Corrections, backups, and recovery from damage, a full disk and kills."""

import csv
import io
import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from conftest import DROUGHT, HARBOUR, TINY, names, run, sound, srt, write

from raadi import Archive, BusyError, RaadiError, UnreadableError, UsageError
from raadi.readers import read


def segment_with(archive, path, text):
    return next(segment for segment in archive.transcript(path).segments if text in segment.text)


def test_a_correction_outlives_a_move_a_rebuild_and_a_new_model(archive, folder, tmp_path):
    tape = Path(shutil.copy(HARBOUR, folder / "a.opus"))
    archive.add(folder, model=TINY)
    old, before = segment_with(archive, tape, "lighthouse"), archive.find("lighthouse")[0].at
    archive.correct(tape, old, old.text.replace("March", "Ramadan"))
    assert (archive.find("lighthouse")[0].at, archive.status()["unembedded"]) == (before, 0)
    with pytest.raises(BusyError):
        archive.correct(tape, old, "written over it unseen")

    tape = folder.rename(tmp_path / "moved") / "a.opus"
    assert archive.add(tape.parent, model="whisper-base").recognised == [str(tape)]
    archive.rebuild()
    assert [len(archive.find(f'"{word}"')) for word in ("Ramadan", "March", "lighthouse", "market")] == [1, 0, 1, 1]
    archive.undo(tape, segment_with(archive, tape, "Ramadan"))
    assert [len(archive.find(f'"{word}"')) for word in ("Ramadan", "March")] == [0, 1]


def test_undoing_goes_back_a_step_at_a_time_and_forgetting_erases(fill, folder):
    archive, path = fill(a_srt=srt((1, 3, "one thing"), (2, 5, "at the same time"))), folder / "a.srt"
    for text in ("pelican", ""):
        archive.correct(path, archive.transcript(path).segments[0], text)
    assert [archive.search(word, method="keyword") for word in ("pelican", "thing")] == [[], []]
    archive.undo(path, archive.transcript(path).segments[0])
    assert [segment.text for segment in archive.transcript(path).segments] == ["pelican", "at the same time"]
    assert [(Path(file).name, segment.text) for file, segment in archive.corrected()] == [("a.srt", "pelican")]
    archive.remove(path, forget=True)
    assert not [file for file in archive.path.rglob("*") if file.is_file() and b"pelican" in file.read_bytes()]


@pytest.fixture
def full(archive, folder):
    shutil.copy(DROUGHT, folder / "tape.opus")
    (folder / "sub").mkdir()
    (folder / "sub/talk.srt").write_text(srt((1, 3, "unused")))
    (folder / "caf\udce9.txt").write_text("=cmd() camels")
    (folder / "list.csv").write_text("file,title\ntape.opus,@Dry season\n")
    (folder.parent / "words.csv").write_text("geel,synonym,camels\n")
    archive.add(folder, model=TINY)
    archive.add_thesaurus(folder.parent / "words.csv")
    archive.correct(
        folder / "tape.opus", archive.transcript(folder / "tape.opus").segments[0], "Good evening, Hargeysa."
    )
    return archive


def test_an_export_imports_into_an_equal_archive_without_the_files(full, folder, tmp_path):
    with full._writer.lock():  # as if indexing were under way
        run("export", tmp_path / "backup")
    moved = folder.rename(tmp_path / "away")
    run("import", tmp_path / "backup", "--archive", tmp_path / "copy")
    with Archive(tmp_path / "copy") as copy:
        for view in (Archive.files, Archive.metadata, Archive.thesauri, Archive.corrected):
            assert view(copy) == view(full)
        for query in ("geel", "Hargeysa", "dry season", "a lack of water"):
            assert copy.search(query, weak=True) == full.search(query, weak=True) != []
        assert copy.add(moved.rename(folder)).indexed == []
        with pytest.raises(UsageError, match="not empty"):
            copy.restore(tmp_path / "backup")
    run("export", tmp_path / "backup", status=2)

    lines = tmp_path / "backup/files.jsonl"
    lines.write_bytes(b"".join(lines.read_bytes().splitlines(True)[:-1]))
    assert "cut short" in run("import", tmp_path / "backup", "--archive", tmp_path / "other", status=1).stderr
    assert json.loads(run("status", "--json", "--archive", tmp_path / "other").stdout)["files"] == 0


def test_a_backup_with_a_flipped_bit_or_a_missing_file_is_refused_whole(full, tmp_path):
    full.add(write(full.home.uploads / "2027-01-01-0123abcd/note.txt", "pelicans"))
    full.export(backup := tmp_path / "backup")
    generator = random.Random(0)
    with Archive(tmp_path / "copy") as copy:
        for file in sorted(file for file in backup.rglob("*") if file.is_file()):
            content = file.read_bytes()
            for at in [None, *generator.sample(range(len(content)), min(len(content), 3))]:
                if at is None:
                    file.unlink()
                else:
                    file.write_bytes(
                        content[:at] + bytes([content[at] ^ 1 << generator.randrange(8)]) + content[at + 1 :]
                    )
                with pytest.raises(UnreadableError):
                    copy.restore(backup)
                assert (copy.files(), copy.home.uploads.exists()) == ([], False)
            file.write_bytes(content)
        write(backup / "uploads/.DS_Store", "litter")
        copy.restore(backup)
        assert Path(copy.find("pelicans")[0].path).read_text() == "pelicans"


def test_transcripts_hits_and_clips_come_out(full, tmp_path):
    run("export", tmp_path / "out", "--format", "eaf")
    assert sorted(str(file.relative_to(tmp_path / "out").as_posix()) for file in (tmp_path / "out").rglob("*.*")) == [
        "sub/talk.eaf",
        "tape.eaf",
    ]
    assert read(tmp_path / "out/tape.eaf")[0].segments[0].text == "Good evening, Hargeysa."

    rows = list(
        csv.DictReader(io.StringIO(run("find", "camels", "--format", "csv", "--clips", tmp_path / "clips").stdout))
    )
    assert [(row["text"][:7], row["title"]) for row in rows if not row["at"]] == [("'=cmd()", "")]
    (timed,), (clip,) = [row for row in rows if row["at"]], (tmp_path / "clips").iterdir()
    assert timed["title"] == "'@Dry season"
    assert len(sound(clip)) / 16_000 == pytest.approx(float(timed["end"]) - float(timed["play_at"]) + 0.8, abs=0.3)


def test_a_flipped_bit_in_the_index_is_mended_and_one_in_the_catalogue_is_named(fill):
    archive = fill(a="camels and goats")
    expected = archive.search("camels")
    archive.close()
    (shard,) = archive.path.glob("index/*.shard")
    shard.write_bytes(shard.read_bytes().replace(b"goats", b"boats"))
    assert "made afresh" in run("check").stdout
    with Archive() as reopened:
        assert reopened.search("camels") == expected
    with closing(sqlite3.connect(archive.path / "catalogue.sqlite")) as database, database:
        database.execute("UPDATE blocks SET segments = substr(segments, 2)")
    assert "a.txt is damaged" in run("check", status=1).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="no limits on file size there")
@pytest.mark.parametrize("kilobytes", [150, 700])
def test_a_full_disk_gets_a_message_and_loses_nothing(fill, folder, kilobytes):
    import resource

    archive = fill(a="camels")
    (folder / "b.txt").write_text(" ".join(f"goat{'abcdefghij'[n % 10]} x{n}" for n in range(30_000)))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes << 10,) * 2)

    assert "cannot be" in run("index", folder, "--no-embeddings", status=1, preexec_fn=limit).stderr
    assert names(archive.find("camels")) == ["a"]
    archive.add(folder, embeddings=False)
    assert names(archive.find("goata", k=1)) == ["b"]
    assert archive.check().problems == []


def test_a_read_only_archive_is_searched_and_refuses_changes(fill, folder, monkeypatch):
    fill(a_srt=srt((1, 2, "camels"))).close()
    monkeypatch.setattr("os.access", lambda *_: False)  # root, as in CI, may write anywhere
    with Archive() as archive:
        assert names(archive.search("camels")) == ["a"]
        with pytest.raises(RaadiError, match="searched, but not changed"):
            archive.correct(folder / "a.srt", archive.transcript(folder / "a.srt").segments[0], "goats")


def test_watching_waits_for_a_copy_to_end_and_keeps_an_unplugged_disk(archive, folder, tmp_path):
    (folder / "a.txt").write_text("camels")
    script = "import sys, time\nfor n in range(40): open(sys.argv[1], 'a').write('goats '); time.sleep(0.1)"
    with subprocess.Popen([sys.executable, "-c", script, folder / "b.txt"]):
        reports = archive.watch(folder, settle=1, embeddings=False)
        assert [names_of(next(reports).indexed) for _ in range(2)] == [["a.txt"], ["b.txt"]]
    assert len(archive.find("goats")) == 40
    folder.rename(tmp_path / "away")
    assert names_of(next(reports).offline) == ["a.txt", "b.txt"]
    assert names(archive.find("camels")) == ["a"]


def names_of(paths):
    return [Path(path).name for path in paths]


def test_a_few_seeded_kills_lose_nothing(tmp_path):
    script = Path(__file__).parent.parent / "benchmarks/kills.py"
    result = subprocess.run(
        [sys.executable, script, "--kills", "6", "--work", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "6 kills" in result.stdout
