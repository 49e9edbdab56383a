"""Slow answers, each worked out once for each state of what they rest on."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

_KEPT = 32


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    state: Hashable = None
    answer: Any = None


class Remembered:
    """It keeps the answers to the last few questions. Threads may share it."""

    def __init__(self, state: Callable[[], Hashable]) -> None:
        self._state, self._lock = state, threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def __call__[Answer](
        self, question: Hashable, work: Callable[[], Answer], holds: Callable[[Answer], bool] | None = None
    ) -> Answer:
        """``holds`` says whether an answer is still true, if it rests on more than the state."""
        with self._lock:
            entry = self._entries.setdefault(question, _Entry())
            self._entries.move_to_end(question)
            if len(self._entries) > _KEPT:
                self._entries.popitem(last=False)
        with entry.lock:
            state = self._state()
            if entry.state != state or (holds and not holds(entry.answer)):
                entry.answer, entry.state = work(), state
            return entry.answer  # type: ignore[no-any-return]
