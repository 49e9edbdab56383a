import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from meshes import box, bracket, cloud, half, mirrored, pegged, posed, ring, shape_of

from shapeseek.errors import ReadError
from shapeseek.formats import Shape, checked
from shapeseek.geometry.measuring import measure, unpacked
from shapeseek.geometry.pair_tables import Piece, likeness
from shapeseek.geometry.relation import relate
from shapeseek.geometry.solid import Solid


def measured(mesh):
    return measure(Solid(mesh if isinstance(mesh, Shape) else shape_of(mesh)))


@pytest.mark.parametrize("seed", range(3))
def test_dimensions_do_not_depend_on_the_pose(seed):
    angle = box([0, 0, 0], [60, 30, 3]) + box([0, 0, 3], [60, 3, 30])
    for mesh, sides in (pegged(), (80, 50, 20)), (ring(20, 8, 5, 64), (20, 20, 5)), (angle, (60, 30, 30)):
        assert measured(posed(mesh, seed)).facts["box_mm"] == pytest.approx(sides, rel=3e-3)


@pytest.mark.parametrize("sections", [8, 13, 32, 360])
def test_a_hole_has_its_true_diameter_however_coarse(sections):
    far = ring(9, 3.2, sections=sections).apply_translation([30, 0, 0])
    rings = ring(20, 8, sections=sections) + far + mirrored(far)
    facts = measured(posed(rings)).facts
    assert (facts["holes_mm"], facts["hole_counts"]) == (pytest.approx([3.2, 8], abs=1e-3), [2, 1])


def test_what_is_no_hole():
    inside_out = trimesh.creation.cylinder(4, 9)
    inside_out.invert()
    funnel = trimesh.creation.revolve([[4, 0], [9, 0], [9, 5], [7, 5], [4, 0]], sections=40)
    for mesh in inside_out, ring(20, 8, sections=6), half(ring(20, 8), (1, 0, 0)), funnel:
        assert measured(mesh).facts["holes_mm"] == []


def test_volume_counts_a_cavity_against_it_and_a_mirrored_instance_for_it():
    cavity, beside = box([2, 2, 2], [4, 4, 4]), box([20, 0, 0], [23, 3, 3])
    cavity.invert()
    beside.invert()
    assert measured(box([0, 0, 0], [10, 10, 10]) + cavity + beside).facts["volume_mm3"] == 1000 - 8 + 27
    assert measured(half(bracket(1))).facts["volume_mm3"] is None


def test_a_large_mesh_is_kept_small_and_close():
    ball = trimesh.creation.icosphere(6, 30).apply_scale([1, 0.7, 0.4]).apply_translation([5e5, 0, 0])
    geometry = measured(ball)
    assert len(geometry.mesh.data) + len(geometry.pairs.table) < 20_000
    assert unpacked(geometry.mesh).surface.gaps(ball.vertices[::50]).max() < 2 * geometry.mesh.blur < 0.5


def test_pairs_know_a_revision_and_the_model_of_a_piece():
    models = [measured(bracket(number)).pairs for number in range(12)]
    assert likeness(measured(posed(bracket(3))).pairs, models).argmax() == 3
    assert likeness(measured(pegged()).pairs, [measured(pegged(x=30)).pairs])[0] > 0.95
    piece = measured(cloud(half(bracket(5)))).pairs
    assert Piece(piece).scores(models).argmax() == 5
    assert Piece(piece, rough=True).scores(models) == pytest.approx(Piece(piece).scores(models), abs=0.2)


@given(
    arrays(
        np.float64,
        st.tuples(st.integers(2, 9), st.just(3)),
        elements=st.sampled_from([0, 1, 2, -3, 1e-9, 1e7]),
    ),
    st.lists(st.tuples(*[st.integers(0, 8)] * 3), max_size=8),
    st.sampled_from([1e-12, 1, 1e18]),
)
def test_any_readable_shape_can_be_measured_and_compared(vertices, faces, scale):
    try:
        shape = checked(Shape(vertices * scale, np.array(faces, np.int32).reshape(-1, 3) % len(vertices)))
        solid = Solid(shape)
    except ReadError:
        return
    geometry = measure(solid)
    assert np.isfinite([geometry.radius, geometry.pairs.area, *geometry.facts["box_mm"]]).all()
    assert relate(solid, solid).relation == "same shape" or solid.area < 1e-5 * solid.diameter**2
    for other in unpacked(geometry.mesh), Solid(shape_of(bracket(0))):
        assert np.isfinite(relate(solid, other).transform).all()
