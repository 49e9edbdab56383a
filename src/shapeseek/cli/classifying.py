"""The command that suggests classes."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from shapeseek.cli.options import Csv, IndexFolder, Json, existing_index, require_one_form, with_filters
from shapeseek.cli.output import print_csv, print_json_rows, print_table, say

if TYPE_CHECKING:
    from shapeseek.search.suggestions import Suggestion, Suggestions

_NONE = "(none of these)"
_MOST_NAMED = 8


@with_filters
def classify(
    classes: Annotated[
        list[str] | None, Option(metavar="WORD,WORD...", help="The classes, in words; may be repeated.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option(metavar="folders|FILE", help="Or learn them from labelled items, in any collection."),
    ] = None,
    as_csv: Csv = False,
    as_json: Json = False,
    index_folder: IndexFolder = None,
    **filters: Any,
) -> None:
    """Suggest a class for each item, from words or from examples. Nothing is stored or moved."""
    if bool(classes) == bool(labels):
        raise BadParameter("choose one of --classes and --labels")
    require_one_form(as_csv, as_json)
    with existing_index(index_folder) as index:
        found = index.classify(",".join(classes) if classes else None, labels or None, **filters)
    if as_json:
        print_json_rows(map(vars, found))
    elif as_csv:
        # A part's path is its title, so that the file, read back as labels, gives no file two of them.
        rows = ([s.id, s.title, s.label, s.confidence, s.runner_up, s.given, s.collection] for s in found)
        print_csv(["id", "path", "label", "confidence", "runner_up", "given", "collection"], rows)
    elif found:
        print_table(["label", "confidence", "runner-up", "id", "path"], [_row(each) for each in found])
    for note in _notes(found):
        say(note)


def _row(each: Suggestion) -> list[str]:
    confidence = "given" if each.given else f"{each.confidence:.2f}"
    return [each.label or _NONE, confidence, each.runner_up or "", each.id, each.title if each.path else ""]


def _notes(found: Suggestions) -> list[str]:
    notes = []
    if found.absent:
        notes.append(f"{found.absent:,} labelled models are not in the index and were left out.")
    if found.without_looks:
        notes.append(
            f"{found.without_looks:,} items have no looks yet and were left out. Run index to finish."
        )
    if found.examples:
        names = ", ".join(found.classes[:_MOST_NAMED]) + (", ..." if len(found.classes) > _MOST_NAMED else "")
        notes.append(f"{found.examples:,} labelled items give {len(found.classes):,} classes: {names}")
    suggested = [each.label for each in found if not each.given]
    if suggested:
        nones = suggested.count(None)
        notes.append(f"{len(suggested) - nones:,} items got a class, and {nones:,} are in none of these.")
    elif found:
        notes.append(
            "Every item has a label already. Choose those to classify with --collection or --folder."
        )
    else:
        notes.append("No items to classify.")
    return notes
