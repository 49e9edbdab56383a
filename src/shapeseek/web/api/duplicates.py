"""Duplicates, and the list of the spare ones."""

import math
import time
from typing import Annotated, Any

from anyio import from_thread
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from shapeseek.duplicates.groups import Duplicates
from shapeseek.web import schemas
from shapeseek.web.api.served import Count, Few, Offset, Served, giving
from shapeseek.web.duplicates import Job, Jobs

_UNDER_WAY: dict[int | str, dict[str, Any]] = {202: {"model": schemas.ProgressOut}}


def add_routes(api: APIRouter, served: Served) -> None:
    jobs = Jobs(served.index)

    def awaited(
        request: Request, collection: str | None, kinds: Few, seconds: float | None, rehash: bool = False
    ) -> tuple[Duplicates | None, Job]:
        def is_given_up() -> bool:
            return time.monotonic() >= end or from_thread.run(request.is_disconnected)

        end = time.monotonic() + (math.inf if seconds is None else seconds)
        return jobs.answer(collection, kinds or (), is_given_up, rehash)

    @api.get("/duplicates", response_model=schemas.DuplicatesOut, responses=_UNDER_WAY)
    def duplicates(
        request: Request,
        collection: str | None = None,
        kind: Few = None,
        offset: Offset = 0,
        k: Count = 50,
        most: Annotated[int | None, Query(ge=2, description="Of each group's items.")] = None,
        whole: Annotated[
            list[str] | None, Query(description="First items of groups to which `most` does not apply.")
        ] = None,
        spare_first: Annotated[bool, Query(description="The groups that free the most come first.")] = False,
        wait: Annotated[
            float | None, Query(ge=0, le=60, description="Seconds, after which it is 202.")
        ] = None,
    ) -> schemas.DuplicatesOut | Response:
        """A page of groups of the same shape, verified by their geometry."""
        found, job = awaited(request, collection, kind, wait)
        if found is None:
            done, total = job.progress
            return JSONResponse(schemas.ProgressOut(done=done, total=total).model_dump(), 202)
        groups = sorted(found.groups, key=lambda group: -group.spare_bytes) if spare_first else found.groups
        page = [
            schemas.GroupOut(
                kind=group.kind,
                items=served.out(
                    schemas.DuplicateOut, group.items[: None if group.keeper.id in (whole or ()) else most]
                ),
                size=len(group.items),
                spare_bytes=group.spare_bytes,
            )
            for group in groups[offset : offset + k]
        ]
        return schemas.DuplicatesOut(
            groups=page,
            total=len(found.groups),
            spare=len(found.spare),
            spare_bytes=found.spare_bytes,
            unchecked=len(found.unchecked),
            left_out=schemas.FailureOut.listed(sorted(found.unchecked.items())),
            given_up=found.given_up,
        )

    @api.get("/duplicates/spare", **giving("text/plain"))
    def spare(request: Request, collection: str | None = None, kind: Few = None) -> Response:
        """The paths of the spare files, one a line, after hashing each loose file again. The header
        `X-Left-Out` counts those whose names have a control character."""
        found, _ = awaited(request, collection, kind, None, rehash=True)
        if found is None:
            raise HTTPException(400, "The request was broken off.")
        lines, left_out = found.spare_lines()
        headers = {"Content-Disposition": "attachment; filename=spare.txt", "X-Left-Out": str(len(left_out))}
        return Response(lines, media_type="text/plain", headers=headers)
