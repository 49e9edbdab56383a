"""Models and their differences as GLB files, read back by another library."""

import io
import json

import numpy as np
import pytest
import trimesh
from meshes import as_stl, box, bracket, half, mirrored, plate, posed
from PIL import Image

from shapeseek import ReadError, UsageError
from shapeseek.formats import Shape
from shapeseek.formats.model import painted
from shapeseek.render import scenes


def opened(glb):
    """Each body's surfaces by material, in millimetres; each body's measures; and the scene's."""
    document = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
    surfaces = iter(trimesh.load_scene(io.BytesIO(glb), "glb", process=False).geometry.values())
    bodies = [
        {document["materials"][each["material"]]["name"]: next(surfaces) for each in mesh["primitives"]}
        for mesh in document["meshes"]
    ]
    return bodies, [mesh["extras"] for mesh in document["meshes"]], document["scenes"][0]["extras"]


def areas(body):
    return {name: surface.area for name, surface in body.items()}


def with_peg(x, y, side=2):
    """A plate of 60 x 40 x 4 with a tall corner and a peg 3 high, fused into one surface."""
    edges = [np.unique([0, 8, x, x + side, 60]), np.unique([0, 14, y, y + side, 40]), np.array([0, 4, 7, 20])]
    is_filled = np.zeros([len(each) + 1 for each in edges], bool)
    is_filled[1:-1, 1:-1, 1] = is_filled[1, 1, 1:-1] = True
    is_filled[np.searchsorted(edges[0], x) + 1, np.searchsorted(edges[1], y) + 1, 2] = side > 0
    triangles = []
    for cell in np.argwhere(is_filled):
        block = box(*([each[at + end] for each, at in zip(edges, cell, strict=True)] for end in (-1, 0)))
        triangles.append(
            block.triangles[~is_filled[tuple((cell + block.face_normals.round().astype(int)).T)]]
        )
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.vstack(triangles)))


def added(tiny, write, name, data):
    tiny.add(path := write(name, data))
    return next(item for item in tiny.items() if item.path == str(path))


def test_a_scene_is_upright_about_the_origin_and_true_to_size(tiny, write):
    item = added(tiny, write, "a.stl", as_stl(bracket(1).apply_translation([4000, 0, 0])))
    glb = tiny.scene(item.id)
    (body,), (measures,), _ = opened(glb)
    upright = bracket(1).vertices @ np.reshape(item.pose, (3, 3)).T
    assert body["on"].extents == pytest.approx(np.ptp(upright, axis=0), abs=1e-2)
    assert body["on"].bounds == pytest.approx(np.array([measures["low"], measures["high"]]), abs=1e-3)
    assert np.negative(measures["low"]) == pytest.approx(measures["high"]) and measures["closed"]
    in_metres_with_y_up = trimesh.load_scene(io.BytesIO(glb), "glb").extents
    assert in_metres_with_y_up == pytest.approx(body["on"].extents[[0, 2, 1]] / 1000, rel=1e-4)


def test_a_part_and_a_prepared_query_have_scenes(tiny, write):
    tiny.add(write("plate.3mf", plate(("one", bracket(1)), ("two", bracket(2)))))
    (part,) = (item for item in tiny.items() if item.part_name == "two")
    assert opened(tiny.scene(part.id))[0][0]["on"].area == pytest.approx(bracket(2).area, rel=1e-4)
    query = tiny.prepare(path := write("mine.stl", as_stl(bracket(3))))
    path.unlink()
    assert opened(tiny.scene(query))[0][0]["on"].area == pytest.approx(bracket(3).area, rel=1e-4)


def test_only_the_rough_scene_outlives_a_change_of_the_file(tiny, write):
    item = added(tiny, write, "a.stl", as_stl(bracket(1)))
    write("a.stl", as_stl(bracket(2)))
    with pytest.raises(ReadError, match=r"a\.stl: it has changed"):
        tiny.scene(item.id)
    (body,), (measures,), _ = opened(tiny.scene(item.id, rough=True))
    assert measures["rough"] and body["on"].area == pytest.approx(bracket(1).area, rel=1e-2)


@pytest.mark.parametrize("is_painted", [False, True])
def test_a_large_mesh_is_simplified_but_keeps_its_measures_and_colours(monkeypatch, is_painted):
    monkeypatch.setattr(scenes, "MOST_TRIANGLES", 2000)
    ball = trimesh.creation.icosphere(5, 10)
    shape = Shape(np.array(ball.vertices), np.array(ball.faces))
    if is_painted:
        shape = painted(shape, np.where(ball.vertices[:, 2:] > 0, [1, 0, 0], [0, 0, 1]))
    (body,), (measures,), _ = opened(scenes.scene_of(shape, np.eye(3), True))
    surface = body["on"]
    assert 500 < len(surface.faces) <= 2100 and surface.area == pytest.approx(ball.area, rel=0.02)
    assert measures["simplified"] and measures["triangles"] == len(ball.faces)
    assert measures["high"] == pytest.approx([10, 10, 10])
    if is_painted:
        reds, heights = surface.visual.vertex_attributes["color"][:, 0], surface.vertices[:, 2]
        assert (reds[heights > 1] == 255).all() and (reds[heights < -1] == 0).all()


def test_a_texture_shows_on_two_triangles(tiny, write):
    picture = np.zeros((8, 8, 3), np.uint8)
    picture[:, 3:5, 1] = 255
    Image.fromarray(picture).save(write("stripe.png", b""))
    write("a.mtl", b"newmtl m\nmap_Kd stripe.png\n")
    square = "v 0 0 0\nv 9 0 0\nv 9 9 0\nv 0 9 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    item = added(tiny, write, "a.obj", f"mtllib a.mtl\nusemtl m\n{square}".encode())
    greens = opened(tiny.scene(item.id))[0][0]["on"].visual.vertex_attributes["color"][:, 1]
    assert np.mean(greens == 255) == pytest.approx(2 / 7, abs=0.03)


@pytest.mark.parametrize("change", [posed, lambda mesh: posed(mirrored(mesh))])
def test_a_moved_peg_is_removed_in_one_place_and_added_in_another(tiny, write, change):
    old, new = write("old.stl", as_stl(change(with_peg(20, 20)))), write("new.stl", as_stl(with_peg(30, 20)))
    bodies, measures, scene = opened(tiny.scene_of_changes(old, new))
    for body in bodies:
        # A peg's sides and top lie outside the other shape, and the other's peg covers 2 x 2 mm.
        assert areas(body)["outside"] == pytest.approx(4 * 2 * 3 + 4, rel=0.12)
        assert 2 < areas(body)["inside"] < 4.1
        assert sum(areas(body).values()) == pytest.approx(with_peg(20, 20).area, rel=1e-4)
    assert np.linalg.norm(bodies[0]["outside"].centroid - bodies[1]["outside"].centroid) == pytest.approx(
        10, abs=0.2
    )
    assert bodies[0]["outside"].centroid == pytest.approx(bodies[1]["inside"].centroid, abs=2)
    assert measures[0]["low"] == pytest.approx(measures[1]["low"], abs=0.01)
    assert [spot["mm"] for spot in scene["spots"]][:1] == [3]


def test_a_tiny_new_peg_shows_on_the_large_face_that_it_covers(tiny, write):
    base, changed = with_peg(8, 14, side=0), with_peg(41, 23, side=1)
    bodies, _, _ = opened(
        tiny.scene_of_changes(write("a.stl", as_stl(base)), write("b.stl", as_stl(changed)))
    )
    assert areas(bodies[0]).keys() == {"on", "inside"} and 0.1 < areas(bodies[0])["inside"] < 1.2


def test_copies_have_no_colour(tiny, write):
    copies = write("a.stl", as_stl(bracket(1))), write("b.stl", as_stl(posed(bracket(1)).apply_scale(2)))
    bodies, measures, scene = opened(tiny.scene_of_changes(*copies))
    assert [list(body) for body in bodies] == [["on"], ["on"]] and scene["spots"] == []
    assert measures[0]["scale"] == pytest.approx(2)


def test_a_piece_is_shown_where_it_fits(tiny, write):
    item, piece = added(tiny, write, "a.stl", as_stl(bracket(4))), half(bracket(4))
    query = tiny.prepare(write("piece.stl", as_stl(posed(piece))))
    hint = tiny.search(query, partial=True)[0].transform
    assert tiny.compare(query, item, hint=hint).relation == "part of"
    (first, second), _, _ = opened(tiny.scene_of_changes(query, item, hint=hint))
    assert list(first) == ["on"] and second["on"].area == pytest.approx(piece.area, rel=0.05)
    assert first["on"].centroid == pytest.approx(second["on"].centroid, abs=1)
    assert Image.open(io.BytesIO(tiny.picture_of_changes(query, item, hint=hint))).format == "PNG"


@pytest.mark.parametrize("hint", [[1, 2, 3], np.zeros((4, 4)), np.full(16, np.nan), np.diag([1, 2, 3, 1])])
def test_a_hint_must_be_a_pose(tiny, hint):
    with pytest.raises(UsageError, match="16 numbers"):
        tiny.compare(bracket(1), bracket(2), hint=hint)


def test_what_is_no_model_has_no_scene(tiny, write):
    item = added(tiny, write, "a.stl", as_stl(bracket(1)))
    photo = tiny.prepare(Image.new("RGB", (40, 40), "red"))
    for show in lambda: tiny.scene(photo), lambda: tiny.compare(photo, item):
        with pytest.raises(UsageError, match="not a model"):
            show()
