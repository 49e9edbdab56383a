"""How loops are compiled: cached on disk, and free of the GIL so that threads can share cores."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba. Division by zero gives infinity, as in NumPy."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
