"""Choose the examples that the method ``taught`` learns from."""

from dataclasses import dataclass

from shapeseek.errors import UsageError
from shapeseek.labels.folders import without_held_out
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.search.examples import Examples
from shapeseek.store.filter import Filter
from shapeseek.store.lessons import Lessons
from shapeseek.store.reader import Reader


@dataclass(frozen=True)
class Teaching:
    """What `Index.teach` learned from."""

    examples: int
    classes: int
    held_out: int
    """Labelled items in folders named ``test`` or ``val``."""
    absent: int
    """Labelled models that the index lacks."""


def teach(reader: Reader, labels: AnyLabels, where: Filter) -> Teaching:
    reader.require_looks(where, "teaching")
    entries = list(reader.items(where))
    matched = read_labels(labels, (item for _, item in entries), parts=True)
    labelled = [item for _, item in entries if item.id in matched.of]
    usable = {item.id for item in without_held_out(labelled, [each.path for each in reader.sources.all()])}
    if len({matched.of[each] for each in usable}) < 2:
        raise UsageError("Teaching needs examples of two classes or more, outside folders named test or val.")
    examples = Examples([each for each in entries if each[1].id in usable], matched.of, reader.contents())
    Lessons(reader).put(examples.contents, examples.classes, examples.labelled)
    held_out = len(matched.of) - len(usable)
    return Teaching(len(examples.contents), len(examples.names), held_out, len(matched.absent))
