"""Items and hits as tables, for people and for scripts."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from shapeseek.cli.output import print_table, say

if TYPE_CHECKING:
    from shapeseek.search.hits import Hit
    from shapeseek.store.records import Item

ITEM_COLUMNS = """id name path member part part_name count collection format modified x_mm y_mm z_mm unit
    volume_mm3 holes_mm notes""".split()
HIT_COLUMNS = ["rank", "score", "relation", "copy", "weak", "deviation_mm", *ITEM_COLUMNS]


def item_row(item: Item) -> list[Any]:
    holes = " ".join(f"{count}x{size:g}" for size, count in zip(item.holes_mm, item.hole_counts, strict=True))
    cells = vars(item) | {"name": item.name, "holes_mm": holes, "notes": "; ".join(item.notes)}
    cells.update(zip(("x_mm", "y_mm", "z_mm"), item.size_mm or (None,) * 3, strict=True))
    return [cells[name] for name in ITEM_COLUMNS]


def hit_rows(hits: Sequence[Hit]) -> list[list[Any]]:
    return [
        [rank, hit.score, hit.relation, hit.copy, hit.weak, hit.deviation_mm, *item_row(hit)]
        for rank, hit in enumerate(hits, start=1)
    ]


def print_hits(hits: Sequence[Hit], explains_unit: bool = True) -> None:
    _print_columns(
        {
            "#": list(range(1, len(hits) + 1)),
            "score": [hit.score for hit in hits],
            "id": [hit.id for hit in hits],
            "size": [hit.size_text for hit in hits],
            "relation": [hit.verdict for hit in hits],
            "differs by": [hit.distinction for hit in hits],
            "path": [hit.title if hit.path else "" for hit in hits],
        }
    )
    if explains_unit:
        explain_unit(hits)


def print_items(items: Sequence[Item]) -> None:
    _print_columns(
        {
            "id": [item.id for item in items],
            "size": [item.size_text for item in items],
            "modified": [(item.modified or "")[:10] for item in items],
            "path": [item.title if item.path else "" for item in items],
        }
    )
    explain_unit(items)


def explain_unit(items: Iterable[Item]) -> None:
    if any(item.unit == "assumed" for item in items):
        say("A size with ? is from a file that names no unit, so millimetres are assumed.")


def _print_columns(columns: dict[str, list[Any]]) -> None:
    if not columns["id"]:
        say("No items to show.")
        return
    shown = {
        name: cells for name, cells in columns.items() if any(cells) or name in {"score", "size", "path"}
    }
    print_table(list(shown), list(zip(*shown.values(), strict=True)))
