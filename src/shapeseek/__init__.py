"""shapeseek: search 3D models by example. `Index` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shapeseek.errors import (
    EncoderError,
    FileError,
    InternalError,
    ReadError,
    ShapeseekError,
    StoreError,
    UsageError,
)

if TYPE_CHECKING:
    from shapeseek.geometry.comparison import Comparison
    from shapeseek.index import Index
    from shapeseek.ingest.report import Report
    from shapeseek.search.hits import Hit
    from shapeseek.store.records import Item

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "EncoderError",
    "FileError",
    "Hit",
    "Index",
    "InternalError",
    "Item",
    "ReadError",
    "Report",
    "ShapeseekError",
    "StoreError",
    "UsageError",
]

# Loaded on first use, so that `shapeseek --help` does not wait for NumPy.
_HOMES = {
    "Comparison": "geometry.comparison",
    "Index": "index",
    "Hit": "search.hits",
    "Item": "store.records",
    "Report": "ingest.report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
