"""Listen, and open the page."""

import ipaddress
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import uvicorn

from raadi.archive import Archive
from raadi.errors import RaadiError, UsageError, describe
from raadi.web import create_app

_LEAST_TOKEN = 12  # characters


def serve(
    archive: Archive,
    host: str,
    port: int,
    token: str | None,
    names: Sequence[str],
    roots: Sequence[Path],
    browse: bool,
    on_ready: Callable[[str], None],
) -> None:
    if token and len(token) < _LEAST_TOKEN:
        raise UsageError(f"a token needs at least {_LEAST_TOKEN} characters")
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise RaadiError(f"cannot listen on {host}, port {port}: {describe(error)}; try another --port") from error
    # Connections inherit this. Without it, the body of a reply waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = ipaddress.ip_address(listener.getsockname()[0])
    if names or not address.is_loopback:  # an extra host name implies a reverse proxy
        token = token or secrets.token_urlsafe(24)
    shown = "localhost" if address.is_unspecified else f"[{address}]" if address.version == 6 else str(address)
    url = f"http://{shown}:{listener.getsockname()[1]}/" + (f"?token={quote(token, safe='')}" if token else "")
    app = create_app(archive, token, [*names, host, socket.gethostname(), f"{socket.gethostname()}.local"], roots)
    threading.Thread(target=_warm, args=[archive], daemon=True).start()
    on_ready(url)
    # With no screen, a text browser would take over the terminal.
    if browse and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    # No access log: what people search for in testimony is private too.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _warm(archive: Archive) -> None:
    with suppress(RaadiError):  # the first search will say what is wrong
        archive.search("the first search of the day")
