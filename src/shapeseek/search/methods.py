"""The ranking methods by name. Each is imported only when it is asked for."""

from importlib import import_module
from typing import Any

from shapeseek.errors import UsageError
from shapeseek.rank.base import Ranker

_METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("rank.cosine:Cosine", {}),
    "cosine": ("rank.cosine:Cosine", {}),
}


def new_ranker(method: str) -> Ranker:
    """An unfitted ranker."""
    if method not in _METHODS:
        raise UsageError(f"Unknown method {method!r}. Choose from: {', '.join(_METHODS)}.")
    place, settings = _METHODS[method]
    module, name = place.split(":")
    return getattr(import_module(f"shapeseek.{module}"), name)(**settings)  # type: ignore[no-any-return]
