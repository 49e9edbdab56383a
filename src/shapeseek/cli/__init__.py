"""The command line. It parses, calls `Index` and prints; heavy imports wait until a command runs."""

import sys

import typer

from shapeseek.cli import (
    classifying,
    comparing,
    duplicates,
    evaluating,
    indexing,
    learning,
    reproducing,
    searching,
    serving,
)
from shapeseek.cli.logs import FAULT_ADVICE, log, start_log, with_verbose
from shapeseek.cli.output import prepare_streams, say
from shapeseek.cli.wildcards import WildcardCommand
from shapeseek.errors import InternalError, ShapeseekError

app = typer.Typer(
    help="Search 3D models by example. Start with: shapeseek demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serving.demo,
    indexing.index,
    searching.search,
    serving.serve,
    comparing.compare,
    duplicates.duplicates,
    classifying.classify,
    indexing.status,
    indexing.remove,
    indexing.merge,
    indexing.extract,
    indexing.export,
    evaluating.evaluate,
    learning.teach,
    learning.adapt,
    learning.train,
):
    app.command(cls=WildcardCommand)(with_verbose(command))
app.command("list")(with_verbose(searching.list_items))
app.callback()(start_log)
app.add_typer(reproducing.app, name="reproduce")


def main() -> None:
    prepare_streams()
    try:
        app(prog_name="shapeseek", windows_expand_args=False)
    except (ShapeseekError, OSError) as error:
        log.debug("The command stopped.", exc_info=error)
        say(f"Error: {error}")
        if isinstance(error, InternalError):
            say(FAULT_ADVICE)
        sys.exit(1)
