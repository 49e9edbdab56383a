"""One indexing run. It fills in whatever is missing, the cheapest first: items and geometry, then looks."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice

from shapeseek.describe.setup import Setup
from shapeseek.describe.shelf import Shelf
from shapeseek.ingest.changes import Survey
from shapeseek.ingest.encoding import Encoding
from shapeseek.ingest.indexer import Indexer, Manner
from shapeseek.ingest.library import Library
from shapeseek.ingest.report import Report
from shapeseek.paths import Speller, upwards
from shapeseek.progress import Monitor
from shapeseek.sources import Scan
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source

_MOST_TROUBLES_KEPT = 100
_log = logging.getLogger(__name__)


class Run:
    """The caller holds `Database.sole_writer` around each method."""

    def __init__(self, reader: Reader, setup: Setup, scheduler: str | None = None) -> None:
        self._reader, self._setup, self._scheduler = reader, setup, scheduler
        self._scratch = reader.database.folder / "scratch"
        self._shelf = Shelf(self._scratch)

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def survey(
        self,
        library: Library,
        places: Iterable[tuple[Source, str]],
        report: Report,
        monitor: Monitor,
        manner: Manner,
        named: Iterable[Source] = (),
    ) -> dict[Source, Scan]:
        """The first pass, over sources or paths in them. Returns the scans of whole sources.

        A ``named`` source that is missing is not taken for deleted, even if it was a single file.
        """
        speller, named = Speller(), set(named)
        surveys: dict[str, list[Survey]] = defaultdict(list)
        wholes: dict[Source, Scan] = {}
        for source, path in places:
            deleted = None if source in named else library.survey_if_deleted(source)
            surveys[source.collection].append(survey := deleted or library.survey(source, path, speller))
            if path == source.path:
                wholes[source] = survey.scan
        self.measure(surveys, report, monitor, manner)
        with self._reader.database.transaction(write=True):
            self._record(wholes, report)
        return wholes

    def measure(
        self, surveys: dict[str, list[Survey]], report: Report, monitor: Monitor, manner: Manner
    ) -> None:
        """By collection."""
        self._setup.record(self._setup.recipe())
        with self._setup.describing(self._scheduler) as describer:
            for collection, each in surveys.items():
                indexer = Indexer(self._reader, describer, self._shelf, collection, each, report, manner)
                indexer.run(monitor)

    def encode(self, places: set[tuple[str, str]], report: Report, monitor: Monitor) -> bool:
        """The second pass, at or below some (collection, path). Returns whether it reached the end."""
        self._setup.record(self._setup.recipe())  # until there are looks, another process may change it
        next_recipe = self._setup.upgrading_to()
        for recipe in [None, next_recipe] if next_recipe else [None]:
            encoding = Encoding(self._reader, self._shelf, report, upgrading=recipe is not None)
            if work := encoding.work_in(places):
                with self._setup.describing(self._scheduler, recipe) as describer:
                    if not encoding.run(work, describer(), monitor):
                        return False
        if next_recipe and not self._reader.looks.count_lacking(upgrading=True):
            for source, target in Adaptations(self._reader.database).pairs():
                _log.warning("%s was adapted to %s by the old looks. Run `adapt` again.", target, source)
            self._setup.finish_upgrade()
            _log.warning("The upgrade is finished: the recipe is now %s.", next_recipe.name)
        return True

    def _record(self, wholes: dict[Source, Scan], report: Report) -> None:
        troubles: dict[str, dict[str, str]] = defaultdict(dict)
        for path, cause in (report.unreachable | report.faults).items():
            for place in upwards(path):
                troubles[place][path] = cause
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        for source, scan in wholes.items():
            own = troubles.get(source.path, {})
            outcome = {
                "refreshed": now,
                "left_out": scan.left_out,
                "unreachable": dict(islice(own.items(), _MOST_TROUBLES_KEPT)),
                "out_of_reach": len(own),
            }
            self._reader.sources.put_outcome(source, outcome)
