"""Routes that add files. An upload is opened, filled and started, so that a tape and its transcript come together."""

import re
import shutil
from pathlib import Path

from anyio import open_file
from fastapi import APIRouter, HTTPException, Request
from starlette.requests import ClientDisconnect

from raadi.errors import BusyError, RaadiError, UsageError, describe
from raadi.exports.folders import unused
from raadi.language import language_code
from raadi.readers.text import tidy
from raadi.web.jobs import Job, Jobs, Queue

MOST_FILES, MOST_LEVELS = 5000, 20  # in one upload
_SPARE = 200 << 20  # bytes of the disk that are left for the catalogue
_LONGEST_NAME = 180  # bytes
# On Windows, or hidden
_UNSAFE = re.compile(r'[<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))|^\.|\.$', re.IGNORECASE)
router = APIRouter(prefix="/uploads", tags=["uploads"])


@router.get("")
async def uploads(jobs: Queue) -> list[Job]:
    """Each upload since the server started, with its progress and the cause of each failure."""
    return [job for job in jobs.listed() if job.kind == "upload"]


@router.post("", status_code=201)
async def open_upload(jobs: Queue) -> Job:
    """Begin an upload."""
    return jobs.open()


@router.put("/{upload}/file", status_code=201)
async def put_file(jobs: Queue, upload: str, name: str, request: Request) -> Job:
    """Add one file, sent as the body. It is kept in the archive's folder, below any folders that its name has."""
    job, shown = jobs[upload], tidy(name)[:1000]
    if job.state != "open" or len(job.files) + len(job.failed) >= MOST_FILES:
        raise BusyError(f"that upload is closed, or has the limit of {MOST_FILES:,} files")
    try:
        await _receive(jobs, job, _relative_path(name), request)
    except (RaadiError, OSError, HTTPException) as error:
        job.failed[shown] = error.detail if isinstance(error, HTTPException) else describe(error)
        raise
    job.failed.pop(shown, None)
    return job


@router.post("/{upload}/start", status_code=202)
async def start(jobs: Queue, upload: str, language: str = "") -> Job:
    """Index the files, in a language or in whichever is detected."""
    if (job := jobs[upload]).state == "open":
        job.language = language_code(language) if language else None
    return jobs.start(job)


@router.delete("/{upload}")
async def cancel(jobs: Queue, upload: str) -> Job:
    """Stop an upload, and take its files out again."""
    jobs.cancel(jobs[upload])
    return jobs[upload]


def _relative_path(name: str) -> Path:
    parts = [Path(_UNSAFE.sub("_", part)) for part in map(tidy, re.split(r"[\\/]", name)) if part.strip(". ")]
    if not 0 < len(parts) <= MOST_LEVELS:
        raise UsageError(f"a file needs a name, and may lie in at most {MOST_LEVELS - 1} folders")
    return Path(*(part.stem.encode()[:_LONGEST_NAME].decode(errors="ignore") + part.suffix[:20] for part in parts))


async def _receive(jobs: Jobs, job: Job, relative: Path, request: Request) -> None:
    folder = jobs.folder(job)
    if int(request.headers.get("content-length", 0)) + _SPARE > shutil.disk_usage(folder).free:
        raise HTTPException(507, "there is no room for it on the archive's disk")
    (folder / relative).parent.mkdir(0o700, parents=True, exist_ok=True)
    (target := unused(folder / relative)).touch(exist_ok=False)
    name = target.relative_to(folder).as_posix()
    try:
        async with await open_file(target, "wb") as file:
            async for chunk in request.stream():
                jobs.keep_open(job)
                await file.write(chunk)
        job.files.append(name)
    except ClientDisconnect:
        raise UsageError("the file was cut short") from None
    finally:
        if name not in job.files:
            target.unlink(missing_ok=True)
