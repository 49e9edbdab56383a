"""Reports and indexes in forms that compare."""

import numpy as np


def counts(report):
    names = "added", "updated", "moved", "unchanged", "removed", "encoded"
    return {name: getattr(report, name) for name in names if getattr(report, name)}


def same_index(first, second):
    vectors = all(np.array_equal(first.vectors(item.id), second.vectors(item.id)) for item in first.items())
    return first.items() == second.items() and vectors
