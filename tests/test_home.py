"""An archive in a folder of the user's; and Windows' ways with files, simulated."""

import os
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from conftest import names, run, silence, srt, traces, write, write_audio
from fastapi.testclient import TestClient

from raadi import Archive
from raadi.store.database import uri
from raadi.store.home import write_file
from raadi.store.shard import Shard
from raadi.web import create_app

USERS_FILES = (
    "cache/my-notes.txt",
    "cache/old.wav.draft",
    "index/manifest.json",
    "index/thesis.draft",
    "index/names.txt",
    "uploads/mine/a.txt",
    "writer.lock",
)


@pytest.mark.skipif(sys.platform == "win32", reason="no such permissions there")
def test_in_a_folder_of_the_users_it_is_private_and_deletes_only_what_it_made(folder):
    for name in USERS_FILES:
        write(folder / name, "pelicans")
    write_audio(folder / "talk.wma", silence(5), codec="wmav2")
    write(folder / "talk.srt", srt((1, 2, "camels")))
    folder.chmod(0o755)
    before = set(folder.rglob("*"))
    run("index", ".", "--archive", ".", cwd=folder, umask=0o022)
    with Archive(folder) as archive, TestClient(create_app(archive), "http://localhost") as client:
        assert sorted(names(archive.find("pelicans"))) == ["a", "my-notes", "names"]
        client.get(f"/api/files/{client.get('/api/find?q=camels').json()['hits'][0]['file']}/audio")
        assert archive.add(folder).indexed == []
        made = [file for file in set(folder.rglob("*")) - before if file.stat().st_size]
        assert {file.suffix for file in made} >= {".sqlite", ".sqlite-shm", ".shard", ".wav"}
        assert {stat.S_IMODE(file.stat().st_mode) for file in made} == {0o600}
    run("remove", "talk.wma", "--forget", "--archive", ".", cwd=folder)
    run("rebuild", "--archive", ".", cwd=folder)
    assert [(folder / name).read_text() for name in USERS_FILES] == ["pelicans"] * len(USERS_FILES)
    assert (traces(folder, "camels"), list(folder.glob("cache/*.wav"))) == (["talk.srt"], [])


def test_a_fault_in_the_code_is_not_taken_for_a_damaged_index(fill, monkeypatch):
    fill(a="camels").close()
    with Archive() as archive:
        files = sorted(archive.home.index.iterdir())
        monkeypatch.setattr(Shard, "__init__", lambda *_: {}["missing"])
        with pytest.raises(KeyError):
            archive.search("camels")
        assert sorted(archive.home.index.iterdir()) == files


def test_forgotten_text_is_overwritten_in_files_that_cannot_be_deleted(fill, folder, monkeypatch):
    archive, unlink = fill(a="camels", b="goats"), Path.unlink

    def refuse_if_mapped(file, **options):
        if file.suffix in (".shard", ".derived"):
            raise PermissionError(13, "the file is being used by another process")
        unlink(file, **options)

    with Archive() as reader:
        assert names(reader.find("camels")) == ["a"]
        monkeypatch.setattr(Path, "unlink", refuse_if_mapped)
        archive.remove(folder / "a.txt", forget=True)
        assert traces(archive.path, "camel") == []
        assert (reader.find("camels"), names(reader.find("goats"))) == ([], ["b"])


def test_a_file_is_replaced_once_its_reader_lets_go(folder, monkeypatch):
    refusals, replace = [PermissionError()] * 3, Path.replace

    def refuse_while_open(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_while_open)
    write_file(write(folder / "a", "old"), b"new")
    assert [file.read_text() for file in folder.iterdir()] == ["new"]


def test_a_share_and_a_drive_give_uris_without_a_host(folder):
    assert uri(PureWindowsPath(r"\\server\share\a b\c.sqlite")) == "file:////server/share/a%20b/c.sqlite"
    assert uri(PureWindowsPath(r"C:\a#b?\c.sqlite")) == "file:///C:/a%23b%3F/c.sqlite"
    if os.name == "posix":  # where //tmp/x is /tmp/x, SQLite can be given a share's form
        with closing(sqlite3.connect(uri(PureWindowsPath(f"/{folder}/100% a.sqlite")), uri=True)) as database:
            database.execute("CREATE TABLE t (x)")
        assert (folder / "100% a.sqlite").stat().st_size
