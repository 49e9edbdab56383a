"""A summary of what an index holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from shapeseek.describe.setup import Setup
from shapeseek.encode.recipes import Recipe
from shapeseek.paths import upwards
from shapeseek.search.readiness import readiness, unmeasured_note, upgrade_note
from shapeseek.sources.passing_over import split_counts
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.lessons import Lessons
from shapeseek.store.reader import Reader
from shapeseek.store.records import Failure
from shapeseek.store.sources import Source


@dataclass(frozen=True)
class SourceStatus:
    """A remembered source, and what its last whole scan left out."""

    path: str
    collection: str
    photos: bool
    ignore: tuple[str, ...]
    up: str
    items: int
    refreshed: str | None
    """In UTC, as ISO 8601. None until a run has got through it."""
    unsupported: dict[str, int]
    passed_over: dict[str, int]
    removed: list[str]
    """The files and folders in it that stay out."""
    out_of_reach: int
    unreachable: dict[str, str]
    """The first 100 of those, with the cause."""


@dataclass(frozen=True)
class Status:
    folder: str
    recipe: Recipe | None
    items: int
    collections: dict[str, int]
    formats: list[str]
    failures: list[Failure]
    adaptations: list[tuple[str, str]]
    """(source, target) pairs."""
    taught: int
    """How many examples the method ``taught`` has."""
    unmeasured: int
    """Items that have looks but no geometry yet, as an earlier version indexed them."""
    unencoded: int
    """Items that have no looks yet."""
    upgrading_to: Recipe | None
    not_upgraded: int
    """Items that an upgrade has yet to encode."""
    sources: list[SourceStatus]
    unsupported: dict[str, int]
    passed_over: dict[str, int]
    """These two are as in a `Report`, for all the sources."""
    notes: list[str]
    """What is not ready yet, in words."""


def status_of(reader: Reader, setup: Setup) -> Status:
    """Call it inside a transaction."""
    collections, upgrading_to = reader.collections(), setup.upgrading_to()
    outcomes, in_files = reader.sources.with_outcomes(), reader.sources.tallies()
    places = {(source.collection, source.path) for source in outcomes if not source.photos}
    by_source: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    everything = Counter[str]()
    for (collection, path), counts in in_files.items():
        nearest = next((place for place in upwards(path) if (collection, place) in places), path)
        by_source[collection, nearest].update(counts)
        everything.update(counts)
    sources = []
    for source, outcome in outcomes.items():
        everything.update(outcome.get("left_out", {}))
        own = Counter[str]() if source.photos else by_source[source.collection, source.path]
        sources.append(_of_source(reader, source, outcome, own))
    unmeasured, unencoded = reader.geometry.unmeasured(), reader.looks.count_lacking()
    not_upgraded = reader.looks.count_lacking(upgrading=True) if upgrading_to else 0
    notes = [readiness(reader, unencoded, in_full=True)] if unencoded else []
    if unmeasured:
        notes.append(unmeasured_note(unmeasured))
    if upgrading_to:
        notes.append(upgrade_note(upgrading_to.name, not_upgraded))
    return Status(
        str(reader.database.folder),
        setup.recorded(),
        sum(collections.values()),
        collections,
        reader.formats(),
        reader.failures(),
        list(Adaptations(reader.database).pairs()),
        len(Lessons(reader).examples()[0]),
        unmeasured,
        unencoded,
        upgrading_to,
        not_upgraded,
        sources,
        *_by_count(everything),
        notes,
    )


def _of_source(
    reader: Reader, source: Source, outcome: dict[str, Any], in_files: Counter[str]
) -> SourceStatus:
    return SourceStatus(
        *source,
        reader.up_axis(source.collection),
        reader.sources.items_in(source),
        outcome.get("refreshed"),
        *_by_count(in_files + Counter(outcome.get("left_out", {}))),
        reader.sources.removed_under(source),
        outcome.get("out_of_reach", 0),
        outcome.get("unreachable", {}),
    )


def _by_count(left_out: Counter[str]) -> tuple[dict[str, int], dict[str, int]]:
    unsupported, passed_over = split_counts(left_out)
    return dict(unsupported.most_common()), dict(passed_over.most_common())
