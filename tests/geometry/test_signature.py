import numpy as np
import pytest
from meshes import shape_of

from shapeseek.formats import read_shape
from shapeseek.geometry.signature import signature


def test_the_signature_ignores_pose_size_and_triangulation_but_not_shape(shapes, turned):
    own = signature(read_shape(shapes / "bolt/bolt_1.stl"))
    assert signature(shape_of(turned(shapes / "bolt/bolt_1.stl").subdivide())) == pytest.approx(own, abs=1e-4)
    assert np.linalg.norm(signature(read_shape(shapes / "bolt/bolt_2.stl")) - own) > 0.01
