"""Windows' shells leave ``*.stl`` to the program. Typer would expand it in the values of options too."""

import glob
import os
import sys
from collections.abc import Collection, Iterator
from typing import Any

from typer.core import TyperCommand, TyperOption


class WildcardCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if sys.platform == "win32":
            options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
            with_values = {name for option in options if not option.is_flag for name in option.opts}
            args = list(_expanded(args, with_values))
        return super().parse_args(ctx, args)


def _expanded(arguments: list[str], options_with_values: Collection[str]) -> Iterator[str]:
    is_value = options_ended = False
    for argument in arguments:
        if is_value:
            is_value = False
            yield argument
        elif argument.startswith("-") and not options_ended:
            is_value, options_ended = argument in options_with_values, argument == "--"
            yield argument
        else:
            yield from _matches(os.path.expanduser(argument))


def _matches(pattern: str) -> list[str]:
    """Brackets are plain letters in Windows' names. A pattern that matches nothing stays as it is."""
    if "*" not in pattern and "?" not in pattern:
        return [pattern]
    paths = sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True))
    return [os.path.join(os.curdir, path) if path.startswith("-") else path for path in paths] or [pattern]
