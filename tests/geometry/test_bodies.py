import numpy as np
import pytest
import trimesh
from meshes import box, bracket, mirrored, posed, ring, shape_of

from shapeseek.formats import Shape, read_shape
from shapeseek.geometry.bodies import separate_bodies


def count(*meshes):
    return len(separate_bodies(shape_of(trimesh.util.concatenate(meshes))))


def test_a_plate_has_its_bodies(shapes):
    chair, mug = (trimesh.load_mesh(shapes / name / f"{name}_1.stl") for name in ("chair", "mug"))
    assert (
        count(chair.apply_translation(-chair.bounds[0]), mug.apply_translation(-mug.bounds[0] - [400, 0, 0]))
        == 2
    )
    assert count(ring(40, 30), ring(20, 8), ring(6, 3)) == 3  # each in the other's hole
    assert count(posed(bracket(1)), mirrored(bracket(1))) == 2


@pytest.mark.parametrize(
    "other",
    [
        box([5, 5, 5], [30, 9, 9]),
        box([20, 2, 2], [30, 9, 9]),
        box([20.02, 2, 2], [30, 9, 9]),
        box([5, 5, 5], [9, 9, 9]),
        box([-9, 9.9, 9.9], [50, 10.1, 10.1]),
        box([40, 0, 0], [40.01, 0.01, 0.01]),
        trimesh.Trimesh([[40, 0, 0], [60, 0, 0], [40, 20, 9]], [[0, 1, 2]]),
    ],
    ids=["overlapping", "touching", "all but touching", "inside", "passing through", "a speck", "open"],
)
def test_what_belongs_together_stays_together(other):
    assert count(box([0, 0, 0], [20, 20, 20]), other) == 0


def test_a_game_model_or_a_soup_is_one_thing(shapes):
    for path in shapes.glob("*/*_1.stl"):
        assert not separate_bodies(read_shape(path)), path
    dog = trimesh.load_mesh(shapes / "dog/dog_1.stl")
    assert count(dog, box(dog.bounds[1] + 20, dog.bounds[1] + 40)) == 0  # something hovers above it
    corners = dog.triangles + np.random.default_rng(0).normal(0, 0.01, dog.triangles.shape)
    assert not separate_bodies(Shape(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)))
