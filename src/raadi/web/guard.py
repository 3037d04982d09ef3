"""What every request must pass: its Host, its Origin, its token and its size."""

import hashlib
import html
import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from raadi.web.shapes import reply

MOST_QUESTION, MOST_UPLOAD, MOST_OTHER = 25 << 20, 50 << 30, 200 << 10  # bytes in a request's body
_MOST_BY_PATH = {"/api/search": MOST_QUESTION, "/api/replacements": 1 << 20}
_PUBLIC = "/main.css", "/icon.svg"  # for the page that asks for the token
_LOCKED = """<!doctype html><html lang="en"><meta charset="utf-8"><title>raadi</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="icon.svg"><link rel="stylesheet" href="main.css">
<main class="welcome locked"><h1>This archive needs its token</h1>
<p>{advice} Open the address that <code>raadi serve</code> printed, or paste the token here.</p>
<form class="row">{kept}<input name="token" type="password" aria-label="Token" required autofocus>
<button class="primary">Open</button></form></main></html>"""
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, names: Collection[str]) -> None:
        self._app, self._token = app, token
        self._names = {"localhost", *(name.lower() for name in names if token)}
        self._proof = hashlib.sha256((token or "").encode()).hexdigest()  # what the cookie holds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request, received = Request(scope), 0
        most = MOST_UPLOAD if request.method == "PUT" else _MOST_BY_PATH.get(scope["path"], MOST_OTHER)
        too_large = f"this request may have at most {most:,} bytes"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most:
                raise HTTPException(413, too_large)
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        answer = self._answer(request)
        if not answer and int(request.headers.get("content-length", 0)) > most:
            answer = reply({"detail": too_large}, 413)
        await (answer or self._app)(scope, counted, marked)

    def _answer(self, request: Request) -> Response | None:
        """None if the request may go on."""
        headers, host = request.headers, request.headers.get("host", "").lower()
        if not self._is_allowed_host(host):  # prevents DNS rebinding
            return reply({"detail": "raadi does not answer to this host name; see `raadi serve --name`"}, 403)
        is_link = (
            headers.get("sec-fetch-dest") == "document" and request.method == "GET" and request.scope["path"] == "/"
        )
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if is_foreign or headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return reply({"detail": "requests from other sites are refused"}, 403)
        if not self._token:
            return None
        cookie = f"raadi-{self._proof[:4]}"  # browsers share cookies between ports
        if _same(request.query_params.get("token"), self._token) and request.scope["path"] == "/":
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            response = RedirectResponse(f"/?{rest}" if rest else "/", 303)  # keeps it out of the history
            response.set_cookie(cookie, self._proof, httponly=True, samesite="lax")
            return response
        if _same(request.cookies.get(cookie), self._proof) or _same(
            headers.get("authorization"), f"Bearer {self._token}"
        ):
            return None
        if request.scope["path"] in _PUBLIC:
            return None
        if request.scope["path"] == "/" and "text/html" in headers.get("accept", ""):
            return _asking_for_token(request)
        return reply({"detail": "open the address that `raadi serve` printed, which holds the token"}, 401)

    def _is_allowed_host(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (
                name in self._names or ipaddress.ip_address(name).is_loopback or bool(self._token)
            )
        except ValueError:
            return False


def _asking_for_token(request: Request) -> Response:
    """The form keeps the rest of the address, so that a link to a moment still leads there."""
    pairs = (map(html.escape, pair) for pair in request.query_params.multi_items() if pair[0] != "token")
    kept = "".join('<input type="hidden" name="{}" value="{}">'.format(*pair) for pair in pairs)
    return HTMLResponse(
        _LOCKED.format(advice="That token is wrong." * ("token" in request.query_params), kept=kept), 401
    )


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
