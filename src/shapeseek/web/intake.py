"""Taking in the bodies of uploads, within limits of size, number and patience."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MAX_UPLOAD_BYTES = 512 * 2**20
MAX_AT_ONCE = 32
PATIENCE_SECONDS = 30
# Each chunk earns time at this pace, so a trickle runs out of it as silence does.
_BYTES_A_SECOND = 10_000
_STALLED_SECONDS = 1


class Intake:
    """For one event loop."""

    def __init__(self) -> None:
        self._places: set[Place] = set()

    @contextlib.asynccontextmanager
    async def place(self, request: Request) -> AsyncIterator[Place]:
        """One of a few. If all are taken, the upload that has stalled for longest loses its own."""
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            raise _too_large()
        if len(self._places) >= MAX_AT_ONCE:
            slowest = max(self._places, key=Place.seconds_behind)
            if slowest.seconds_behind() < _STALLED_SECONDS:
                raise HTTPException(429, "Too many uploads at once. Try again shortly.", {"Retry-After": "2"})
            slowest.give_up()
            self._places.discard(slowest)
        self._places.add(place := Place(request))
        try:
            yield place
        finally:
            self._places.discard(place)


class Place:
    def __init__(self, request: Request) -> None:
        self._request, self._now = request, asyncio.get_running_loop().time
        self._paid_until = self._now()
        self._waiting: asyncio.Timeout | None = None

    def seconds_behind(self) -> float:
        """0 unless it is waiting for the client."""
        return self._now() - self._paid_until if self._waiting and not self._waiting.expired() else 0

    def give_up(self) -> None:
        assert self._waiting
        self._waiting.reschedule(self._now())

    async def chunks(self) -> AsyncGenerator[bytes]:
        stream, size = self._request.stream(), 0
        while True:
            try:
                async with asyncio.timeout_at(self._paid_until + PATIENCE_SECONDS) as self._waiting:
                    chunk = await anext(stream, None)
            except TimeoutError:
                raise HTTPException(408, "The upload stalled. Try again.", {"Connection": "close"}) from None
            except ClientDisconnect:
                raise HTTPException(400, "The upload was broken off.") from None
            finally:
                self._waiting = None
            if chunk is None:
                return
            if (size := size + len(chunk)) > MAX_UPLOAD_BYTES:
                raise _too_large()
            self._paid_until = min(self._paid_until + len(chunk) / _BYTES_A_SECOND, self._now())
            yield chunk


def _too_large() -> HTTPException:
    return HTTPException(413, f"An upload may be at most {MAX_UPLOAD_BYTES // 2**20} MiB.")
