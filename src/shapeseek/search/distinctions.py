"""What tells results of one name apart."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from shapeseek.paths import folded, shared_length
from shapeseek.store.records import Item


def distinctions(items: Sequence[Item]) -> list[str]:
    """For each item, the folders, date and volume in which it differs from the others of its name."""
    namesakes: dict[str, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        namesakes[folded(item.name)].append(place)
    texts = [""] * len(items)
    for places in namesakes.values():
        if len(places) > 1:
            group = [items[place] for place in places]
            columns = (
                _own_folders(group),
                [item.collection for item in group],
                [(item.modified or "")[:10] for item in group],
                [f"{float(f'{item.volume_mm3:.4g}'):,.12g} mm³" if item.volume_mm3 else "" for item in group],
            )
            telling = [column for column in columns if len(set(column)) > 1]
            for number, place in enumerate(places):
                texts[place] = ", ".join(column[number] for column in telling if column[number])
    return texts


def _own_folders(items: list[Item]) -> list[str]:
    """Less the folders that all begin and end with. One that has none left keeps the last of the first."""
    paths = [PurePath(item.location).parent.parts for item in items]
    start = shared_length(paths)
    end = shared_length([list(map(folded, path[start:][::-1])) for path in paths])
    end = min(end, max(map(len, paths)) - start - 1) if len(set(paths)) > 1 else 0
    return ["/".join(path[start : len(path) - end] or path[:start][-1:]) for path in paths]
