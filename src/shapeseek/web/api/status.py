"""What the index holds, and how indexing is going."""

import time

from fastapi import APIRouter

from shapeseek.status import Status
from shapeseek.web import schemas
from shapeseek.web.api.served import Served

_KEPT_SECONDS, _KEPT_FROM = 2, 1000


def add_routes(api: APIRouter, served: Served) -> None:
    index = served.index

    @api.get("/status")
    def status() -> schemas.StatusOut:
        """What the index holds, how indexing is going, and what failed."""
        asked, generation = time.monotonic(), index.generation

        def is_recent(answer: tuple[float, Status]) -> bool:
            """Failures and sources change without the items. Only a large index's are worth keeping."""
            return answer[1].items > _KEPT_FROM and asked < answer[0] + _KEPT_SECONDS

        _, state = served.remembered("status", lambda: (asked, index.status()), is_recent)
        return schemas.StatusOut(
            items=state.items,
            generation=generation,
            collections=state.collections,
            formats=state.formats,
            recipe=state.recipe.name if state.recipe else None,
            words=bool(state.recipe and state.recipe.reads_words),
            indexing=index.progress(),
            stage=index.stage(),
            unencoded=state.unencoded,
            notes=schemas.as_text(state.notes),
            sources=list(map(schemas.SourceOut.of, state.sources)),
            unsupported=state.unsupported,
            passed_over=state.passed_over,
            failed=len(state.failures),
            failures=schemas.FailureOut.listed((each.location, each.cause) for each in state.failures),
        )
