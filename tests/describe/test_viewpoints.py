from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapeseek.describe.looks import Posed, looks_of
from shapeseek.describe.viewpoints import Sight, chosen_views
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.probes import probe
from shapeseek.encode.recipes import PRESETS
from shapeseek.formats import read_shape
from shapeseek.geometry.framing import Frame
from shapeseek.render import camera_array
from shapeseek.render.pose import named_pose


def posed(shapes, name, turn, up="auto"):
    shape = read_shape(shapes / name / f"{name}_1.stl")
    return Posed.of(Frame.of(replace(shape, vertices=shape.vertices @ turn.T)), up)


@pytest.mark.parametrize("preset", ["fast", "default", "accurate"])
def test_views_go_to_the_pose_that_looks_upright_and_end_once_it_is_certain(shapes, preset):
    recipe, poses = PRESETS[preset], posed(shapes, "chair", np.eye(3)).poses
    poses = poses._replace(odds=np.linspace(1, -1, 6), habits=np.full(6, 0.01), lowness=np.zeros(6))
    weights, usual, asked = probe(recipe.encoder, "upright-2"), probe(recipe.encoder, "usual-2"), []

    def see(cameras):
        is_second = cameras[:, 1] @ poses.rotations[1, 2] > 0.63
        is_second &= np.abs(cameras[:, 0] @ poses.rotations[1, 2]) < 1e-6
        asked.extend(is_second)
        return Sight((usual + 6 * is_second)[:, None] * weights / (weights @ weights), cameras)

    pose, sight = chosen_views(poses, recipe, see)
    assert (pose == poses.rotations[1]).all()
    assert len(np.unique(sight.images.round(3), axis=0)) == len(asked) <= recipe.views
    assert all(asked[3:])
    assert len(asked) == recipe.views or sum(asked) == len(camera_array(recipe.cameras))


@pytest.mark.parametrize(("lead", "habit", "count"), [(9, 1, 4), (0, 1, 5), (0, 0, 7)])
def test_the_more_doubtful_the_pose_the_more_views(shapes, lead, habit, count):
    poses = posed(shapes, "chair", np.eye(3)).poses
    poses = poses._replace(odds=lead * np.eye(6)[0], habits=np.full(6, habit), lowness=np.zeros(6))
    sight = chosen_views(poses, PRESETS["default"], lambda each: Sight(np.zeros((len(each), 768)), each))[1]
    assert len(sight.vectors) == count


@pytest.mark.parametrize(("up", "cameras", "count"), [("z", "quad", 4), ("auto", "ring12", 12)])
def test_a_named_up_or_array_gets_only_its_own_views(shapes, up, cameras, count):
    recipe = replace(PRESETS["fast"], cameras=cameras)
    looks = looks_of(posed(shapes, "chair", np.eye(3), up), recipe, TransformerEncoder(recipe).encode)
    assert (len(looks.views), looks.facts["pose"][6:]) == (count, [0, 0, 1])


@pytest.mark.parametrize("name", ["car", "chair", "dog", "house"])
def test_a_model_that_was_saved_on_its_side_or_askew_is_stood_up(shapes, name):
    recipe = PRESETS["default"]
    encode = TransformerEncoder(recipe).encode
    for turn in named_pose("x"), Rotation.random(rng=1).as_matrix():
        assert looks_of(posed(shapes, name, turn), recipe, encode).facts["pose"][6:] @ turn[:, 2] > 0.95
