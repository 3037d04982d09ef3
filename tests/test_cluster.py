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


def test_a_cluster_gives_the_local_transcript_though_a_worker_and_the_client_are_killed(archive, folder, tmp_path):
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
        workers = [subprocess.Popen(start, env=bare, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]
        arguments = ["index", folder, "--model", TINY, "--cluster", cluster.scheduler_address]
        try:
            with Client(cluster) as watcher:
                watcher.wait_for_workers(2, timeout=120)
            with subprocess.Popen(command(*arguments)) as client:
                wait_for_parts(1, client)
                client.kill()
            with subprocess.Popen(command(*arguments)) as client:
                wait_for_parts(archive._catalogue.database.value("SELECT count(*) FROM checkpoints") + 1, client)
                workers[0].kill()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [entry.state for entry in archive.files()] == ["failed", "indexed"]
    assert archive.transcript(tape) == transcribe(tape, model=TINY)
    assert not (tmp_path / "none").exists()
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize("address", ["http://127.0.0.1:1", "127.0.0.1"])
def test_a_wrong_address_is_named(address):
    assert address in run("index", HARBOUR, "--model", TINY, "--cluster", address, status=2).stderr
