"""Small models for tests."""

import numpy as np

from shapeseek.formats import Shape


def shape_of(mesh):
    return Shape(np.array(mesh.vertices), np.array(mesh.faces))
