import sqlite3

import numpy as np
import pytest

from shapeseek import Index, StoreError


def test_a_second_writer_is_refused_while_searches_go_on(index, library):
    other, seen = Index(index.folder), []

    def meanwhile(done, total):
        seen.append(len(other.search(np.ones(384))))
        if done == 1:
            with pytest.raises(StoreError, match="Another process"):
                other.add(library)

    index.add(library, progress=meanwhile)
    assert seen == [0, 1, 2, 3]


def test_a_newer_format_is_refused_with_advice(index):
    with sqlite3.connect(index.folder / "index.sqlite") as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="Upgrade shapeseek"):
        Index(index.folder)
