"""Commands that search and list."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from shapeseek.cli.options import Csv, IndexFolder, Json, existing_index, require_one_form, with_filters
from shapeseek.cli.output import print_csv, print_json, print_json_rows, printable, say
from shapeseek.cli.tables import (
    HIT_COLUMNS,
    ITEM_COLUMNS,
    explain_unit,
    hit_rows,
    item_row,
    print_hits,
    print_items,
)
from shapeseek.errors import JobFault, ReadError, UsageError

if TYPE_CHECKING:
    from shapeseek.search.hits import Hits

_AT_ONCE = 16


@with_filters
def search(
    query: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE|FOLDER|ID]", help="A model, a sketch, photos of one object, or an item's id."
        ),
    ] = None,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="Search by a name or words, or refine a query with them.")
    ] = None,
    each: Annotated[bool, Option("--each", help="Each file or id is a query of its own.")] = False,
    partial: Annotated[
        bool, Option("--partial", help="The query is a piece or a scan: find the models that hold it.")
    ] = False,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many results.")] = 10,
    method: Annotated[str, Option(metavar="NAME", help="How to rank.")] = "default",
    side: Annotated[
        str | None, Option(metavar="NAME", help="The collection that an outside query is like; see adapt.")
    ] = None,
    sketch: Annotated[
        bool | None, Option("--sketch/--photo", help="What a picture is. Default: judged by its look.")
    ] = None,
    like: Annotated[
        list[str] | None, Option(metavar="ID", help="A result that was right; may be repeated.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="ID", help="A result that was wrong; may be repeated.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="FILE.png", help="Also write a contact sheet.")] = None,
    as_csv: Csv = False,
    as_json: Json = False,
    index_folder: IndexFolder = None,
    **filters: Any,
) -> None:
    """Find the items most like a query."""
    require_one_form(as_csv, as_json)
    if each and (sheet or not query):
        raise BadParameter("--each needs files or ids, and draws no --sheet")
    options: dict[str, Any] = {
        "method": method,
        "text": text,
        "sketch": sketch,
        "side": side,
        "partial": partial,
    }
    options |= {"like": like or (), "unlike": unlike or (), **filters}
    with existing_index(index_folder) as index:

        def ask(asked: Any) -> Hits:
            return index.search(asked, k, **options)

        if each:
            return _search_each(query or [], ask, partial, as_csv, as_json)
        hits = ask(query[0] if query and len(query) == 1 else query or None)
        if sheet:
            hits.save_sheet(sheet)
    for remark in _remarks(hits, partial):
        say(remark)
    if as_json:
        print_json([asdict(hit) for hit in hits])
    elif as_csv:
        print_csv(HIT_COLUMNS, hit_rows(hits))
    else:
        print_hits(hits)


def _search_each(
    queries: list[str], ask: Callable[[str], Hits], partial: bool, as_csv: bool, as_json: bool
) -> None:
    """A query that cannot be read costs only its own results, and the exit status."""
    from shapeseek.relations.judge import on_every_core
    from shapeseek.search.hits import ABOUT_THE_QUERY, Hits

    errors, said = [], set()

    def answer(query: str) -> tuple[str, Hits, str | None]:
        try:
            return query, ask(query), None
        except (ReadError, JobFault, UsageError) as error:
            return query, Hits([], lambda _: None), str(error)

    def answers() -> Iterator[tuple[str, Hits, str | None]]:
        for start in range(0, len(queries), _AT_ONCE):
            for query, hits, error in on_every_core(answer, queries[start : start + _AT_ONCE]):
                if error:
                    errors.append(error)
                for remark in [f"Error: {error}"] if error else _remarks(hits, partial):
                    is_general = remark in hits.notes and not remark.startswith(ABOUT_THE_QUERY)
                    if not (is_general and remark in said):
                        say(remark if is_general or query in remark else f"{query}: {remark}")
                    said.add(remark)
                yield query, hits, error

    if as_json:
        print_json(
            [
                {"query": query, "hits": list(map(asdict, hits)), "error": error}
                for query, hits, error in answers()
            ]
        )
    elif as_csv:
        rows = ([query, *row] for query, hits, _ in answers() for row in hit_rows(hits))
        print_csv(["query", *HIT_COLUMNS], rows)
    else:
        shown: list[Hits] = []
        for query, hits, error in answers():
            if not error:
                print(f"\n{printable(query)}:" if shown else f"{printable(query)}:")
                print_hits(hits, explains_unit=False)
                shown.append(hits)
        explain_unit(hit for hits in shown for hit in hits)
    if errors:
        raise Exit(1)


def _remarks(hits: Hits, partial: bool) -> Iterator[str]:
    yield from hits.notes
    if partial and (not hits or hits[0].weak):
        yield "No model holds this piece at its true size. A file that names no unit is read as millimetres."
    elif hits and hits[0].weak:
        yield "Nothing is a good match; these are only the nearest."
    for hit in hits:
        if hit.unverified:
            yield f"Not verified: {hit.title}: {hit.unverified}"


@with_filters
def list_items(
    as_csv: Csv = False, as_json: Json = False, index_folder: IndexFolder = None, **filters: Any
) -> None:
    """List the items, in order of path."""
    require_one_form(as_csv, as_json)
    with existing_index(index_folder) as index:
        items = index.items(**filters)
    if as_json:
        print_json_rows(map(vars, items))
    elif as_csv:
        print_csv(ITEM_COLUMNS, map(item_row, items))
    else:
        print_items(items)
