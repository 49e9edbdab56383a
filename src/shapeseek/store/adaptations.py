"""Learned alignments between collections. They came from labels, so they cannot be derived again."""

import os
from io import BytesIO

import numpy as np

from shapeseek.arrays import Array
from shapeseek.store.database import Database


class Adaptations:
    """At most one for each pair of collections, each under a token that is never used again."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, source: str, target: str, state: dict[str, Array]) -> str:
        file, token = BytesIO(), os.urandom(8).hex()
        np.savez(file, **state)  # type: ignore[arg-type]
        with self._database.transaction(write=True):
            self._database.rows(
                "DELETE FROM adaptations WHERE source IN (?1, ?2) AND target IN (?1, ?2)", source, target
            )
            self._database.rows(
                "INSERT INTO adaptations VALUES (?, ?, ?, ?)", token, source, target, file.getvalue()
            )
        return token

    def pairs(self) -> dict[tuple[str, str], str]:
        """The token of each (source, target)."""
        rows = self._database.rows("SELECT source, target, token FROM adaptations ORDER BY 1, 2")
        return {(source, target): token for source, target, token in rows}

    def state(self, token: str) -> dict[str, Array]:
        blob = self._database.value("SELECT state FROM adaptations WHERE token = ?", token)
        return dict(np.load(BytesIO(blob), allow_pickle=False))

    def drop_unused(self) -> None:
        """Forget those of which a collection has gone."""
        names = "(SELECT DISTINCT collection FROM items)"
        with self._database.transaction(write=True):
            self._database.rows(
                f"DELETE FROM adaptations WHERE source NOT IN {names} OR target NOT IN {names}"
            )
