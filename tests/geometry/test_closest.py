import numpy as np
import pytest
import trimesh
from meshes import ring, shape_of

from shapeseek.geometry.solid import Solid


def test_gaps_agree_with_a_full_search(shapes):
    mesh = trimesh.load_mesh(shapes / "chair/chair_1.stl")
    points = np.random.default_rng(0).normal(size=(20, 3)) * 40
    for point, gap in zip(points, Solid(shape_of(mesh)).surface.gaps(points), strict=True):
        every = trimesh.triangles.closest_point(mesh.triangles, np.tile(point, (len(mesh.faces), 1)))
        assert gap == pytest.approx(np.nanmin(np.linalg.norm(every - point, axis=1)))


def test_what_is_enclosed():
    points = np.random.default_rng(0).uniform(-12, 12, (2000, 3))
    radii = np.linalg.norm(points[:, :2], axis=1)
    clear = (np.abs(radii - 10) > 0.1) & (np.abs(radii - 4) > 0.1)
    inside = (radii > 4) & (radii < 10) & (np.abs(points[:, 2]) < 4)
    assert (Solid(shape_of(ring(20, 8))).surface.encloses(points) == inside)[clear].all()
