"""A real server on a real socket, and the process that indexes its uploads."""

import shutil
import signal
import sys
import time
from contextlib import contextmanager

import httpx
import psutil
import pytest
from conftest import DROUGHT, DROUGHT_CUES, HARBOUR, HARBOUR_CUES, QUESTION, correct, places, srt
from fastapi.testclient import TestClient
from servers import served, server_process

from raadi.web import create_app


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def upload(client, name, content, start=True, **more):
    path = f"/api/uploads/{client.post('/api/uploads').json()['id']}"
    for own_name, own_content in {name: content, **more}.items():
        client.put(f"{path}/file", params={"name": own_name}, content=own_content).raise_for_status()
    if start:
        client.post(f"{path}/start").raise_for_status()
    return path


def finished(client):
    wait_until(lambda: all(own["state"] not in ("waiting", "running") for own in client.get("/api/jobs").json()))
    return client.get("/api/jobs").json()[-1]


def opened(archive):
    return TestClient(create_app(archive), "http://localhost")


def job(client):
    return client.get("/api/uploads").json()[0]


def outcome(client):
    wait_until(lambda: job(client)["state"] not in ("waiting", "running"))
    return job(client)["state"]


@contextmanager
def blocked_indexer(archive):
    """A server and its indexer, which waits because the archive's write lock is held."""
    with (
        server_process(archive.path) as (server, url),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        archive._writer.lock(),
    ):
        upload(client, "note.txt", b"Camels need water.")
        wait_until(lambda: job(client)["stage"].startswith("Waiting"))
        yield server, psutil.Process(server.pid).children(recursive=True)[-1], client


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_uploaded_recording_is_found_by_typing_and_by_voice_and_served_in_ranges(archive):
    with served(archive.path) as url, httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
        assert "main.js" in client.get("/").text
        upload(client, HARBOUR.name, HARBOUR.read_bytes())
        assert outcome(client) == "done"
        typed = client.get("/api/search", params={"q": "market"}).json()["hits"][0]
        spoken = client.post("/api/search", files={"audio": QUESTION.read_bytes()}).json()["hits"][0]
        assert "market" in typed["text"]
        assert "boats" in spoken["text"]
        reply = client.get(f"/api/files/{typed['file']}/audio", headers={"range": "bytes=100-199"})
        assert (reply.status_code, reply.content) == (206, HARBOUR.read_bytes()[100:200])


def test_the_indexer_ends_when_the_server_is_killed_and_the_next_server_resumes_the_upload(archive):
    with blocked_indexer(archive) as (server, indexer, _):
        server.kill()
        wait_until(lambda: has_ended(indexer), 20)
    with TestClient(create_app(archive), "http://localhost") as client:
        assert outcome(client) == "done"
    assert len(archive.find("camels")) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="one process cannot be sent Ctrl-C there")
def test_ctrl_c_does_not_fail_an_upload_by_reaching_the_indexer_first(archive):
    with blocked_indexer(archive) as (_, indexer, client):
        indexer.send_signal(signal.SIGINT)
        time.sleep(2)
        assert job(client)["state"] == "running"


def test_a_cancelled_upload_is_deleted_though_its_file_was_open_at_first(archive, monkeypatch):
    attempts = iter([lambda *_, **__: None])  # what rmtree does with an open file on Windows, when it ignores errors
    rmtree = shutil.rmtree
    with TestClient(create_app(archive), "http://localhost") as client:
        name = client.post("/api/uploads").json()["id"]
        client.put(f"/api/uploads/{name}/file?name=a.txt", content=b"x").raise_for_status()
        monkeypatch.setattr(shutil, "rmtree", lambda *paths, **options: next(attempts, rmtree)(*paths, **options))
        client.delete(f"/api/uploads/{name}")
        wait_until(lambda: not (archive.path / "uploads" / name).exists(), 10)


def test_uploads_that_were_cancelled_or_half_sent_do_not_come_back_after_a_kill(archive):
    with blocked_indexer(archive) as (server, _, client):
        queued = upload(client, "queued.txt", b"Goats")
        upload(client, "half.txt", b"Sheep", start=False)
        client.delete(queued).raise_for_status()
        server.kill()
    with opened(archive) as client:
        finished(client)
        assert (
            "being sent"
            in next(own for own in client.get("/api/jobs").json() if "half.txt" in own["files"])["notes"][0]
        )
    assert [file.name for file in archive.home.uploads.rglob("*") if file.is_file()] == ["note.txt"]
    assert (archive.find("goats"), archive.find("sheep")) == ([], [])


def test_cancelling_a_tape_leaves_the_earlier_transcript_that_it_had_taken(archive):
    with opened(archive) as client:
        upload(client, "harbour.srt", srt(*HARBOUR_CUES).encode())
        finished(client)
        correct(archive, archive.files()[0].path, "March", "Ramadan")
        path = upload(client, "harbour.opus", HARBOUR.read_bytes(), **{"drought.opus": DROUGHT.read_bytes()})
        wait_until(lambda: places(archive, "lighthouse") == ["harbour.opus"])
        client.delete(path).raise_for_status()
        wait_until(lambda: places(archive, "Ramadan") == ["harbour.srt"], 60)
        assert [entry.state for entry in archive.files()] == ["indexed"]


def test_folders_names_with_colons_and_files_that_are_sent_twice(archive):
    files = {
        "1974/track 10:30.srt": srt(*DROUGHT_CUES).encode(),
        "1975/track 10:30.opus": HARBOUR.read_bytes(),
        "list.csv": b"file,title\n1974/track 10:30.opus,Drought\n",
    }
    typed = srt(*HARBOUR_CUES).replace("tuna", "sardines")
    with opened(archive) as client:
        upload(client, "1974/track 10:30.opus", DROUGHT.read_bytes(), **files)
        finished(client)
        upload(client, "again.opus", DROUGHT.read_bytes())
        assert finished(client)["notes"] == ["again.opus: the archive has it already, as track 10_30.opus"]
        upload(client, "track 10:30.opus", HARBOUR.read_bytes(), **{"track 10:30.srt": typed.encode()})
        finished(client)
    (wells,), (fish,) = archive.find("wells"), archive.find("sardines")
    assert ("1974" in wells.path, wells.metadata["title"], "1975" in fish.path) == (True, "Drought", True)
    assert [entry.origin for entry in archive.files() if entry.kind == "recording"] == ["track 10_30.srt"] * 2
