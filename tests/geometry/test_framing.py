import numpy as np
import pytest
import trimesh

from shapeseek.formats import Shape
from shapeseek.geometry.framing import Frame, without_ground

BOX = trimesh.creation.box([1, 2, 3])


def joined(*meshes):
    mesh = trimesh.util.concatenate(meshes)
    return Shape(np.array(mesh.vertices), np.array(mesh.faces))


def test_a_stray_is_left_out_but_an_antenna_is_not():
    speck = trimesh.creation.box([0.01] * 3).apply_translation([5000, 0, 0])
    antenna = trimesh.creation.box([0.001, 0.001, 20]).apply_translation([0, 0, 11]).subdivide().subdivide()
    assert Frame.of(joined(BOX, speck)).extents == pytest.approx([1, 2, 3])
    assert Frame.of(joined(BOX, antenna)).extents == pytest.approx([1, 2, 22.5])


def test_a_ground_plane_is_left_out_only_under_something_else():
    def faces_drawn(*meshes):
        return len(without_ground(Frame.of(joined(*meshes)).shape).faces)

    corners = np.array([[-9, -9, -1.5], [9, -9, -1.5], [9, 9, -1.5], [-9, 9, -1.5]])
    ground, roof = (trimesh.Trimesh(corners * [1, 1, z], [[0, 1, 2], [0, 2, 3]]) for z in (1, -1))
    plate = trimesh.creation.box([18, 18, 0.1]).apply_translation([0, 0, -1.55])
    assert [
        faces_drawn(BOX, ground),
        faces_drawn(ground),
        faces_drawn(BOX, roof),
        faces_drawn(BOX, plate),
    ] == [12, 2, 14, 24]
