"""The words in file and folder names, searchable through SQLite's full-text index."""

import re
from collections import Counter

from shapeseek.store.database import Database

_MOST_WORDS, _MOST_MATCHES = 16, 20_000
_FILLER = frozenset("a an the of for with and or in on to my 3d model".split())
_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")


def words_in(text: str) -> list[str]:
    """``DeskLamp_v2.stl`` has desk, lamp, v, 2 and stl."""
    return re.findall(r"[^\W_]+", _BOUNDARY.sub(" ", text).lower())


def name_matches(database: Database, text: str) -> dict[int, float]:
    """For each content, the share of the text's words that occur in one of its items' names."""
    plain = (word for word in text.split() if word.lower() not in _FILLER)
    phrases = list(dict.fromkeys(filter(None, (" ".join(words_in(word)) for word in plain))))[:_MOST_WORDS]
    sql = "SELECT number, content FROM names JOIN items ON number = names.rowid WHERE names MATCH ? LIMIT ?"
    counts = Counter[tuple[int, int]]()
    for phrase in phrases:  # only letters and digits remain, so the quotes make it plain text
        counts.update(database.rows(sql, f'"{phrase}"', _MOST_MATCHES))
    if len(phrases) > 1:  # a common word's list is cut short, but what has every word is never missed
        complete = database.rows(sql, " ".join(f'"{phrase}"' for phrase in phrases), _MOST_MATCHES)
        counts |= Counter(dict.fromkeys(complete, len(phrases)))
    return {content: count / len(phrases) for (_, content), count in reversed(counts.most_common())}
