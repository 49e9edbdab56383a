from dataclasses import replace

import numpy as np
import pytest
import trimesh
from meshes import shape_of
from scipy.spatial.transform import Rotation

from shapeseek.formats import Paint, Shape, read_shape
from shapeseek.geometry.axes import Cues, own_axes
from shapeseek.render import camera_array, render
from shapeseek.render.cameras import looking_from
from shapeseek.render.pose import likely_poses

FRONT = looking_from(np.array([[0, -1, 0]]))


@pytest.mark.parametrize("name", ["ring12", "dodeca20", "dodeca80", "ntu60", "eth41", "mvred73"])
def test_camera_arrays_hold_distinct_rotations(name):
    cameras = camera_array(name)
    assert len(np.unique(cameras.round(6) + 0.0, axis=0)) == len(cameras) == int(name[-2:])
    assert cameras @ cameras.transpose(0, 2, 1) == pytest.approx(np.tile(np.eye(3), (len(cameras), 1, 1)))
    assert np.linalg.det(cameras) == pytest.approx(1)


def test_eth_cameras_stand_at_the_data_sets_angles():
    angles, counts = np.unique(
        np.degrees(np.arccos(camera_array("eth41")[:, 2, 2])).round(1), return_counts=True
    )
    assert dict(zip(angles, counts, strict=True)) == {0: 1, 22.5: 4, 35.3: 4, 45: 4, 65.9: 8, 67.5: 4, 90: 16}


def test_a_sphere_has_the_right_outline_depth_and_soft_edge():
    views = render(shape_of(trimesh.creation.icosphere(4)), FRONT, 100)
    assert views.mask.mean() == pytest.approx(np.pi * 0.45**2, abs=0.015)
    assert views.depth[0, 50, 50] == pytest.approx(3, abs=0.01)
    assert views.images[~views.mask].min() == 255
    assert views.images[0, 50, 50, 0] < 180
    assert (views.images[0, :, :, 0][views.mask[0]] > 200).sum() > 20  # partly covered pixels


def test_winding_and_doubled_faces_change_nothing(shapes):
    shape = read_shape(shapes / "mug/mug_1.stl")
    muddled = replace(shape, faces=np.vstack([shape.faces[:, ::-1], shape.faces[::2]]))
    first, second = (render(each, camera_array("quad")).images.astype(int) for each in (shape, muddled))
    assert np.abs(first - second).mean() < 0.05


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_of_a_doubled_face_the_side_toward_the_camera_gives_the_colour(order):
    corners, twins = np.array([[0, 0, 0], [1, 0, 0.1], [0.2, 0, 1.0]]), np.array([[0, 1, 2], [2, 1, 0]])
    red_in_front = np.array([[[1.0, 0, 0]] * 3, [[0, 0, 1.0]] * 3])
    views = render(Shape(corners, twins[order], Paint(red_in_front[order])), FRONT, 40)
    assert (views.images[views.mask].argmax(axis=1) == 0).all()
    assert views.images[0, 25, 15, 2] == 0


def test_map_coordinates_keep_their_detail(shapes):
    shape = read_shape(shapes / "dog/dog_1.stl")
    far = replace(shape, vertices=shape.vertices.astype(float) / 50 + [5e5, 6e6, 100])
    assert np.abs(render(far, FRONT).images.astype(int) - render(shape, FRONT).images).mean() < 0.05


def test_points_are_drawn_as_the_surface_they_sample():
    mesh = trimesh.creation.capsule(1, 0.5)
    cloud = Shape(trimesh.sample.sample_surface(mesh, 1024, seed=0)[0])
    dots, solid = render(cloud, FRONT).mask, render(shape_of(mesh), FRONT).mask
    assert (dots & solid).sum() / (dots | solid).sum() > 0.95


def test_a_texture_is_drawn_the_right_way_up():
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1]], float)
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    red_over_blue = np.array([[[255, 0, 0]], [[0, 0, 255]]], np.uint8)
    paint = Paint(np.ones((2, 3, 3)), square[faces][..., ::2], np.zeros(2, int), (red_over_blue,))
    image = render(Shape(square, faces, paint), FRONT, 40).images[0]
    assert (image[10, 20].argmax(), image[30, 20].argmax()) == (0, 2)


@pytest.mark.parametrize("name", ["chair", "table", "car", "house", "lamp", "dog"])
def test_up_is_among_the_likeliest_poses_of_a_turned_shape(shapes, name):
    shape, turn = read_shape(shapes / name / f"{name}_1.stl"), Rotation.random(random_state=3).as_matrix()
    cues = Cues(replace(shape, vertices=shape.vertices @ turn.T))
    poses = likely_poses(cues, own_axes(cues)).rotations
    assert (poses[:3, 2] @ turn[:, 2]).max() > 0.98
    assert np.linalg.det(poses) == pytest.approx(1)
