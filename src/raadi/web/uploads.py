"""Routes that add files. An upload is opened, filled and started, so that a tape and its transcript come together."""

import re
import shutil
from pathlib import Path
from typing import Annotated

from anyio import open_file
from fastapi import APIRouter, Depends, HTTPException, Request
from starlette.requests import ClientDisconnect

from raadi.errors import BusyError, UsageError
from raadi.exports.folders import unused
from raadi.language import language_code
from raadi.readers import RECORDINGS, TEXTS, sheets
from raadi.readers.text import tidy
from raadi.web.jobs import Job, Jobs

MOST_FILES = 5000  # in one upload
_SPARE = 200 << 20  # bytes of the disk that are left for the catalogue
_UNSAFE = re.compile(r'[<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)\.)|^\.', re.IGNORECASE)  # on Windows, or hidden
router = APIRouter(prefix="/uploads", tags=["uploads"])


async def _jobs(request: Request) -> Jobs:
    return request.app.state.jobs


Uploads = Annotated[Jobs, Depends(_jobs)]


@router.get("")
async def uploads(jobs: Uploads) -> list[Job]:
    """Each upload since the server started, with its progress and the cause of each failure."""
    return list(jobs.all.values())


@router.post("", status_code=201)
async def open_upload(jobs: Uploads) -> Job:
    """Begin an upload."""
    return jobs.open()


@router.put("/{upload}/file", status_code=201)
async def put_file(jobs: Uploads, upload: str, name: str, request: Request) -> Job:
    """Add one file, sent as the body. It is kept in the archive's folder."""
    job, given = jobs[upload], Path(_UNSAFE.sub("_", tidy(re.split(r"[\\/]", name)[-1])))
    if job.state != "open" or len(job.files) >= MOST_FILES:
        raise BusyError(f"that upload is closed, or has the limit of {MOST_FILES:,} files")
    if given.suffix.lower() not in RECORDINGS | TEXTS | sheets.SUFFIXES:
        raise UsageError(f"raadi does not read {given.suffix[:20] or 'such'} files")
    if int(request.headers.get("content-length", 0)) + _SPARE > shutil.disk_usage(jobs.folder(job)).free:
        raise HTTPException(507, "there is no room for it on the archive's disk")
    target = unused(jobs.folder(job) / (given.stem.encode()[:180].decode(errors="ignore") + given.suffix))
    target.touch(exist_ok=False)
    try:
        async with await open_file(target, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        job.files.append(target.name)
    except ClientDisconnect:
        raise UsageError("the file was cut short") from None
    finally:
        if target.name not in job.files:
            target.unlink(missing_ok=True)
    return job


@router.post("/{upload}/start", status_code=202)
async def start(jobs: Uploads, upload: str, language: str = "") -> Job:
    """Index the files, in a language or in whichever is detected."""
    jobs.start(jobs[upload], language_code(language) if language else None)
    return jobs[upload]


@router.delete("/{upload}")
async def cancel(jobs: Uploads, upload: str) -> Job:
    """Stop an upload, and take its files out again."""
    jobs.cancel(jobs[upload])
    return jobs[upload]
