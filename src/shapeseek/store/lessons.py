"""The examples that an index was taught. Named by their bytes, they outlast a change of recipe."""

import hashlib
import json
import os

import numpy as np

from shapeseek.arrays import Array
from shapeseek.store.reader import Reader

_EXAMPLES, _LABELLED, _TOKEN = "taught examples", "taught labelled", "taught token"


class Lessons:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._database = reader, reader.database
        self._marked: tuple[tuple[str, str | None], str | None] | None = None

    def put(self, contents: Array, classes: Array, labelled: Array) -> None:
        """In place of any earlier ones. The ``contents`` are a sample of the ``labelled``."""
        digest_of = self._reader.digest_of
        rows = [[*digest_of(each), int(number)] for each, number in zip(contents, classes, strict=True)]
        with self._database.transaction(write=True):
            self._database.set_setting(_EXAMPLES, json.dumps(rows))
            self._database.set_setting(_LABELLED, json.dumps([[*digest_of(each), 0] for each in labelled]))
            self._database.set_setting(_TOKEN, os.urandom(8).hex())

    def mark(self) -> str | None:
        """A hash of the `examples`. None if there are none."""
        state, marked = (self._database.generation, self._database.setting(_TOKEN)), self._marked
        if marked is None or marked[0] != state:
            pairs = np.array(self.examples())
            mark = hashlib.sha256(pairs.tobytes()).hexdigest()[:16] if pairs.size else None
            marked = self._marked = state, mark
        return marked[1]

    def labelled(self) -> set[int]:
        """The contents that the examples were drawn from."""
        return set(self._present(_LABELLED)[0].tolist())

    def examples(self) -> tuple[Array, Array]:
        """The contents and classes of those that the index still has, with their looks."""
        return self._present(_EXAMPLES)

    def _present(self, setting: str) -> tuple[Array, Array]:
        sql = f"""SELECT contents.key, json_extract(value, '$[2]') FROM json_each(?) CROSS JOIN contents
            ON digest = json_extract(value, '$[0]') AND part = json_extract(value, '$[1]')
            WHERE EXISTS (SELECT 1 FROM items WHERE content = contents.key)
            AND contents.key NOT IN ({self._reader.looks.lacking()})"""
        rows = self._database.rows(sql, self._database.setting(setting) or "[]").fetchall()
        contents, classes = np.array(rows, np.int64).reshape(-1, 2).T
        return contents, classes
