"""What hashing a file shows, remembered for as long as the file and its companions stay as they are."""

import os
import time
from typing import NamedTuple

from shapeseek.describe.loading import Fingerprint, inspect
from shapeseek.describe.workers import Workers
from shapeseek.sources.location import Location
from shapeseek.stamps import ABSENT, changed_at, identity_of
from shapeseek.store.answers import Answers

# Some drives keep times this coarsely, so a file that changed so lately could change again unnoticed.
_SETTLED_NS = 2 * 10**9


class Inspection(NamedTuple):
    fingerprint: Fingerprint
    cargo: str
    """What it carries besides its surface."""


class Inspections:
    def __init__(self, answers: Answers, workers: Workers) -> None:
        self._answers, self._workers = answers, workers

    def remembered(self, location: Location, colour: bool) -> Inspection | None:
        known = self._answers.get(*_question(location, colour))
        if known is None or any(_identity_at(path) != identity for path, identity in known["files"].items()):
            return None
        digest, identities, linked, companions = known["fingerprint"]
        return Inspection(
            Fingerprint(digest, frozenset(identities), frozenset(linked), companions), known["cargo"]
        )

    def made(self, location: Location, colour: bool) -> Inspection:
        """By reading it. A member must be ready for that."""
        started = time.time_ns()
        found, cargo = self._workers.call(inspect, location, colour)
        files = {path: _identity_at(path) for path in (location.path, *location.pictures, *found.companions)}
        if max(map(changed_at, files.values())) < started - _SETTLED_NS and files[location.path] != ABSENT:
            fingerprint = found.digest, sorted(found.identities), sorted(found.linked), found.companions
            known = {"files": files, "fingerprint": fingerprint, "cargo": cargo}
            self._answers.put(*_question(location, colour), answer=known)
        return Inspection(found, cargo)


def _question(location: Location, colour: bool) -> tuple[object, ...]:
    return "inspected", location.path, location.member, location.root, location.up, location.pictures, colour


def _identity_at(path: str) -> str:
    try:
        return identity_of(os.stat(path))
    except OSError, ValueError:
        return ABSENT
