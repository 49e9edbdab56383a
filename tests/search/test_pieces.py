import numpy as np
import pytest
import trimesh
from fastapi.testclient import TestClient
from meshes import as_stl, bracket, cloud, half, mirrored, posed

from shapeseek import Index, UsageError
from shapeseek.formats import Shape
from shapeseek.search import pieces
from shapeseek.web.app import create_app


@pytest.fixture(scope="module")
def brackets(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("brackets")
    for number in range(20):
        (folder / f"{number}.stl").write_bytes(as_stl(bracket(number)))
    (folder / "mirror of 3.stl").write_bytes(as_stl(mirrored(bracket(3))))
    with Index(tmp_path_factory.mktemp("index"), encoder=tiny_encoder) as index:
        index.add(folder)
        yield index


def one_side(mesh):
    return cloud(mesh.submesh([mesh.face_normals @ [0.2, 0.5, 1] > 0.2], append=True), 6000, noise=0.05)


@pytest.mark.parametrize("number", [3, 11])
@pytest.mark.parametrize(
    "make", [half, lambda mesh: half(mesh).convex_hull, lambda mesh: cloud(half(mesh)), one_side]
)
def test_a_piece_finds_its_model_and_its_place(brackets, make, number):
    piece = make(posed(bracket(number)))
    first, *others = brackets.search(piece, 5, partial=True)
    assert (first.name, first.relation, first.copy, first.weak) == (f"{number}.stl", "part of", False, False)
    placed = trimesh.transform_points(posed(bracket(number)).vertices, first.transform)
    assert placed == pytest.approx(bracket(number).vertices, abs=0.3)
    assert not any(hit.relation for hit in others)


def test_in_a_large_index_rough_scores_keep_the_model(brackets, monkeypatch):
    monkeypatch.setattr(pieces, "_ALL_SCORED_UP_TO", 10)
    monkeypatch.setattr(pieces, "_KEPT_BY_ROUGH", 4)
    hits = brackets.search(half(posed(bracket(9))), 20, partial=True)
    assert (hits[0].name, hits[0].relation, len(hits) <= 8) == ("9.stl", "part of", True)
    assert brackets.search(bracket(3).apply_scale(90), partial=True) == []


def test_a_cloud_gets_that_help_unasked(brackets):
    first = brackets.search(one_side(posed(bracket(7))))[0]
    assert (first.name, first.relation) == ("7.stl", "part of")


@pytest.mark.parametrize(
    "piece", [half(bracket(99)), half(bracket(3)).apply_scale(1.1), bracket(3).apply_scale(90)]
)
def test_a_piece_of_nothing_here_is_told_so(brackets, piece, cli, write):
    assert all(hit.weak and hit.relation is None for hit in brackets.search(piece, partial=True))
    done = cli("search", write("piece.stl", as_stl(piece)), "--partial", "--index", brackets.folder)
    assert "No model holds this piece" in done.stderr


def test_through_the_command_line_and_the_api(brackets, cli, write, tmp_path):
    points = write("scan.xyz", b"")
    np.savetxt(points, one_side(bracket(5)).vertices)
    done = cli("search", points, "--partial", "--sheet", tmp_path / "s.png", "--index", brackets.folder)
    assert "holds the query" in done.stdout.splitlines()[1] and done.stdout.splitlines()[1].endswith("/5.stl")
    client = TestClient(create_app(brackets), base_url="http://localhost")
    token = client.post("/api/uploads?name=a.stl", content=as_stl(half(bracket(8)))).json()["upload"]
    found = client.get("/api/search", params={"upload": token, "partial": True}).json()
    assert (found["hits"][0]["name"], found["hits"][0]["relation"], found["weak"]) == (
        "8.stl",
        "part of",
        False,
    )


def test_filters_apply_and_other_queries_are_refused(brackets):
    assert not brackets.search(half(bracket(3)), partial=True, formats="obj")
    for query in None, np.ones(48), np.zeros((9, 9, 3), np.uint8):
        with pytest.raises(UsageError, match="needs a model or a point cloud"):
            brackets.search(query, partial=True)
    assert brackets.search(Shape(np.eye(3)), partial=True)[0].score <= 1


def test_a_piece_is_not_its_own_holder_but_its_twin_is_named(tiny, write, files):
    piece = write("piece.stl", as_stl(half(bracket(1))))
    write("other.stl", as_stl(bracket(2)))
    tiny.add(files)
    assert [(hit.name, hit.weak) for hit in tiny.search(piece, partial=True)] == [("other.stl", True)]
    tiny.add(write("twin.stl", as_stl(posed(half(bracket(1))))))
    assert tiny.search(piece, partial=True)[0].relation == "same shape"


def test_the_order_of_indexing_does_not_show(tiny_encoder, write, tmp_path):
    paths = [write(f"{name}.stl", name.encode() + as_stl(bracket(1))[1:]) for name in "abc"]
    orders = []
    for step in 1, -1:
        with Index(tmp_path / str(step), encoder=tiny_encoder) as index:
            for path in paths[::step]:
                index.add(path)
            orders.append([hit.name for hit in index.search(half(bracket(1)), partial=True)])
    assert orders[0] == orders[1]


def test_nothing_is_said_to_lie_on_a_model_that_is_only_a_blur(tiny, write):
    fog = np.random.default_rng(0).uniform(0, 90, (3000, 3))
    tiny.add(write("fog.xyz", "\n".join(" ".join(map(str, point)) for point in fog).encode()))
    (hit,) = tiny.search(half(bracket(8)), partial=True)
    assert (hit.score, hit.overlap) == (0, 0)
