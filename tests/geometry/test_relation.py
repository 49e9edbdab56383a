import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from meshes import box, bracket, cloud, half, mirrored, pegged, posed, ring, shape_of

from shapeseek.formats import Shape
from shapeseek.geometry.fitting import posed as under
from shapeseek.geometry.relation import relate
from shapeseek.geometry.solid import Solid


def related(first, second, **options):
    """As they would come from STL files."""
    shapes = (each if isinstance(each, Shape) else shape_of(each) for each in (first, second))
    return relate(*(Solid(Shape(np.float32(each.vertices), each.faces)) for each in shapes), **options)


def bolt(length, sections=32):
    head = trimesh.creation.cylinder(5, 4, sections=6).apply_translation([0, 0, length / 2 + 2])
    return trimesh.creation.cylinder(3, length, sections=sections) + head


def shaft(diameter, sections, flat=0):
    radius, start = diameter / 2, np.arccos(1 - 2 * flat / diameter)
    angles = np.linspace(start, 2 * np.pi - start, int(np.ceil(sections * (1 - start / np.pi))) + 1)
    return trimesh.convex.convex_hull(
        [[radius * np.cos(a), radius * np.sin(a), z] for a in angles for z in (0, 60)]
    )


def off_centre(mesh):
    mesh.vertices[np.linalg.norm(mesh.vertices[:, :2], axis=1) < 15, 0] += 0.2
    return mesh


def with_core(is_hollow):
    core = box([4, 4, 4], [6, 6, 6])
    if is_hollow:
        core.invert()
    return box([0, 0, 0], [30, 20, 12]) + core


def roof(height):
    corners = [[x, y, 0] for x in (0, 60) for y in (0, 40)] + [[x, y, 9] for x in (0, 60) for y in (0, 40)]
    return trimesh.convex.convex_hull([*corners, [25, 0, height], [25, 40, height]])


@pytest.mark.parametrize("name", ["gear", "bolt", "bottle", "dog", "table"])
def test_a_turned_copy_is_aligned_whatever_its_symmetry(shapes, turned, name):
    path = shapes / name / f"{name}_1.stl"
    found = related(trimesh.load_mesh(path), turned(path).subdivide())
    assert (found.relation, found.scale, found.mirrored) == ("scaled", pytest.approx(3.7, rel=1e-4), False)
    assert found.deviation < 1e-4


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([1, 1.005, 0.5, 25.4]), st.booleans())
def test_the_transform_takes_the_first_onto_the_second(seed, scale, is_mirrored):
    first = bracket(seed)
    second = posed(mirrored(first) if is_mirrored else first, seed).apply_scale(scale)
    found = related(first, second)
    assert found.relation == ("mirrored" if is_mirrored else "same shape" if scale == 1 else "scaled")
    assert found.scale == pytest.approx(scale, rel=1e-5)
    assert under(first.vertices, np.array(found.transform)) == pytest.approx(
        second.vertices, abs=1e-3 * scale
    )
    assert found.volumes_mm3 == pytest.approx((first.volume, first.volume * scale**3), rel=1e-4)


@pytest.mark.parametrize(
    "pair",
    [
        (ring(20, 8, sections=24), ring(20, 8, sections=90)),
        (ring(20, 8, sections=21), ring(20, 8, sections=26)),
        (bolt(30, 18), bolt(30, 64)),
        (trimesh.creation.icosphere(3, 20), trimesh.creation.uv_sphere(20, [40, 40])),
        (trimesh.creation.torus(20, 5, 48, 24), trimesh.creation.torus(20, 5, 70, 40)),
        (box([0, 0, 0], [30, 20, 9]), box([0, 0, 0], [30, 20, 4]) + box([0, 0, 4], [30, 20, 9])),
    ],
    ids=["coarse and fine", "both coarse", "bolt", "ball", "torus", "fused and not"],
)
def test_two_exports_are_the_same_shape(pair):
    assert related(pair[0], posed(pair[1])).relation == "same shape"
    assert related(pair[1], posed(pair[0])).relation == "same shape"


@pytest.mark.parametrize(
    "pair",
    [
        (ring(20, 8), ring(20, 8.2)),
        (ring(60, 40, sections=24), ring(60, 40.2, sections=24)),
        (ring(60, 40, sections=24), ring(60.2, 40, sections=37)),
        (ring(60, 40, 8, sections=16), ring(60, 40, 8.2, sections=50)),
        (trimesh.creation.cylinder(1, 100), trimesh.creation.cylinder(1, 100.2)),
        (box([0, 0, 0], [2000, 900, 40]), box([0, 0, 0], [2000, 900.2, 40])),
        (pegged(), pegged(height=3.2)),
        (pegged(), pegged(x=10.2)),
        (shaft(20, 64), shaft(20, 64, flat=0.2)),
        (shaft(20, 32), shaft(20, 32, flat=0.5)),
        (shaft(60, 42), shaft(60, 42, flat=0.2)),
        (shaft(12, 8), shaft(12, 64)),
        (ring(60, 20, sections=42), off_centre(ring(60, 20, sections=42))),
        (box([0, 0, 0], [220, 220, 0.2]), box([0, 0, 0], [220, 220, 0.24])),
        (with_core(False), with_core(True)),
        (with_core(False), box([0, 0, 0], [30, 20, 12])),
        (roof(14), roof(14.2)),
        (roof(14), roof(14) + box([10, 10, 5], [11, 12, 11.4])),
    ],
)
def test_a_slight_change_is_a_change(pair):
    for first, second in pair, pair[::-1]:
        assert related(first, posed(second)).relation == "near"


def test_deviation_is_the_size_of_the_change():
    found = related(pegged(), posed(pegged(height=3.5)))
    assert found.deviation_mm == pytest.approx(0.5, abs=0.005)
    assert 0.98 < found.overlap <= 1 and found.text == "near, up to 0.5 mm apart"


@pytest.mark.parametrize(("sides", "change"), [((60, 40, 0.2), (0, 0, 0.2)), ((300, 3, 3), (1, 0, 0))])
def test_what_did_not_move_is_aligned(sides, change):
    found = related(box([0, 0, 0], sides), posed(box([0, 0, 0], np.add(sides, change))))
    assert (found.scale, found.deviation_mm) == (1, pytest.approx(max(change), rel=0.1))


def test_a_speck_or_a_blur_is_part_of_nothing():
    noise = Shape(np.random.default_rng(0).uniform(0, 3, (2000, 3)))
    for piece in noise, Shape(np.eye(4, 3)), bracket(1).apply_scale(1e-3):
        assert related(piece, pegged()).relation == "different"


def test_outliers_do_not_stick_out():
    points = cloud(half(bracket(1)), noise=0.05).vertices
    strays = np.random.default_rng(1).uniform(points.min(axis=0) - 9, points.max(axis=0) + 9, (300, 3))
    assert related(Shape(np.vstack([points, strays])), bracket(1)).relation == "part of"


def test_one_vertex_among_many_counts():
    ball = trimesh.creation.icosphere(6, 30)
    dented = ball.copy()
    dented.vertices[1234] *= 0.99
    assert related(ball, dented).relation == "near"


def test_a_peg_elsewhere_is_no_copy():
    found = related(pegged(x=10), posed(pegged(x=35)))
    assert (found.relation, found.deviation_mm) == ("near", pytest.approx(3, abs=0.01))
    assert related(pegged(x=10), pegged(x=35), in_part=False).relation == "different"


@pytest.mark.parametrize("seed", range(4))
def test_a_small_feature_decides_the_turn_and_the_hand(seed):
    plain = box([0, 0, 0], [60, 60, 5]) + box([5, 12, 5], [6, 13, 5.4])
    assert related(plain, posed(plain.subdivide(), seed)).relation == "same shape"
    assert related(plain, posed(mirrored(plain), seed)).relation == "mirrored"


def test_a_symmetric_shape_is_not_its_own_mirror_twin():
    assert related(bolt(30, 21), posed(mirrored(bolt(30, 40)))).relation == "same shape"


@pytest.mark.parametrize("lengths", [(30, 35), (50, 52), (100, 105)])
def test_bolts_of_different_length_stay_apart(lengths):
    assert related(*map(bolt, lengths), in_part=False).relation == "different"


@pytest.mark.parametrize(
    "form", [shape_of, cloud, lambda mesh: shape_of(mesh.convex_hull)], ids=["open", "points", "solid"]
)
def test_a_piece_is_part_of_its_model(form):
    model, cut = bracket(1), half(bracket(1))
    piece = form(posed(cut))
    found = related(piece, model)
    assert (found.relation, related(model, piece).relation) == ("part of", "contains")
    assert found.overlap > 0.65 and 0.4 < found.shared[1] < 0.65
    placed = under(posed(cut).vertices, np.array(found.transform))
    assert placed == pytest.approx(cut.vertices, abs=0.1)
    assert related(piece, bracket(2)).relation == "different"


def test_points_are_never_the_same_shape_as_a_mesh():
    points = cloud(bracket(1))
    assert related(points, bracket(1)).relation == "near"
    assert related(points, Shape(points.vertices[::-1, [1, 2, 0]])).relation == "same shape"
