"""The examples that an index was taught. Named by their bytes, they outlast a change of recipe."""

import json
import os

import numpy as np

from shapeseek.arrays import Array
from shapeseek.store.reader import Reader

_EXAMPLES, _TOKEN = "taught examples", "taught token"


class Lessons:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._database = reader, reader.database

    def put(self, contents: Array, classes: Array) -> None:
        """In place of any earlier ones."""
        rows = [[*self._reader.digest_of(c), int(n)] for c, n in zip(contents, classes, strict=True)]
        with self._database.transaction(write=True):
            self._database.set_setting(_EXAMPLES, json.dumps(rows))
            self._database.set_setting(_TOKEN, os.urandom(8).hex())

    def token(self) -> str | None:
        """A new one for each teaching. None if there was none."""
        return self._database.setting(_TOKEN)

    def examples(self) -> tuple[Array, Array]:
        """The contents and classes of those that the index still has, with their looks."""
        sql = f"""SELECT contents.key, json_extract(value, '$[2]') FROM json_each(?) CROSS JOIN contents
            ON digest = json_extract(value, '$[0]') AND part = json_extract(value, '$[1]')
            WHERE contents.key IN (SELECT content FROM items)
            AND contents.key NOT IN ({self._reader.looks.lacking()})"""
        rows = self._database.rows(sql, self._database.setting(_EXAMPLES) or "[]").fetchall()
        contents, classes = np.array(rows, np.int64).reshape(-1, 2).T
        return contents, classes
