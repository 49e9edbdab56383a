"""Fit an adaptation between two collections of an index."""

from dataclasses import dataclass

from shapeseek.encode.recipes import Recipe
from shapeseek.errors import UsageError
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.rank.adapter import Adapter
from shapeseek.search.methods import adapting_space
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader, StoredViews, ViewsAndForms


@dataclass(frozen=True)
class Adaptation:
    """What `Index.adapt` learned."""

    source: str
    target: str
    classes: int
    """0 if there were no labels, and the two sides were only centred."""
    k: int | None
    beta: float | None
    absent: int
    """Labelled models that the source does not hold."""
    summary: str


def adapt(
    reader: Reader,
    recipe: Recipe,
    source: str,
    target: str,
    labels: AnyLabels | None,
    k: int | None,
    beta: float | None,
) -> Adaptation:
    """Fit an adapter and store it. Labels are matched against the source's items only."""
    reader.require_collections(source, target)
    contents = [reader.contents(Filter(name)) for name in (source, target)]
    if source == target or min(map(len, contents)) < 2:
        raise UsageError("Adapting needs two different collections, each of two distinct items or more.")
    label_of, absent = {}, 0
    if labels is not None:
        entries = list(reader.items(Filter(source)))
        matched = read_labels(labels, (item for _, item in entries))
        label_of = {content: matched.of[item.id] for content, item in entries if item.id in matched.of}
        absent = len(matched.absent)
    adapter = Adapter(k, beta, adapting_space(recipe))
    sides = [(ViewsAndForms if adapter.form_columns else StoredViews)(reader, each) for each in contents]
    adapter.fit(sides[0], [label_of.get(content) for content in contents[0]], sides[1])
    Adaptations(reader.database).put(source, target, adapter.state())
    if not adapter.class_count_:
        reason = "no labels were given" if labels is None else "the labels name only one class"
        summary = f"Aligned {source} and {target} by centring each side, as {reason}. Labels would do more."
        return Adaptation(source, target, 0, None, None, absent, summary)
    k = adapter.projections_.shape[2]
    summary = (
        f"Adapted {target} to {source}, from {len(label_of):,} labelled items in {adapter.class_count_}"
        f" classes (k = {k}, beta = {adapter.beta_:.3g}). Searches from one into the other now use it."
    )
    return Adaptation(source, target, adapter.class_count_, k, adapter.beta_, absent, summary)
