"""Checks on names that callers pass in."""

from shapeseek.errors import UsageError

UP_AXES = ("auto", "x", "y", "z", "-x", "-y", "-z")


def checked_up(up: str | None) -> str | None:
    if up is not None and up.lower().removeprefix("+") not in UP_AXES:
        raise UsageError(f"Unknown up axis {up!r}. Choose from: {', '.join(UP_AXES)}.")
    return up and up.lower().removeprefix("+")


def check_name(name: str, what: str) -> None:
    if not name or not name.isprintable():
        raise UsageError(f"{what} must be printable text, not {name!r}.")
