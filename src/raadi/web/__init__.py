"""The web app: a thin HTTP layer over Archive, and the page that uses it."""

import mimetypes
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from raadi.archive import Archive
from raadi.errors import BusyError, NotFoundError, RaadiError, UnreadableError, UsageError, describe
from raadi.web import editing, files, media, notes, search, status, upkeep, uploads
from raadi.web.guard import Guard
from raadi.web.jobs import Jobs
from raadi.web.shapes import Failure, reply

_STATUSES = {UsageError: 400, NotFoundError: 404, BusyError: 409, UnreadableError: 422}


def create_app(
    archive: Archive, token: str | None = None, names: Collection[str] = (), roots: Collection[Path] = ()
) -> FastAPI:
    """Without a token it answers only to loopback's names; with one, also to any address and to `names`.

    Folders within `roots` can be indexed where they lie.
    """

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.jobs = Jobs(archive)
        yield
        app.state.jobs.close()

    # The usual pages of API documentation load their scripts from the network.
    app = FastAPI(
        title="raadi",
        version=version("raadi"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.archive, app.state.roots = archive, [Path(root).resolve() for root in roots]
    for routes in (search, status, files, media, editing, notes, uploads, upkeep):
        app.include_router(routes.router, prefix="/api", responses={"4XX": {"model": Failure}})
    mimetypes.add_type("text/javascript", ".js")  # some Windows machines say text/plain
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    for kind in (RaadiError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token, names=names)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return reply({"detail": "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())}, 400)
    return reply(
        {"detail": describe(error)}, next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    )
