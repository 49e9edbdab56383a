"""Public data sets in their own layouts."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapeseek.errors import UsageError
from shapeseek.index import Index
from shapeseek.labels.files import read_cla, read_csv
from shapeseek.labels.matching import FOLDERS, LabelSource

_ETH_OBJECT = re.compile(r"(apple|car|cow|cup|dog|horse|pear|tomato)\d+")


@dataclass(frozen=True)
class Dataset:
    name: str
    sources: list[Path]
    labels: LabelSource
    up: str | None = None
    ignore: tuple[str, ...] = ()

    def add_to(self, index: Index, collection: str, **options: Any) -> None:
        index.add(*self.sources, collection=collection, up=self.up, ignore=self.ignore, **options)


def load(folder: str | Path, labels: str | None = None) -> Dataset:
    """Recognise PSB, ETH-80 or ModelNet. Anything else has class folders or a label file.

    With a label file, only the models that it lists are taken.
    """
    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder.")
    file = None if labels in {None, FOLDERS} else Path(str(labels)).expanduser().absolute()
    if labels is None and (found := sorted(root.glob("*.cla")) or sorted(root.glob("**/base/test.cla"))):
        if len(found) > 1:
            raise UsageError(f"{root} has several .cla files. Name one as the labels.")
        file = found[0]
    if file and file.suffix.lower() == ".cla":
        numbers = {f"m{number}" for number, _ in read_cla(file)}
        return Dataset(
            f"PSB {file.stem}", [path for path in root.rglob("*.off") if path.stem in numbers] or [root], file
        )
    if file:
        listed = [file.parent / path.replace("\\", "/") for path, _ in read_csv(file)]
        return Dataset(root.name, [path for path in listed if path.exists()] or [root], file)
    # ETH-80 comes with and without class folders. Each object's "maps" folder holds masks, not views.
    objects = {
        str(p): match[1]
        for p in [*root.glob("*"), *root.glob("*/*")]
        if p.is_dir() and (match := _ETH_OBJECT.fullmatch(p.name))
    }
    if len(objects) == 80:
        return Dataset("ETH-80", list(map(Path, objects)), objects, ignore=("maps", "*-map.png"))
    if any(root.glob("*/test/*.off")) and any(root.glob("*/train/*.off")):
        return Dataset("ModelNet test", sorted(root.glob("*/test")), FOLDERS, up="z")
    return Dataset(root.name, [root], FOLDERS)
