"""How long jobs say how far they are."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


OnStage = Callable[[str], None]
"""Called with a stage's name as it begins."""


def no_progress(done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Monitor:
    """Whoever follows a job of several stages. Each stage counts from 0."""

    progress: Progress = no_progress
    on_stage: OnStage = lambda name: None
    should_stop: Callable[[], bool] = lambda: False

    @classmethod
    def of(cls, progress: Progress | None, on_stage: OnStage | None) -> Monitor:
        return cls(progress or cls.progress, on_stage or cls.on_stage)
