"""The process that does one job. It reads the job from its input, and each line that it prints is a change to that."""

import json
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from raadi.archive import Archive
from raadi.errors import BusyError, RaadiError, describe
from raadi.readers.discovery import files_in
from raadi.records import Progress
from raadi.web.duplicates import drop_duplicates

_HEARTBEAT_SECONDS = 0.25
_ONLY_IF_NAMED = ".tsv", ".jsonl"
_MOST_NOTES = 200
_writing = threading.Lock()


def _send(**changes: object) -> None:
    """Exits if the server is gone, since the pipe then has no reader."""
    try:
        with _writing:
            os.write(1, json.dumps(changes).encode() + b"\n")
    except OSError:
        os._exit(1)


def _send_progress(step: Progress) -> None:
    _send(stage=step.stage, share=step.done / step.total if step.total else None)


def _send_heartbeats() -> None:
    # Waiting for the end of standard input would be simpler, but on Windows a blocked read hangs SciPy's import.
    while True:
        _send()
        time.sleep(_HEARTBEAT_SECONDS)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notes = list[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING and len(self.notes) < _MOST_NOTES:
            self.notes.append(record.getMessage())


def _upload(archive: Archive, job: dict[str, Any]) -> dict[str, Any]:
    folder = archive.home.uploads / job["id"]
    moved = drop_duplicates(archive, folder)
    named = [file for file in files_in([folder], lambda *_: None) if file.suffix.lower() in _ONLY_IF_NAMED]
    return _index(archive, job | {"paths": [folder, *named, *moved]})


def _index(archive: Archive, job: dict[str, Any]) -> dict[str, Any]:
    paths = job["paths"]
    if job["model"]:
        recordings = (entry for entry in archive.files() if entry.kind == "recording" and entry.state != "offline")
        paths = [entry.path for entry in recordings if entry.language == job["language"]]
    report = archive.add(paths, language=job["language"], model=job["model"], on_progress=_send_progress)
    # Each run also tries other folders' failures again.
    roots, causes = set(map(Path, paths)), report.unread | report.failed
    failed = {path: cause for path, cause in causes.items() if not roots.isdisjoint([Path(path), *Path(path).parents])}
    return {"state": "failed" if failed and not (report.indexed or report.unchanged) else "done", "failed": failed}


def _train(archive: Archive, job: dict[str, Any]) -> dict[str, Any]:
    from raadi.training import train

    train(archive.path, job["language"], job["model"], on_progress=_send_progress)
    return {"state": "done", "failed": {}}


def main(archive: str, job: dict[str, Any]) -> None:
    # Ctrl-C reaches this process too. If it ended before the server did, the job would be marked as failed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_send_heartbeats, daemon=True).start()
    logging.getLogger("raadi").addHandler(log := _Notes())
    while True:
        try:
            with Archive(archive) as opened:
                outcome = {"upload": _upload, "index": _index, "train": _train}[job["kind"]](opened, job)
                prefix = f"{opened.home.uploads / job['id']}{os.sep}"
        except BusyError:
            _send(stage="Waiting for another raadi to finish", share=None)
            time.sleep(2)
            continue
        except (RaadiError, OSError) as error:
            return _send(state="failed", notes=[describe(error)])
        failed = job["failed"] | {path.removeprefix(prefix): cause for path, cause in outcome["failed"].items()}
        return _send(state=outcome["state"], failed=failed, notes=[note.replace(prefix, "") for note in log.notes])


if __name__ == "__main__":
    main(sys.argv[1], json.load(sys.stdin))
