"""The result of evaluating one or more methods."""

from dataclasses import dataclass
from typing import Any

from shapeseek.evaluate.scores import Scores, paired_p_value


@dataclass(frozen=True)
class Evaluation:
    """Each method's scores on the same queries. ``evaluation["default"]["FT"]`` is a micro mean."""

    scores: dict[str, Scores]
    query_ids: list[str]
    query_labels: list[str]
    absent: list[str]
    """Labelled models that are not in the index, and so were left out."""

    def __getitem__(self, method: str) -> dict[str, float]:
        return self.scores[method].micro

    def p_values(self, criterion: str = "FT") -> dict[str, float]:
        """A paired test of each later method against the first."""
        (_, first), *others = self.scores.items()
        return {method: paired_p_value(first, scores, criterion) for method, scores in others}

    def as_dict(self, per_class: bool = False, per_query: bool = False) -> dict[str, dict[str, Any]]:
        """Plain data, as ``evaluate --json`` prints it."""
        result: dict[str, dict[str, Any]] = {}
        p_values = self.p_values()
        for method, scores in self.scores.items():
            result[method] = entry = {**scores.micro, "convention": scores.convention}
            entry |= {"queries": len(scores.queries), "absent": len(self.absent), "macro": scores.macro}
            if method in p_values:
                entry["p_value"] = p_values[method]
            if per_class:
                entry["per_class"] = scores.per_class
            if per_query:
                entry["per_query"] = [
                    {"id": self.query_ids[query], "label": self.query_labels[query]}
                    | {name: float(values[row]) for name, values in scores.per_query.items()}
                    for row, query in enumerate(scores.queries)
                ]
        return result
