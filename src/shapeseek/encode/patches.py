"""A picture as transformer tokens, with its empty background merged into a few."""

import numpy as np

from shapeseek.arrays import Array


def merged_cells(image: Array, patch: int, merge: int, sinks: tuple[int, ...] = ()) -> tuple[Array, Array]:
    """The patches of a square (size, size, 3) uint8 picture, and a label that merged ones share.

    Pure white patches merge within each ``merge`` x ``merge`` block of the grid; 1 merges nothing. The
    cells in ``sinks`` stay single: the network keeps its attention sinks there and fails without them.
    """
    grid = len(image) // patch
    patches = image.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(grid * grid, -1)
    blocks = -(-grid // merge)
    band = np.arange(grid) * blocks // grid
    empty = patches.min(axis=1) == 255
    empty[list(sinks)] = False
    return patches, np.where(
        empty, grid * grid + (band[:, None] * blocks + band).ravel(), np.arange(grid * grid)
    )


def as_tokens(image: Array, patch: int, merge: int, sinks: tuple[int, ...] = ()) -> dict[str, Array]:
    """A network's inputs. A merged token has its cells' mean position and their joint weight in attention."""
    patches, labels = merged_cells(image, patch, merge, sinks)
    distinct, first = np.unique(labels, return_index=True)
    return {
        "pixels": patches[first].astype(np.float32),
        "cells": (distinct[:, None] == labels).astype(np.float32),
    }
