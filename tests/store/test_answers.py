import sqlite3

import pytest

from shapeseek.store.answers import Answers
from shapeseek.store.database import Database


@pytest.mark.parametrize("damage", ["none", "an answer", "the file", "the folder"])
def test_an_answer_is_kept_and_a_damaged_one_is_never_given(tmp_path, damage):
    answers = Answers(Database(tmp_path))
    answers.put("a", 1, answer={"relation": "near"})
    answers.close()
    (file,) = tmp_path.rglob("answers.sqlite")
    if damage == "an answer":
        with sqlite3.connect(file) as connection:
            connection.execute("UPDATE answers SET answer = ?", [b'{"relation": "same shape"}'])
    if damage == "the file":
        file.write_bytes(b"nonsense" * 1000)
    if damage == "the folder":
        file.unlink()
        file.parent.rmdir()
    assert answers.get("a", 1) == ({"relation": "near"} if damage == "none" else None)
    answers.put("a", 1, answer=5)
    assert (answers.get("a", 1), answers.get("a", 2)) == (5, None)
