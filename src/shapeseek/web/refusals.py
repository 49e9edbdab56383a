"""Pydantic's complaints about a request's parameters, in a person's words."""

from typing import Any

_WANTED = {
    "missing": "is needed",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "finite_number": "must be a number",
    "bool_parsing": "must be true or false",
    "greater_than_equal": "must be at least {ge:,g}",
    "less_than_equal": "must be at most {le:,.0f}",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_long": "may be given at most {max_length:,} times",
}


def in_words(error: dict[str, Any]) -> str:
    wanted = _WANTED.get(error["type"], "is not valid").format_map(error.get("ctx", {}))
    return f"`{error['loc'][1]}` {wanted}."
