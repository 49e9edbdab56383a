"""A picture as transformer tokens, with its empty background merged into a few."""

import numpy as np

from shapeseek.arrays import Array


def as_tokens(image: Array, patch: int, merge: int, sinks: tuple[int, ...] = ()) -> dict[str, Array]:
    """The network's inputs for a square (size, size, 3) uint8 picture.

    Pure white patches within each ``merge`` x ``merge`` block of the grid become one token, at
    their mean position and with their joint weight in attention. 1 merges nothing. The cells in
    ``sinks`` always stay single: the network keeps its attention sinks there and fails without them.
    """
    grid = len(image) // patch
    patches = image.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(grid * grid, -1)
    cell = np.arange(grid * grid)
    blocks = -(-grid // merge)
    band = np.arange(grid) * blocks // grid
    block = (band[:, None] * blocks + band).ravel()
    empty = patches.min(axis=1) == 255
    empty[list(sinks)] = False
    group = np.where(empty, grid * grid + block, cell)
    _, first, token = np.unique(group, return_index=True, return_inverse=True)
    cells = np.zeros((len(first), grid * grid), np.float32)
    cells[token, cell] = 1
    return {"pixels": patches[first].astype(np.float32), "cells": cells}
