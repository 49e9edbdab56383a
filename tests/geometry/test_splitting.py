import numpy as np
import pytest
from meshes import bracket

from shapeseek.formats import Shape
from shapeseek.geometry.mesh import Mesh
from shapeseek.geometry.splitting import Splitter


def mesh_of(corners):
    return Mesh.welded(
        Shape(corners.reshape(-1, 3), np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3))
    )


@pytest.mark.parametrize("seed", range(4))
def test_any_cuts_are_mended_into_the_same_closed_surface(seed):
    random, splitter, solid = np.random.default_rng(seed), Splitter(), bracket(seed)
    corners = np.array(solid.triangles)
    for _ in range(8):
        is_cut = random.random(len(corners)) < 0.3
        corners = np.concatenate([corners[~is_cut], splitter.halved(corners[is_cut])])
    mended, sources = splitter.mended(corners)
    assert mesh_of(corners).flaws > 0 and mesh_of(mended).flaws == 0
    assert mesh_of(mended).volume == pytest.approx(solid.volume)
    assert np.bincount(sources, mesh_of(mended).areas) == pytest.approx(mesh_of(corners).areas)
