"""Slow answers, each worked out once for each state of the index."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from shapeseek.index import Index

Result = TypeVar("Result")


class Remembered:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._answers: dict[object, tuple[str, Any]] = {}
        self._locks: dict[object, threading.Lock] = {}

    def __call__(
        self, question: object, work: Callable[[], Result], holds: Callable[[Result], bool] | None = None
    ) -> Result:
        """``holds`` says whether an answer is still true, if it rests on more than the index."""
        with self._locks.setdefault(question, threading.Lock()):
            generation = self._index.generation
            asked_at, answer = self._answers.get(question) or ("", cast(Any, None))
            if asked_at != generation or (holds and not holds(answer)):
                self._answers[question] = generation, work()
            return self._answers[question][1]  # type: ignore[no-any-return]
