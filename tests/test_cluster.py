"""A real scheduler, with worker processes that have no models of their own."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, TINY, command, run, sound, write_audio
from distributed import Client, LocalCluster

from raadi import transcribe


def test_a_cluster_gives_the_local_transcript_though_its_reader_and_the_client_are_killed(archive, folder, tmp_path):
    tape = write_audio(folder / "long.wav", np.tile(np.concatenate([sound(DROUGHT), sound(HARBOUR)]), 20))
    (folder / "broken.mp3").write_text("not sound")
    bare = os.environ | {
        "RAADI_MODELS": str(tmp_path / "none"),
        "HF_HUB_OFFLINE": "1",
        "RAADI_ARCHIVE": str(tmp_path / "no"),
    }

    def wait_for_parts(count, client):
        deadline = time.monotonic() + 300
        while archive._catalogue.database.value("SELECT count(*) FROM checkpoints") < count:
            assert client.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        start = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            cluster.scheduler_address,
            "--nthreads",
            "1",
            "--no-nanny",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        workers = {}
        for name in ("one", "two"):
            (tmp_path / name).mkdir()
            environment = bare | {"TMPDIR": str(tmp_path / name)}
            workers[name] = subprocess.Popen(start, env=environment, cwd=tmp_path, stderr=subprocess.DEVNULL)
        arguments = ["index", folder, "--model", TINY, "--cluster", cluster.scheduler_address]
        try:
            with Client(cluster) as watcher:
                watcher.wait_for_workers(2, timeout=120)
            with subprocess.Popen(command(*arguments)) as client:
                wait_for_parts(1, client)
                client.kill()
            with subprocess.Popen(command(*arguments)) as client:
                wait_for_parts(archive._catalogue.database.value("SELECT count(*) FROM checkpoints") + 1, client)
                reader = max(tmp_path.glob("*/raadi-*/recording.wav"), key=os.path.getmtime).parents[1].name
                workers[reader].kill()
            assert {copy.parents[1].name for copy in tmp_path.glob("*/raadi-*/recording.*")} == {reader}
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()
    assert [entry.state for entry in archive.files()] == ["failed", "indexed"]
    assert [speaker.name for speaker in archive.list_speakers()] == ["Speaker 1", "Speaker 2"]
    assert archive.transcript(tape) == transcribe(tape, model=TINY)
    assert not (tmp_path / "none").exists()
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize("address", ["http://127.0.0.1:1", "127.0.0.1"])
def test_a_wrong_address_is_named(address):
    assert address in run("index", HARBOUR, "--model", TINY, "--cluster", address, status=2).stderr
