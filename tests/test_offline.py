"""Once its models are fetched, raadi contacts no host and leaves nothing in the home folder, native code included."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import run

from raadi import models

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

DEMO = """
import time
from raadi.cli import app

app(["demo"], standalone_mode=False)
time.sleep(10)  # ONNX Runtime's telemetry first connects about nine seconds after its import
"""
UPLOAD = """
from conftest import HARBOUR, Archive
from test_server import TestClient, create_app, outcome, upload

with Archive() as archive, TestClient(create_app(archive), "http://localhost") as client:
    upload(client, HARBOUR.name, HARBOUR.read_bytes())
    assert outcome(client) == "done"
    assert client.get("/api/search?q=market").json()["hits"]
"""


def network_namespace():
    """The prefix that runs a command with no route out, where the system allows that."""
    prefix = ["unshare", "-rn"]
    return prefix if shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0 else []


@pytest.fixture
def trace(tmp_path):
    """Run Python code, and return its system calls that name an IP address and the files it left in its home."""
    home, log = tmp_path / "home", tmp_path / "strace.log"
    home.mkdir()
    # Nothing else is inherited: ONNX Runtime turns its telemetry off by itself when it sees variables such as CI.
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "RAADI_ARCHIVE") if name in os.environ}
    env |= {"HOME": str(home), "RAADI_MODELS": str(models.home())}
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--output", log, "--trace=connect,sendto,sendmsg,sendmmsg"]
    strace.append("--inject=connect:error=ENETUNREACH")  # so that a failing test sends nothing without a namespace

    def trace(code):
        arguments = [*network_namespace(), *strace, sys.executable, "-c", code]
        result = subprocess.run(arguments, env=env, cwd=Path(__file__).parent, capture_output=True, timeout=600)
        assert result.returncode == 0, result.stderr.decode()
        return [line for line in log.read_text().splitlines() if "AF_INET" in line], list(home.rglob("*"))

    return trace


@pytest.mark.parametrize("code", [DEMO, UPLOAD], ids=["demo", "upload"])
def test_indexing_and_searching_contact_no_host_and_leave_the_home_folder_empty(trace, code):
    run("models", "fetch")
    assert trace(code) == ([], [])


def test_the_trace_sees_a_connection_from_a_subprocess_and_a_file_in_the_home_folder(trace):
    child = "import pathlib, socket; socket.socket().connect_ex(('127.0.0.1', 0)); (pathlib.Path.home() / 'a').touch()"
    calls, files = trace(f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])")
    assert (len(calls), len(files)) == (1, 1)


def test_libraries_that_were_imported_before_raadi_are_switched_off_too(trace):
    trace("""
import os
from unittest.mock import patch

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # so that this test never starts the uploader
import onnxruntime
from huggingface_hub import constants

assert not constants.HF_HUB_DISABLE_TELEMETRY
with patch.object(onnxruntime, "disable_telemetry_events", wraps=onnxruntime.disable_telemetry_events) as disable:
    import raadi
assert disable.called and constants.HF_HUB_DISABLE_TELEMETRY
""")
