"""How loops are compiled: cached on disk, and free of the GIL so that threads can share cores."""

import contextlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, NullCache

from shapeseek.cache import cache_folder
from shapeseek.stamps import joint_stamp, stamp_at

# Numba does not notice a change in a kernel that another file's kernel calls, so an upgrade starts afresh.
_INSTALLATION = joint_stamp({__file__: stamp_at(Path(__file__).with_name("__init__.py"))})


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache fails on a full disk, and for good once one of its files is cut short."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except EOFError, OSError, pickle.UnpicklingError:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba. Division by zero gives infinity, as in NumPy."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _cache_for(function)  # what ``cache=True`` does, with Numba's class
    return cast(Function, compiled)


def _cache_for(function: Callable[..., Any]) -> Any:
    """Where Numba would keep it, else in our cache folder, else nowhere."""
    config: Any = numba.config
    chosen, ours = config.CACHE_DIR, str(cache_folder() / "numba" / _INSTALLATION)
    folders = [chosen, ours]
    if sys.platform == "win32":
        # Numba would try the source's folder with `tempfile`, which spins there if writing is denied.
        folders = [chosen or ours]
    try:
        for folder in folders:
            config.CACHE_DIR = folder
            with contextlib.suppress(RuntimeError):  # it found no folder that it can write to
                return _ForgivingCache(function)
    finally:
        config.CACHE_DIR = chosen
    return NullCache()
