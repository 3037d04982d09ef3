"""Routes that keep the archive without a terminal: index folders where they lie, retry, remove and train."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.errors import BusyError, NotFoundError, RaadiError, UsageError
from raadi.language import language_code
from raadi.models.card import FILE, Card
from raadi.models.known import DEFAULT
from raadi.store.home import UPLOAD_NAME
from raadi.web.jobs import Job, Queue
from raadi.web.shapes import Named, Opened, reply

router = APIRouter(tags=["upkeep"])


async def _roots(request: Request) -> list[Path]:
    return request.app.state.roots


Roots = Annotated[list[Path], Depends(_roots)]


class Folder(BaseModel):
    path: str | None = Field(description="None for the list of roots.")
    parent: str | None
    folders: list[str]
    files: int


class Indexing(BaseModel):
    folder: str = Field(description="Within the folders that `raadi serve` was given.")
    language: str = ""


class Model(BaseModel):
    name: str
    language: str
    minutes: float | None
    wer: float | None = Field(description="On corrections that were held out.")


@router.get("/jobs", response_model=list[Job])
async def all_jobs(jobs: Queue) -> Response:
    """Uploads, indexing and training, with their progress."""
    return reply([vars(job) for job in jobs.listed()])


@router.delete("/jobs/{job}", status_code=204)
async def dismiss(jobs: Queue, job: str) -> None:
    """Cancel a job, or stop listing one that has finished."""
    jobs.dismiss(jobs[job])


@router.get("/folders", response_model=Folder)
def folders(roots: Roots, path: str = "") -> Response:
    """The folders that `raadi serve` was given, or what lies in a folder within them."""
    if not path:
        return reply({"path": None, "parent": None, "folders": list(map(str, roots)), "files": 0})
    folder = _within(roots, path)
    with os.scandir(folder) as listing:
        shown = [entry for entry in listing if not entry.name.startswith(".")]
    inner = sorted(entry.path for entry in shown if entry.is_dir(follow_symlinks=False))
    parent = None if folder in roots else str(folder.parent)
    return reply({"path": str(folder), "parent": parent, "folders": inner, "files": len(shown) - len(inner)})


@router.post("/folders", status_code=202)
def index(jobs: Queue, roots: Roots, given: Indexing) -> Job:
    """Index a folder where it lies."""
    language = language_code(given.language) if given.language else None
    return jobs.start(Job(jobs.new_id(), "index", paths=[str(_within(roots, given.folder))], language=language))


@router.post("/files/{file}/retry", status_code=202)
def retry(jobs: Queue, entry: Named) -> Job:
    """Index a file again that failed, waits or has changed."""
    return jobs.start(Job(jobs.new_id(), "index", paths=[entry.path]))


@router.post("/retry", status_code=202)
def retry_all(archive: Opened, jobs: Queue) -> Job:
    """Index all files again that failed or wait."""
    paths = [entry.path for entry in archive.files() if entry.state in ("failed", "waiting")]
    return jobs.start(Job(jobs.new_id(), "index", paths=paths))


@router.delete("/files/{file}", status_code=204)
def remove(archive: Opened, entry: Named, forget: bool = False) -> None:
    """Take a file out. `forget` also erases its words, corrections and notes, and a copy that was uploaded."""
    copies = [path for path in (Path(entry.path), *entry.transcripts) if forget and _is_uploaded(archive, path)]
    try:
        archive.remove(entry.path, forget=forget)
    except BusyError as error:
        raise BusyError(f"{error}. If files are being indexed, wait for that or cancel it") from error
    for copy in copies:
        if not any(copy in other.transcripts for other in archive.files(archive.home.uploads)):
            copy.unlink(missing_ok=True)


@router.get("/models")
def models(archive: Opened) -> list[Model]:
    """The recognisers that lie in the archive."""
    found = []
    for file in sorted(archive.home.models.glob(f"*/{FILE}")):
        with suppress(RaadiError):
            if (card := Card.read(file.parent)).language:
                facts = {name: card.training.get(name) for name in ("minutes", "wer")}
                found.append(Model(name=file.parent.name, language=card.language, **facts))
    return found


@router.post("/models", status_code=202)
def train(archive: Opened, jobs: Queue, language: str) -> Job:
    """Train a recogniser on the archive's corrections. One that was stopped goes on where it was."""
    code, finished = language_code(language), len(list(archive.home.models.glob(f"*/{FILE}")))
    if any(job.kind == "train" and job.state in ("waiting", "running") for job in jobs.listed()):
        raise UsageError("a recogniser is being trained already")
    return jobs.start(
        Job(jobs.new_id(), "train", language=code, model=str(archive.home.models / f"{finished + 1}-{code}"))
    )


@router.post("/models/{name}/use", status_code=202)
def use(archive: Opened, jobs: Queue, name: str, language: str) -> Job:
    """Transcribe the recordings in a language again, with a recogniser or with "default". Corrections are kept."""
    if name not in (DEFAULT, *(model.name for model in models(archive))):
        raise NotFoundError("the archive has no such recogniser")
    model = name if name == DEFAULT else str(archive.home.models / name)
    return jobs.start(Job(jobs.new_id(), "index", language=language_code(language), model=model))


def _within(roots: list[Path], path: str) -> Path:
    """The same answer for a folder outside them as for none, so that it tells nothing of the disk."""
    with suppress(OSError, ValueError, RuntimeError):
        # Windows would contact a share in order to resolve its name, so the name is checked first.
        if any(Path(path).is_relative_to(root) for root in roots):
            folder = Path(path).resolve()
            if any(folder.is_relative_to(root) for root in roots) and folder.is_dir():
                return folder
    raise NotFoundError("there is no such folder within those that `raadi serve` was given")


def _is_uploaded(archive: Archive, path: Path) -> bool:
    uploads = archive.home.uploads
    return path.is_relative_to(uploads) and bool(UPLOAD_NAME.fullmatch(path.relative_to(uploads).parts[0]))
