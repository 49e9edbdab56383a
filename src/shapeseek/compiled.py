"""How loops are compiled: cached on disk, and free of the GIL so that threads can share cores."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _RepairingCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache fails for good once one of its files is cut short."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None


def kernel(function: Function) -> Function:
    """Compile with Numba. Division by zero gives infinity, as in NumPy."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _RepairingCache(function)  # what ``cache=True`` does, with Numba's class
    return cast(Function, compiled)
