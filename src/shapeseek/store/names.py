"""Items' names as words, for searches by name."""

import json
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.store.database import Database
from shapeseek.store.schema import NAMED_ITEMS, WORDS_OF_ITEMS


class AllNames(NamedTuple):
    """An entry for each item that has a file."""

    numbers: Array
    contents: Array
    own: str
    """A line an item."""
    folders: str


def put_names(database: Database, file: int, member: str) -> None:
    """Of the new items at a place. For the writer, in its transaction."""
    sql = f"INSERT INTO names {WORDS_OF_ITEMS} FROM ({NAMED_ITEMS} WHERE file = ? AND member = ?)"
    database.rows(sql, file, member)


def all_names(database: Database) -> AllNames:
    names = "names" if database.version >= 3 else f"({WORDS_OF_ITEMS} FROM ({NAMED_ITEMS}))"
    sql = f"""SELECT json_group_array(item), json_group_array(content), group_concat(own, char(10)),
        group_concat(folders, char(10)) FROM {names} CROSS JOIN items ON number = item"""
    numbers, contents, own, folders = database.rows(sql).fetchone()
    return AllNames(_integers(numbers), _integers(contents), own or "", folders or "")


def _integers(text: str) -> Array:
    return np.array(json.loads(text), np.int64)
