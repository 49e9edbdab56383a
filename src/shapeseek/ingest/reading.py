"""Taking a run's files through the workers that measure them. Nothing here writes to the store."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shapeseek.describe.describer import Describer
from shapeseek.describe.shelf import Shelf
from shapeseek.errors import JobFault, ReadError, Unreachable
from shapeseek.formats.files import CHANGED
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES
from shapeseek.sources import Found
from shapeseek.sources.archives import Listing, list_archive
from shapeseek.sources.location import Expected, Location
from shapeseek.sources.passing_over import IGNORED, reason_for_member, split_counts
from shapeseek.sources.walk import look_at
from shapeseek.stamps import changed_at, without_change_time
from shapeseek.store.reader import Reader
from shapeseek.store.records import Description

STILL_ARRIVING = "it is not whole yet, and may still be downloading"
ARRIVING_SECONDS = 30

_log = logging.getLogger(__name__)


@dataclass
class OpenFile:
    """A file that is being read. An archive stays open until its last member is committed."""

    found: Found
    scratch: str
    members: list[str] = field(default_factory=lambda: [""])
    left_out: Counter[str] = field(default_factory=Counter)
    is_listed: bool = False
    """Whether it is an archive, and ``members`` is all that it holds."""
    jobs_left: int = 1
    is_whole: bool = True
    """False once any of it was out of reach or met a fault. It is then read again by the next run."""


@dataclass
class Job:
    """One model or photo set, on its way to the store."""

    file: OpenFile
    location: Location | None
    """None for an archive that holds no model."""
    error: ReadError | JobFault | None = None
    digest: str = ""
    companions: dict[str, str] = field(default_factory=dict)
    descriptions: Sequence[Description] = ()
    """Empty if the store has them already."""


@dataclass
class _Shared:
    lock: threading.Lock = field(default_factory=threading.Lock)
    descriptions: Sequence[Description] = ()


class Reading:
    def __init__(self, describer: Describer, up: str, reader: Reader, shelf: Shelf, is_patient: bool) -> None:
        """If it ``is_patient``, a file that was written just now and is not whole is left for later."""
        self._describer, self._up, self._reader = describer, up, reader
        self._shelf, self._is_patient = shelf, is_patient
        self._under_way: dict[str, _Shared] = {}

    def jobs(self, found: Found, scratch: str) -> Iterator[Job]:
        """One for a model, and one for each member of an archive."""
        file, whole = OpenFile(found, scratch), Location(found.path, found.root, found.pictures, self._up)
        if found.pictures or whole.suffix not in ARCHIVE_SUFFIXES:
            yield Job(file, whole)
            return
        try:
            listing: Listing = self._describer.workers.call(list_archive, found.path, scratch, patient=True)
        except (ReadError, JobFault) as error:
            yield Job(file, whole, error)
            return
        archive = found.path[len(found.root) :]
        models, failures = (
            {
                member: value
                for member, value in each.items()
                if not reason_for_member(member, found.ignore, archive)
            }
            for each in (listing.models, listing.failures)
        )
        file.members, file.left_out = [*models, *failures], listing.left_out
        file.left_out += Counter({IGNORED: len(listing.models) + len(listing.failures) - len(file.members)})
        file.is_listed, file.jobs_left = True, max(len(file.members), 1)
        if not file.members:
            if not (split_counts(file.left_out)[0] or file.left_out[IGNORED]):
                file.left_out[f"{whole.suffix} without models"] = 1
            yield Job(file, None)
        for member in models:
            yield Job(file, replace(whole, member=member, entry=listing.models[member]))
        for member in failures:
            yield Job(file, replace(whole, member=member), ReadError(listing.failures[member]))

    def read(self, job: Job) -> Job:
        """In one of the run's threads."""
        try:
            if job.location and not job.error:
                _require_unchanged(job.file.found)
                fingerprint = self._describer.fingerprint(job.location)
                job.digest, job.companions = fingerprint.digest, fingerprint.companions
                job.descriptions = self._describe_once(job.location, job.digest)
        except (ReadError, JobFault) as error:
            job.error = error
        if self._is_patient and _may_be_arriving(job):
            job.error = Unreachable(STILL_ARRIVING)
        try:
            _require_unchanged(job.file.found)  # half a file is not a bad file, nor another the same object
        except Unreachable as error:
            job.error = error
        return job

    def forget(self, digest: str) -> None:
        """Once it is committed."""
        self._under_way.pop(digest, None)

    def _describe_once(self, location: Location, digest: str) -> Sequence[Description]:
        """Describe what the store lacks of a content, unless another thread has just done so."""
        shared = self._under_way.setdefault(digest, _Shared())
        with shared.lock:
            if shared.descriptions:
                return shared.descriptions
            stored = self._reader.contents_with(digest)
            if 0 in stored and not self._reader.geometry.is_wanting(digest):
                return ()
            _log.debug("Describing %s", location.name)
            location = replace(location, expected=Expected(digest, self._describer.recipe.colour))
            slot = self._shelf.slot(digest) if self._describer.is_local and not stored else None
            try:
                shared.descriptions = self._describer.measure(location, slot)
            except ReadError as error:
                if 0 in stored:  # these bytes were read before, so their items stay
                    raise Unreachable(f"its geometry could not be measured: {error}") from error
                raise
            self._shelf.count(digest)
            return shared.descriptions


def _may_be_arriving(job: Job) -> bool:
    if not job.location or job.location.member or isinstance(job.error, Unreachable | JobFault):
        return False
    notes = job.descriptions[0].facts["notes"] if job.descriptions else ()
    if not (job.error or any("truncated" in note for note in notes)):
        return False
    stamp = job.file.found.stamp
    times = [changed_at(stamp), changed_at(without_change_time(stamp))]  # Windows has no change time
    return any(abs(time.time() - each / 1e9) < ARRIVING_SECONDS for each in times)


def _require_unchanged(found: Found) -> None:
    try:
        now = look_at(found.path, found.root, found.mount, found.pictures)
    except OSError as error:
        raise Unreachable(error.strerror) from error
    if without_change_time(now.stamp) != without_change_time(found.stamp):
        raise Unreachable(CHANGED)
