"""Commands that use labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shapeseek.cli.options import Collection, IndexFolder, Json, Labels, existing_index
from shapeseek.cli.output import print_json, print_table, printable, say
from shapeseek.errors import UsageError

if TYPE_CHECKING:
    from shapeseek.evaluate.evaluation import Evaluation


def evaluate(
    labels: Labels,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="A method, or a PSB .matrix file; may be repeated.")
    ] = None,
    convention: Annotated[str, Option(metavar="NAME", help="The formulas: psb, plain, flge or vda.")] = "psb",
    collection: Collection = None,
    queries: Annotated[str | None, Option(metavar="NAME", help="The collection that asks.")] = None,
    gallery: Annotated[str | None, Option(metavar="NAME", help="The collection that is searched.")] = None,
    source: Annotated[
        str | None, Option(metavar="NAME", help="With --target: run VDA's three scenarios.")
    ] = None,
    target: Annotated[str | None, Option(metavar="NAME")] = None,
    per_class: Annotated[bool, Option("--per-class", help="Add each class's scores.")] = False,
    per_query: Annotated[bool, Option("--per-query", help="Add each query's scores.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for plots, CSV, TREC and .matrix files.")
    ] = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Score the ranking against class labels."""
    if (source is None) != (target is None) or (source and (per_query or collection or queries or gallery)):
        raise UsageError(
            "--source and --target go together, with no other choice of collection and no --per-query."
        )
    if source and target:
        with existing_index(folder) as index:
            scenarios = index.evaluate_across(source, target, labels, method, convention, out=out)
        _report_absent(scenarios["mixture"].absent)
        if as_json:
            print_json({name: each.as_dict(per_class) for name, each in scenarios.items()})
            return
        for name, each in scenarios.items():
            print(f"\n== {name} ==")
            _print_evaluation(each, per_class, False)
        return
    with existing_index(folder) as index:
        result = index.evaluate(
            labels,
            method or "default",
            convention,
            queries=queries or collection,
            gallery=gallery or collection,
            out=out,
        )
    _report_absent(result.absent)
    if as_json:
        print_json(result.as_dict(per_class, per_query))
    else:
        _print_evaluation(result, per_class, per_query)


def _report_absent(absent: list[str]) -> None:
    if absent:
        say(
            f"{len(absent):,} labelled models are absent and left out: {', '.join(absent[:10])}"
            + ", ..." * (len(absent) > 10)
        )


def _print_evaluation(result: Evaluation, per_class: bool, per_query: bool) -> None:
    from shapeseek.evaluate.criteria import CONVENTIONS, CRITERIA

    first = next(iter(result.scores.values()))
    print(f"Convention {first.convention}: {CONVENTIONS[first.convention].description}.")
    print(f"{len(first.queries):,} queries in {len(first.per_class):,} classes.\n")
    rows = [(name, "queries", *scores.micro.values()) for name, scores in result.scores.items()]
    rows += [(name, "classes", *scores.macro.values()) for name, scores in result.scores.items()]
    for name, details in result.as_dict(per_class, per_query).items():
        rows += [(name, label, *row.values()) for label, row in details.get("per_class", {}).items()]
        rows += [(name, row["id"], *(row[c] for c in CRITERIA)) for row in details.get("per_query", ())]
    print_table(["method", "mean over", *CRITERIA], rows)
    if p_values := result.p_values():
        print(f"\nPaired t-test of FT against {printable(next(iter(result.scores)))}:")
        print_table(["method", "p"], [(name, f"{p:.2g}") for name, p in p_values.items()])
