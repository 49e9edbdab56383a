"""An indexing run's report and an index's status, in words."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from shapeseek.cli.logs import FAULT_ADVICE
from shapeseek.cli.output import counted, say

if TYPE_CHECKING:
    from shapeseek.ingest.report import Report
    from shapeseek.status import SourceStatus, Status

_SHOWN = 10


def summary(report: Report, items: int) -> str:
    counts = {name: getattr(report, name) for name in ("added", "updated", "moved", "unchanged", "removed")}
    counts["newly measured"] = report.measured
    if report.encoded > report.added + report.updated:
        counts["encoded"] = report.encoded
    counts["failed"] = len(report.failed)
    counts["out of reach"] = len(report.unreachable)
    counts["not indexed through a fault"] = len(report.faults)
    changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    changes = changes or "No models or photos found"
    return f"{changes} in {report.seconds:.1f} s. The index holds {counted(items, 'item')}."


def warn(report: Report, with_counts: bool = True) -> None:
    for failure in report.failed[:_SHOWN]:
        say(f"Failed: {failure.location}: {failure.cause}")
    if len(report.failed) > _SHOWN:
        say(f"... and {len(report.failed) - _SHOWN:,} more; `shapeseek status` lists them all.")
    for path, cause in islice(report.unreachable.items(), _SHOWN):
        say(f"Could not read {path}: {cause}.")
    if len(report.unreachable) > _SHOWN:
        say(f"... and {len(report.unreachable) - _SHOWN:,} more; --json lists them all.")
    if report.unreachable:
        say(
            "Items of what is out of reach are kept, and the next run tries again. `shapeseek remove`"
            " forgets them."
        )
    if report.faults:
        say(f"{FAULT_ADVICE} The next run tries those files again.")
    if report.restored:
        say("What you had removed there is back. `shapeseek index` with no source leaves it out.")
    if with_counts:
        for line in _left_out(dict(report.unsupported.most_common()), dict(report.passed_over.most_common())):
            say(line)


def status_lines(state: Status) -> Iterator[str]:
    from shapeseek.encode.recipes import successor

    yield f"Index: {state.folder}"
    yield f"Recipe: {state.recipe.name if state.recipe else 'not chosen yet'}"
    if state.recipe and not state.upgrading_to and successor(state.recipe) != state.recipe:
        yield "  That is a preset of 0.1.0. `shapeseek index --upgrade` moves to today's."
    yield f"Items: {state.items:,}"
    for name, count in state.collections.items():
        yield f"  {name}: {count:,}"
    yield from state.notes
    if state.taught:
        yield f"Taught: {counted(state.taught, 'example')}, for --method taught"
    for source, target in state.adaptations:
        yield f"Adapted: {target} to {source}"
    yield f"Sources: {len(state.sources):,}"
    for each in state.sources:
        yield f"  {each.path}"
        yield from (f"    {line}" for line in _source_lines(each))
    if not state.sources and state.formats:
        yield "  An earlier version made this index. `shapeseek index` works out its sources."
    yield f"Failures: {len(state.failures):,}"


def _source_lines(source: SourceStatus) -> Iterator[str]:
    options = [f"--collection {source.collection}"]
    if source.photos:
        options.append("--photos")
    if source.up != "auto":
        options.append(f"--up {source.up}")
    options += [f"--ignore {pattern!r}" for pattern in source.ignore]
    when = f"scanned {source.refreshed[:16].replace('T', ' ')} UTC" if source.refreshed else "not scanned yet"
    yield f"{counted(source.items, 'item')}, {when}, with {' '.join(options)}"
    yield from _left_out(source.unsupported, source.passed_over)
    yield from (f"Removed: {path}" for path in source.removed[:_SHOWN])
    if len(source.removed) > _SHOWN:
        yield f"... and {len(source.removed) - _SHOWN:,} more; --json lists them all."
    for path, cause in islice(source.unreachable.items(), _SHOWN):
        yield f"Out of reach: {path}: {cause}"
    if source.out_of_reach > _SHOWN:
        yield f"... and {source.out_of_reach - _SHOWN:,} more."


def _left_out(unsupported: Mapping[str, int], passed_over: Mapping[str, int]) -> Iterator[str]:
    from shapeseek.formats.kinds import CAD_SUFFIXES  # its package loads NumPy
    from shapeseek.sources.passing_over import OTHER

    for suffix, count in unsupported.items():
        yield f"Not read: {count:,} {suffix}" + (
            " (the cad extra reads these)" if suffix in CAD_SUFFIXES else ""
        )
    others = {reason: count for reason, count in passed_over.items() if reason.startswith(OTHER)}
    parts = [f"{count:,} {reason}" for reason, count in passed_over.items() if reason not in others]
    if others:
        kinds = [f"{count:,} {reason.split()[1]}" for reason, count in others.items() if reason != OTHER]
        examples = f" ({', '.join(kinds[:5])})" if kinds else ""
        parts.append(counted(sum(others.values()), "other file") + examples)
    if parts:
        yield f"Passed over: {', '.join(parts)}"
