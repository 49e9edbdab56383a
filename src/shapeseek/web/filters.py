"""The fields of `Filter` as query parameters."""

import inspect
from typing import Annotated, Any

from fastapi import Depends, Query

from shapeseek.store.filter import Filter, Offer

_LIMITS: dict[type, dict[str, Any]] = {list: {"max_length": 50}, float: {"ge": 0, "allow_inf_nan": False}}


def _parameter(name: str, offer: Offer) -> inspect.Parameter:
    kind: Any = list[str] if offer.kind is list else offer.kind
    query = Query(alias=offer.option, description=offer.help, **_LIMITS.get(offer.kind, {}))
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, query]
    )


async def _given(**filters: Any) -> dict[str, Any]:
    return filters


_given.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [_parameter(name, offer) for name, offer in Filter.offers().items()]
)
Filters = Annotated[dict[str, Any], Depends(_given)]
