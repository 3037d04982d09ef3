"""The process that indexes one upload. Each line that it prints is a change to its job, as JSON."""

import json
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path

from raadi.archive import Archive
from raadi.errors import BusyError, RaadiError
from raadi.records import Progress

_HEARTBEAT_SECONDS = 0.25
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
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.notes, self._folder = list[str](), folder

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self.notes.append(record.getMessage().replace(f"{self._folder}{os.sep}", ""))


def main(archive: str, folder: Path, language: str) -> None:
    # Ctrl-C reaches this process too. If it ended before the server did, the upload would be marked as failed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_send_heartbeats, daemon=True).start()
    logging.getLogger("raadi").addHandler(notes := _Notes(folder))
    while True:
        try:
            with Archive(archive) as opened:
                # Files are listed one by one, so that those of an unknown type are reported instead of skipped.
                files = sorted(folder.glob("[!.]*"))
                report = opened.add(files, language=language or None, on_progress=_send_progress)
        except BusyError:
            _send(stage="Waiting for another raadi to finish", share=None)
            time.sleep(2)
            continue
        except RaadiError as error:
            return _send(state="failed", notes=[str(error)])
        failed = {Path(path).name: cause for path, cause in report.failed.items()}
        return _send(state="failed" if failed and not report.indexed else "done", failed=failed, notes=notes.notes)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
