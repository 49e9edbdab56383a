"""Files that are cut short, garbled, or flawed in one place."""

import re

import DracoPy
import numpy as np
import pytest
import trimesh

from shapeseek import ReadError
from shapeseek.formats import parse_model
from shapeseek.formats.companions import FolderCompanions

BALL = trimesh.creation.icosphere(2, radius=10)
BALL.vertices += np.random.default_rng(0).uniform(0, 0.1, BALL.vertices.shape)
BINARY = {kind: BALL.export(file_type=kind) for kind in ("stl", "ply", "glb", "3mf")}
TEXT = {
    "stl": BALL.export(file_type="stl_ascii").encode(),
    "ply": BALL.export(file_type="ply", encoding="ascii"),
    "obj": BALL.export(file_type="obj").encode(),
    "off": BALL.export(file_type="off").encode(),
    "gltf": BALL.export(file_type="gltf", embed_buffers=True)["model.gltf"],
    "xyz": "".join(f"{x:.4f} {y:.4f} {z:.4f}\n" for x, y, z in BALL.vertices).encode(),
}
FILES = [
    pytest.param(kind, data, id=f"{form} {kind}")
    for form, files in (("binary", BINARY), ("text", TEXT))
    for kind, data in files.items()
]


@pytest.fixture
def read(tmp_path):
    return lambda kind, data: parse_model(data, f".{kind}", FolderCompanions(tmp_path)).shape


@pytest.fixture
def said(read):
    def notes_or_refusal(kind, data):
        try:
            return " ".join(read(kind, data).notes)
        except ReadError as error:
            return str(error)

    return notes_or_refusal


@pytest.mark.parametrize(("kind", "data"), FILES)
def test_only_a_cut_file_is_called_truncated(said, kind, data):
    assert said(kind, data) == ""
    for share in 0.2, 0.5, 0.8:
        size = (
            data.index(b" ", int(share * len(data))) + 2
            if data.isascii() and kind != "gltf"
            else int(share * len(data))
        )
        assert "truncated" in said(kind, data[:size])


@pytest.mark.parametrize(("kind", "data"), [each for each in FILES if each.id != "text ply"])
def test_a_download_that_ends_in_zeros_is_called_truncated(said, kind, data):
    size = len(data) * 3 // 4
    assert "truncated" in said(kind, data[:size].ljust(len(data), b"\0"))


@pytest.mark.parametrize("kind", ["stl", "obj", "off"])
def test_a_cut_text_keeps_only_whole_faces(read, kind):
    whole = read(kind, TEXT[kind])
    size = len(TEXT[kind]) * 4 // 5
    for cut in range(size, size + 40):
        shape = read(kind, TEXT[kind][:cut])
        assert 0 < len(shape.faces) < 320
        if shape.notes:
            assert np.array_equal(
                shape.vertices[shape.faces], whole.vertices[whole.faces[: len(shape.faces)]]
            )


def test_points_in_an_obj_need_no_last_line_end(read):
    points = b"\n".join(line for line in TEXT["obj"].splitlines() if line.startswith(b"v "))
    assert (len(read("obj", points).vertices), read("obj", points).notes) == (162, ())
    assert "truncated" in read("obj", points[:-3]).notes[0]


def test_a_binary_stl_sent_as_text_is_restored(read):
    shape = read("stl", BINARY["stl"].replace(b"\n", b"\r\n"))
    assert np.array_equal(shape.vertices, read("stl", BINARY["stl"]).vertices)
    assert "line ends" in shape.notes[0]


@pytest.mark.parametrize("kind", BINARY)
def test_a_binary_file_saved_as_text_is_called_garbled(said, kind):
    assert "garbled" in said(kind, BINARY[kind].decode(errors="replace").encode())
    assert "garbled" in said(kind, BINARY[kind].decode("latin-1").encode())
    if kind != "stl":
        assert "garbled" in said(kind, BINARY[kind].replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("lost", [1, 2, 3, 7])
def test_a_binary_stl_that_lost_bytes_inside_is_called_garbled(said, lost):
    assert "garbled" in said("stl", BINARY["stl"][:5000] + BINARY["stl"][5000 + lost :])


@pytest.mark.parametrize(
    ("kind", "pattern", "flaw"),
    [
        ("stl", rb"vertex [^\n]*\n", b""),
        ("stl", rb"vertex \S+", b"vertex -1.#IND00"),
        ("obj", rb"\nf \d+", b"\nf 9999"),
        ("obj", rb"\nf \d+", b"\nf"),
        ("off", rb"\n3 \d+", b"\n3 9999"),
        ("off", rb"\n3 \d+", b"\n3"),
        ("ply", rb"\n3 \d+", b"\n3 9999"),
    ],
)
def test_a_flaw_costs_one_face_and_leaves_a_note(read, kind, pattern, flaw):
    shape = read(kind, re.sub(pattern, flaw, TEXT[kind], count=1))
    assert len(shape.faces) == 319
    assert shape.notes[0].startswith("left out 1 ")


def test_faces_that_are_all_one_off_are_refused(said):
    from_zero = re.sub(
        rb"(?m)^f .*",
        lambda face: b"f %d %d %d" % tuple(int(n) - 1 for n in face[0].split()[1:]),
        TEXT["obj"],
    )
    assert "does not have" in said("obj", from_zero)
    assert "does not have" in said("obj", re.sub(rb"\nv [^\n]*", b"", TEXT["obj"], count=1))


@pytest.mark.parametrize("uncounted", [1, 20])
def test_ply_entries_that_are_not_counted_are_noted(said, uncounted):
    for data in TEXT["ply"], BINARY["ply"]:
        miscounted = data.replace(b"face 320", b"face %d" % (320 - uncounted))
        assert f"left out {uncounted} entries" in said("ply", miscounted)


def test_more_numbers_on_each_line_of_a_ply_are_no_entries(said):
    assert said("ply", re.sub(rb"(?m)^(3 \d+ \d+ \d+)$", rb"\1" + b" 7" * 8, TEXT["ply"])) == ""


def test_an_stl_facet_may_have_four_corners(read):
    square = (
        b"solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nvertex 0 1 0\n"
    )
    assert read("stl", square + b"endloop\nendfacet\nendsolid").faces.tolist() == [[0, 1, 2], [0, 2, 3]]


DRACO = {
    "mesh": DracoPy.encode(BALL.vertices, BALL.faces, compression_level=7),
    "plain mesh": DracoPy.encode(BALL.vertices, BALL.faces, preserve_order=True, quantization_bits=0),
    "cloud": DracoPy.encode(BALL.vertices, compression_level=7),
    "plain cloud": DracoPy.encode(BALL.vertices, preserve_order=True, quantization_bits=0),
}


@pytest.mark.parametrize("data", DRACO.values(), ids=DRACO)
def test_draco_that_ends_in_zeros_is_refused(read, data):
    assert (len(read("drc", data).vertices), read("drc", data).notes) == (162, ())
    for size in 15, len(data) // 2, len(data) - 40:
        with pytest.raises(ReadError, match="only zero bytes"):
            read("drc", data[:size].ljust(len(data), b"\0"))


def test_whole_draco_may_be_followed_by_zeros(read):
    data = DRACO["plain mesh"] + bytes(100)
    assert (len(read("drc", data).faces), read("drc", data).notes) == (320, ())


@pytest.mark.parametrize(
    ("kind", "at", "count"),
    [
        ("cloud", 11, (2**27).to_bytes(4, "little")),
        ("plain mesh", 11, b"\x80\x80\x80\x40"),
        ("mesh", 14, b"\x80\x80\x80\x40"),
    ],
)
def test_a_garbled_count_never_reaches_the_draco_decoder(read, monkeypatch, kind, at, count):
    monkeypatch.delattr(DracoPy, "decode")
    with pytest.raises(ReadError, match="damaged: it counts 134,217,728 points or faces"):
        read("drc", DRACO[kind][:at] + count + DRACO[kind][at + 4 :])


@pytest.mark.parametrize("lost", [1, 2])
def test_an_obj_that_is_cut_inside_its_last_number_gets_no_wrong_face(read, lost):
    whole, shape = read("obj", TEXT["obj"]), read("obj", TEXT["obj"].rstrip()[:-lost])
    assert np.array_equal(shape.vertices[shape.faces], whole.vertices[whole.faces[:-1]])
    assert "truncated" in shape.notes[0]


def test_unused_vertices_cost_no_face_of_an_obj_without_a_last_line_end(read):
    closed = TEXT["obj"].replace(b"\nf ", b"\nv 1 2 3" * 20 + b"\nf ", 1).rstrip()
    assert (len(read("obj", closed).faces), read("obj", closed).notes) == (320, ())
    cut = read("obj", b"\n".join(closed.splitlines()[:-100]))
    assert (len(cut.faces), cut.notes) == (220, ("truncated: the file is cut short",))


def test_an_stl_solid_may_be_named_facet(said):
    assert said("stl", TEXT["stl"].rstrip() + b" diamond facet\n") == ""


def test_a_large_open_obj_may_have_some_unused_vertices(said):
    ball = trimesh.creation.icosphere(4)
    text = trimesh.Trimesh(ball.vertices, ball.faces[1:]).export(file_type="obj").encode()
    assert said("obj", text.replace(b"\nf ", b"\nv 1 2 3" * 20 + b"\nf ", 1).rstrip()) == ""
