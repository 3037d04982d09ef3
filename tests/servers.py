"""`raadi serve` in a process of its own."""

import re
import subprocess
from contextlib import contextmanager

from conftest import command


@contextmanager
def server_process(archive, *options):
    arguments = command("serve", "--port", 0, "--no-browser", "--archive", archive, *options)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http\S+", process.stderr.readline())[0]
        finally:
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[1]


@contextmanager
def served(archive, *options):
    with server_process(archive, *options) as (_, url):
        yield url
