"""The app, and the server that runs it."""

import logging
import mimetypes
import re
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from shapeseek import __version__
from shapeseek.errors import InternalError, ReadError, ShapeseekError, UsageError
from shapeseek.index import Index
from shapeseek.web.api import router
from shapeseek.web.guard import Guard, is_loopback
from shapeseek.web.refusals import in_words
from shapeseek.web.schemas import as_text

_STATUSES = {UsageError: 400, ReadError: 422, InternalError: 500}
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_log = logging.getLogger(__name__)


def create_app(index: Index, token: str | None = None) -> FastAPI:
    """The API, its description at ``/openapi.json``, and the page."""
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="shapeseek", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token)
    app.include_router(router(index))
    # Python takes these from Windows' registry, where any program may have changed them.
    for suffix, media_type in _PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))

    @app.exception_handler(ShapeseekError)
    def explain(_: Request, error: ShapeseekError) -> JSONResponse:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
        if isinstance(error, InternalError):
            _log.error("shapeseek went wrong: %s", error, exc_info=error)
        return JSONResponse({"detail": as_text(str(error))}, status)

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": " ".join(map(in_words, error.errors()[:3]))}, 400)

    return app


def serve(index: Index, host: str, port: int, token: str | None, ready: Callable[[str], None]) -> None:
    """Serve until stopped. Beyond loopback there is always a token. ``ready`` gets the link to open."""
    if token is not None and not re.fullmatch(r"[\w.~-]{8,}", token, re.ASCII):
        raise UsageError("A token needs at least 8 characters, all letters, digits or any of . _ ~ -")
    token = token or (None if is_loopback(host) else secrets.token_urlsafe(24))
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in {"0.0.0.0", "::"} else f"[{host}]" if ":" in host else host
    threading.Thread(target=index.warm_up, daemon=True).start()
    ready(f"http://{name}:{listener.getsockname()[1]}/" + f"?token={token}" * bool(token))
    uvicorn.Server(
        uvicorn.Config(create_app(index, token), log_level="warning", timeout_graceful_shutdown=2)
    ).run([listener])
