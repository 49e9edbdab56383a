"""Choose the examples that the method ``taught`` learns from."""

from collections.abc import Iterable
from dataclasses import dataclass

from shapeseek.errors import UsageError
from shapeseek.labels.folders import SPLITS, without_held_out
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.paths import folded
from shapeseek.search.examples import Examples
from shapeseek.store.filter import Filter
from shapeseek.store.lessons import Lessons
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item


@dataclass(frozen=True)
class Teaching:
    """What `Index.teach` learned from."""

    examples: int
    classes: list[str]
    held_out: int
    """Labelled items in folders named ``test`` or ``val``."""
    absent: int
    """Labelled models that the index lacks."""


def teach(reader: Reader, labels: AnyLabels, where: Filter, ignore: Iterable[str]) -> Teaching:
    reader.require_looks(where, "teaching")
    entries = list(reader.items(where))
    matched = read_labels(labels, (item for _, item in entries), parts=True)
    labelled = _without_classes([item for _, item in entries if item.id in matched.of], matched.of, ignore)
    usable = {item.id for item in without_held_out(labelled, [each.path for each in reader.sources.all()])}
    # Such a folder is the class itself, and no split of one.
    usable |= {item.id for item in labelled if matched.of[item.id].lower() in SPLITS}
    if len({matched.of[each] for each in usable}) < 2:
        raise UsageError("Teaching needs examples of two classes or more, outside folders named test or val.")
    examples = Examples([each for each in entries if each[1].id in usable], matched.of, reader.contents())
    Lessons(reader).put(examples.contents, examples.classes, examples.labelled)
    held_out = len(labelled) - len(usable)
    return Teaching(len(examples.contents), examples.names, held_out, len(matched.absent))


def _without_classes(items: list[Item], label_of: dict[str, str], ignore: Iterable[str]) -> list[Item]:
    unwanted, names = set(map(folded, ignore)), sorted(set(label_of.values()))
    if unknown := unwanted - set(map(folded, names)):
        raise UsageError(f"There is no class {min(unknown)!r} to ignore. There are: {', '.join(names[:30])}.")
    return [item for item in items if folded(label_of[item.id]) not in unwanted]
