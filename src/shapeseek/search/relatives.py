"""The items that may be the query itself, or a revision of it. Looks and sizes propose; alignment decides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from shapeseek.describe.relating import Subject
from shapeseek.errors import JobFault, ReadError
from shapeseek.geometry import comparison as words
from shapeseek.geometry.channel import SIGNATURE_MOMENTS, SIGNATURE_RADIUS, Geometry
from shapeseek.geometry.comparison import Comparison
from shapeseek.geometry.pair_tables import likeness
from shapeseek.relations.judge import Judge
from shapeseek.relations.presence import Presence
from shapeseek.search.query import Query
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader

BY_LOOKS = 20
"""How many of the best by looks are considered."""
_MOST_COPIES = 100
_BY_SIZE, _SIZE_WITHIN = 60, 1.35
# A revision's pairs are very like the query's, or less so while it keeps some dimensions exactly.
_MOST_REVISIONS, _VERY_LIKE, _LIKE, _EXACTLY = 8, 0.985, 0.9, 2e-3
# Look-alikes of one size often share a third of their surface. Raising those would spoil the ranking.
_LEAST_SHARED = 0.6


@dataclass(frozen=True)
class Verdict:
    """What geometry says of one content."""

    content: int
    comparison: Comparison | None = None
    """None if it may be a copy, but a file could not be read."""
    unverified: str | None = None

    @property
    def closeness(self) -> float:
        """From 0 to 1, and in the order of the relations."""
        if self.comparison is None:
            return 0.75
        relation, shared = self.comparison.relation, sum(self.comparison.shared) / 2
        if relation != words.NEAR:
            exact = {words.SAME_BYTES: 1, words.SAME_SHAPE: 1, words.SCALED: 0.9, words.MIRRORED: 0.8}
            return exact.get(relation, 0.4 * shared)
        is_as_it_is = self.comparison.scale == 1 and not self.comparison.mirrored
        return 0.4 + (0.3 if is_as_it_is else 0.2) * (shared + 1 / (1 + 100 * self.comparison.deviation)) / 2


class Relatives:
    """For one query, in one transaction. ``allowed`` keeps those of some contents that may be hits."""

    def __init__(
        self,
        reader: Reader,
        judge: Judge,
        presence: Presence,
        query: Query,
        allowed: Callable[[list[int]], list[int]],
    ) -> None:
        self._reader, self._judge, self._presence = reader, judge, presence
        self._query, self._allowed = query, allowed

    def find(self, by_looks: Sequence[int], k: int) -> list[Verdict]:
        """The closest first."""
        query, geometry = self._query, self._query.geometry
        verdicts = {
            each: self._same_bytes(each) for each in self._allowed([query.content] if query.content else [])
        }
        if query.signature is None:
            return list(verdicts.values())
        of_a_size = (
            self._reader.geometry.of_about_the_size(geometry, _SIZE_WITHIN, _BY_SIZE) if geometry else []
        )
        nearby = [each for each in self._allowed([*of_a_size, *by_looks[:BY_LOOKS]]) if each not in verdicts]
        copies = self._with_close_signatures(nearby)[: min(k + 8, _MOST_COPIES)]
        verdicts |= self._from_files(copies)
        revisions = self._overlaid([each for each in nearby if each not in verdicts])
        verdicts |= {content: Verdict(content, found) for content, found in revisions.items()}
        verdicts |= self.verified({each: revisions[each] for each in revisions if each not in copies})
        return sorted(verdicts.values(), key=self._order)

    def verified(self, found: Mapping[int, Comparison]) -> dict[int, Verdict]:
        """Small meshes cannot show that two shapes are one. For those that may be, the files decide."""
        verdicts = self._from_files(
            [each for each in found if each != self._query.content and _may_be_one(found[each])]
        )
        return verdicts | {each: self._same_bytes(each) for each in found if each == self._query.content}

    def _order(self, verdict: Verdict) -> tuple[float, bool, float, tuple[str, int]]:
        found = verdict.comparison
        gap = 0 if found is None else abs(np.log(found.scale)) + round(found.deviation, 5)
        digest, part = self._reader.digest_of(verdict.content)
        return (
            -verdict.closeness,
            verdict.content != self._query.content,
            gap + 1e-4 * (part > 0),
            (digest, part),
        )

    def _same_bytes(self, content: int) -> Verdict:
        own = self._own
        return Verdict(content, Comparison(words.SAME_BYTES), own if isinstance(own, str) else None)

    def _with_close_signatures(self, nearby: list[int]) -> list[int]:
        """Among equals, those of the query's own size come first."""
        assert self._query.signature is not None
        ours, equal = self._query.signature, self._allowed(self._reader.with_signature(self._query.signature))
        signatures = self._reader.signatures_of(nearby)
        gaps = {
            each: np.linalg.norm((theirs - ours)[:SIGNATURE_MOMENTS]) for each, theirs in signatures.items()
        }
        close = [each for each in nearby if gaps.get(each, np.inf) < SIGNATURE_RADIUS]
        found = dict.fromkeys([*close[:8], *equal, *close])
        return [each for each in found if each != self._query.content]

    def _from_files(self, contents: list[int]) -> dict[int, Verdict]:
        if not contents or isinstance(ours := self._own, str):
            return {content: Verdict(content, unverified=str(self._own)) for content in contents}
        files = {content: self._file_of(content) for content in contents}
        readable = {content: file for content, file in files.items() if not isinstance(file, str)}
        verdicts = {}
        for content, found in (files | self._judge.compare_wholes(ours, readable)).items():
            if isinstance(found, str):
                verdicts[content] = Verdict(content, unverified=found)
            elif isinstance(found, Comparison) and found.relation != words.DIFFERENT:
                verdicts[content] = Verdict(content, found)
        return verdicts

    def _overlaid(self, contents: list[int]) -> dict[int, Comparison]:
        ours, pairs = self._query.geometry, self._reader.geometry.pairs(contents)
        if ours is None or not ours.triangles or not pairs:
            return {}
        alike = dict(zip(pairs, likeness(ours.pairs, list(pairs.values())).tolist(), strict=True))
        meshes: dict[int, Subject] = {}
        for content in sorted(alike, key=lambda each: -alike[each])[: 2 * _MOST_REVISIONS]:
            theirs = self._reader.geometry.of(content) if alike[content] >= _LIKE else None
            if theirs and (alike[content] >= _VERY_LIKE or _keeps_dimensions(ours, theirs)):
                meshes[content] = theirs.mesh
        found = self._judge.overlay(ours.mesh, dict(islice(meshes.items(), _MOST_REVISIONS)))
        return {content: each for content, each in found.items() if _is_a_revision(each)}

    @cached_property
    def _own(self) -> Subject | str:
        """The query's exact shape, or why it cannot be had."""
        query = self._query
        if query.item and query.item.path and query.content:
            try:
                return self._presence.location(query.content, query.item)
            except (ReadError, JobFault) as error:
                return f"the query's own file: {error}"
        return query.exact or "the query's own file is not held"

    def _file_of(self, content: int) -> Subject | str:
        """Any file that still has a content's bytes, or else why the last has not."""
        cause = "it has no file"
        for _, item in self._reader.items(Filter(), [content]):
            try:
                return self._presence.location(content, item)
            except (ReadError, JobFault) as error:
                cause = str(error)
        return cause


def _keeps_dimensions(ours: Geometry, theirs: Geometry) -> bool:
    """Two sides, or one and a hole. One side alone says little, as some collections scale all to one size."""

    def kept(name: str) -> int:
        lengths = np.array(theirs.facts[name])
        return sum(bool((np.abs(lengths - each) <= _EXACTLY * each).any()) for each in ours.facts[name])

    return kept("box_mm") + min(kept("holes_mm"), 1) >= 2


def _is_a_revision(found: Comparison) -> bool:
    is_close = min(found.shared) >= _LEAST_SHARED or found.deviation <= words.NEAR_DEVIATION
    return found.relation != words.DIFFERENT and is_close


def _may_be_one(found: Comparison) -> bool:
    return found.relation == words.NEAR and (
        found.deviation < 1.5 * words.NEAR_DEVIATION or min(found.shared) > 0.99
    )
