"""Who may talk to the server. A page on another site must not read a user's library through their browser."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "shapeseek_token"
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Without a token only loopback names are served, which defeats DNS rebinding. With one, it decides."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                # Or a browser would guess, and keep an old picture or mix the scripts of two versions.
                MutableHeaders(scope=message).setdefault("cache-control", "no-cache")
            await send(message)

        answer = self._turn_away(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _turn_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
        except ValueError:
            return _refusal(400, "The Host or Origin header is malformed.")
        if self._token is None and ("@" in host or not is_loopback(name)):
            return _refusal(400, "This server answers only to localhost.")
        foreign = (
            request.headers.get("sec-fetch-site") in {"cross-site", "same-site"}
            and request.scope["path"] != "/"
        )
        if foreign or (origin is not None and origin_host != host):
            return _refusal(403, "Requests from other sites are refused.")
        if self._token is None:
            return None
        if request.scope["path"] == "/" and self._matches(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(_COOKIE, self._token, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._matches(bearer) or self._matches(request.cookies.get(_COOKIE)):
            return None
        return _refusal(
            401, "Open the link that `shapeseek serve` printed, or send its token as a Bearer token."
        )

    def _matches(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), (self._token or "").encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
