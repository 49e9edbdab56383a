from dataclasses import replace

import numpy as np
import pytest
import trimesh
from meshes import shape_of
from scipy.spatial.transform import Rotation

from shapeseek.formats import Shape, read_shape
from shapeseek.geometry.axes import Cues, own_axes
from shapeseek.geometry.channel import FORM_LENGTH
from shapeseek.geometry.form import form


def form_of(shape):
    cues = Cues(shape)
    return form(cues, own_axes(cues)).astype(float)


@pytest.mark.parametrize("name", ["car", "chair", "house", "airplane"])
def test_a_turn_move_scale_or_mirror_changes_a_form_less_than_another_design_does(shapes, name):
    shape = read_shape(shapes / name / f"{name}_1.stl")
    matrix = -7 * Rotation.random(rng=0).as_matrix()
    change = form_of(replace(shape, vertices=shape.vertices @ matrix + 100)) - form_of(shape)
    other = form_of(read_shape(shapes / "table/table_1.stl")) - form_of(shape)
    assert np.linalg.norm(change) < 0.3 * np.linalg.norm(other)


def test_square_bars_are_nearer_each_other_than_a_flat_one_of_the_same_length():
    square, longer, flat = (
        form_of(shape_of(trimesh.creation.box(sides))) for sides in ([5, 1, 1], [7, 1, 1], [5, 1, 0.7])
    )
    assert np.linalg.norm(square - longer) < 0.5 * np.linalg.norm(square - flat)


def test_a_lone_triangle_has_a_form():
    found = form_of(Shape(np.eye(3), np.array([[0, 1, 2]], np.int32)))
    assert found.shape == (FORM_LENGTH,)
    assert np.isfinite(found).all()
