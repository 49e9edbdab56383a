import numpy as np
import pytest
import trimesh

from shapeseek.formats import Shape
from shapeseek.geometry.alignment import Solid, match
from shapeseek.geometry.closest import ClosestPoints
from shapeseek.geometry.match import SAME


def solid(mesh):
    return Solid(Shape(np.float32(mesh.vertices), np.array(mesh.faces)))


def bolt(length):
    head = trimesh.creation.cylinder(5, 4, sections=6).apply_translation([0, 0, length / 2 + 2])
    return trimesh.creation.cylinder(3, length) + head


def test_closest_points_agree_with_a_full_search(shapes):
    triangles = trimesh.load_mesh(shapes / "chair/chair_1.stl").triangles
    points = np.random.default_rng(0).normal(size=(20, 3)) * 40
    found = np.linalg.norm(ClosestPoints(triangles).to(points) - points, axis=1)
    for point, distance in zip(points, found, strict=True):
        every = trimesh.triangles.closest_point(triangles, np.tile(point, (len(triangles), 1)))
        assert distance == pytest.approx(np.nanmin(np.linalg.norm(every - point, axis=1)))


@pytest.mark.parametrize("name", ["gear", "bolt", "bottle", "dog", "table"])
def test_a_turned_copy_is_aligned_whatever_its_symmetry(shapes, turned, name):
    path = shapes / name / f"{name}_1.stl"
    found = match(solid(trimesh.load_mesh(path)), solid(turned(path).subdivide()))
    assert (found.scale, found.mirrored) == (pytest.approx(3.7, rel=1e-4), False)
    assert found.deviation < SAME


@pytest.mark.parametrize("lengths", [(30, 35), (50, 52), (100, 105)])
def test_bolts_of_different_length_stay_apart(lengths):
    assert match(*(solid(bolt(length)) for length in lengths)) is None
