"""The log on standard error: warnings as plain lines, or with ``--verbose`` everything, with tracebacks."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from shapeseek.cli.options import add_option
from shapeseek.cli.output import printable

Verbose = Annotated[bool, Option("--verbose", "-v", help="Log each step, and the tracebacks of errors.")]
FAULT_ADVICE = (
    "This is a fault of shapeseek or its installation, not of your files. --verbose shows the traceback."
)
log = logging.getLogger("shapeseek")


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [record.getMessage()]
        if record.exc_info and is_verbose():
            lines += self.formatException(record.exc_info).splitlines()
        return "\n".join(map(printable, lines))


def start_log(verbose: Verbose = False) -> None:
    if not log.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(_Lines())
        log.addHandler(handler)
        log.propagate = False
    if verbose:
        log.setLevel(logging.DEBUG)


def is_verbose() -> bool:
    return log.isEnabledFor(logging.DEBUG)


def with_verbose(command: Callable[..., None]) -> Callable[..., None]:
    """Let ``--verbose`` stand after a command's name too."""

    @wraps(command)
    def logged(verbose: bool, **arguments: Any) -> None:
        start_log(verbose)
        command(**arguments)

    add_option(logged, "verbose", Verbose, False)
    return logged
