"""Optional dependencies fail when they are used, and name the extra that installs them."""

from importlib.util import find_spec

from shapeseek.errors import UsageError


def is_installed(module: str) -> bool:
    return find_spec(module) is not None


def require(module: str, extra: str, feature: str) -> None:
    if not is_installed(module):
        raise UsageError(
            f"{feature} needs the {extra} extra. In shapeseek's folder, run `uv sync --extra {extra}`"
            f' or `pip install ".[{extra}]"`.'
        )
