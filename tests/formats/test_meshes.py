"""One tiny file for each way that STL, OFF, OBJ and PLY files really differ."""

import re
import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shapeseek import ReadError
from shapeseek.formats import read_shape
from shapeseek.formats.polygons import triangulate
from shapeseek.formats.stl import stl_bytes
from shapeseek.formats.tokens import tokenise
from shapeseek.geometry.surface import face_areas

BOX = trimesh.creation.box([1, 2, 3])
STL = stl_bytes(BOX.triangles)
TEXT_STL = BOX.export(file_type="stl_ascii").encode()
OFF = BOX.export(file_type="off").encode()
OBJ = BOX.export(file_type="obj").encode()
PLY = BOX.export(file_type="ply")
NAN = struct.pack("<f", np.nan)


def edit_records(start, new):
    records = [STL[84 + 50 * i :][:50] for i in range(12)]
    return STL[:84] + b"".join(r[:start] + new + r[start + len(new) :] for r in records)


SAME_BOX = {
    "plain.stl": STL,
    "binary_that_starts_with_solid.STL": b"solid part".ljust(80) + STL[80:],
    "extra_bytes.stl": STL + b"\r\n",
    "count_of_zero.stl": STL[:80] + bytes(4) + STL[84:],
    "count_far_too_high.stl": STL[:80] + b"\xff" * 4 + STL[84:],
    "nan_normals.stl": edit_records(0, NAN * 3),
    "colour_in_attribute_and_header.stl": b"COLOR=\xff\x80\x00\xff" + edit_records(48, b"\xff\x7f")[10:],
    "text.stl": TEXT_STL,
    "upper_case.stl": TEXT_STL.upper(),
    "end_solid_end_loop.stl": TEXT_STL.replace(b"endsolid", b"end solid").replace(b"endloop", b"end loop"),
    "doubled_lines.stl": b"solid a\n" + TEXT_STL + b"\nendsolid a\n",
    "awkward_name.stl": TEXT_STL.replace(b"solid", b"solid vertex 1 2 3 #4 \xe9"),
    "one_line.stl": b" ".join(TEXT_STL.split()),
    "decimal_commas.stl": TEXT_STL.replace(b".", b","),
    "bom_crlf.stl": b"\xef\xbb\xbf" + TEXT_STL.replace(b"\n", b"\r\n"),
    "zero_in_name.stl": TEXT_STL.replace(b"solid", b"solid a\0", 1),
    "commas_between.stl": re.sub(rb"(\d) (?=[-\d])", rb"\1, ", TEXT_STL),
    "only_commas_between.stl": re.sub(rb"(\d) (?=[-\d])", rb"\1,", TEXT_STL),
    "count_too_low.stl": STL[:80] + struct.pack("<I", 5) + STL[84:],
    "words_after.stl": STL + b"written by some program\r\n" * 9,
    "zeros_after.stl": STL + bytes(340),
    "plain.off": OFF,
    "one_line.off": b" ".join(OFF.split()),
    "a_number_a_line.off": b"\n".join(OFF.split()),
    "count_too_low.off": OFF.replace(b"8 12", b"8 5"),
    "glued_header.off": OFF.replace(b"OFF\n", b"OFF"),
    "comments_and_blanks.off": b"# made by hand\n\n" + OFF.replace(b"\n", b" # note\n\n"),
    "extra_columns.off": b"\n".join(
        [*OFF.split(b"\n")[:2], *(x + b" 9 9 9" for x in OFF.split(b"\n")[2:22])]
    ),
    "old_mac_lines.off": OFF.replace(b"\n", b"\r"),
    "plain.obj": OBJ,
    "no_last_line_end.obj": OBJ.rstrip(),
    "unused_windows_nan.obj": OBJ + b"\nv -1.#IND00 1.#INF00 1.#QNAN0\n",
    "unused_short_vertex.obj": OBJ + b"\nv 1 2\n",
    "fortran.obj": OBJ.replace(b"1.50000000", b"0.15D+01"),
    "latin1_comment.obj": b"# caf\xe9\n" + OBJ,
    "continued_lines.obj": OBJ.replace(b"f ", b"f \\\r\n "),
    "unused_far_vertex.obj": OBJ + b"\nv 1e9 0 0\n",
    "lines_too.obj": OBJ + b"\nv 50 50 50\nl 1 9\n",
    "plain.ply": PLY,
    "text.ply": BOX.export(file_type="ply", encoding="ascii"),
    "plain.glb": BOX.export(file_type="glb"),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return read_shape(tmp_path / name, **options)

    return write_and_read


@pytest.mark.parametrize("name", SAME_BOX)
def test_every_spelling_gives_the_same_box(read, name):
    shape = read(name, SAME_BOX[name])
    assert len(shape.faces) == 12
    assert np.ptp(shape.vertices, axis=0) == pytest.approx([1, 2, 3])
    assert face_areas(shape).sum() == pytest.approx(22)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("empty.stl", b"", "no geometry"),
        ("no_facets.stl", b"solid a\nendsolid a\n", "no geometry"),
        ("header_only.stl", bytes(84), "no geometry"),
        ("web_page.stl", b"<html>" + b"Not found " * 30, "a web page"),
        ("noise.stl", np.random.default_rng(0).bytes(5000), "not an STL"),
        ("utf16.stl", TEXT_STL.decode().encode("utf-16"), "UTF-16"),
        ("utf16.obj", OBJ.decode().encode("utf-16"), "UTF-16"),
        ("one_point.stl", stl_bytes(np.ones((3, 3, 3))), "same place"),
        ("cut.off", OFF[:150], "cut short"),
        ("huge_counts.off", b"OFF\n2000000000 2000000000 0\n", "cut short"),
        ("bad_index.obj", OBJ + b"\nf 1 2 99\n" * 9, "does not have"),
        ("odd_faces.ply", PLY.replace(b"vertex_indices", b"corners"), "vertex_indices"),
        ("noise.glb", b"glTF" + bytes(40), "GLB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(read, name, data, cause):
    with pytest.raises(ReadError, match=cause):
        read(name, data)


def test_a_truncated_stl_keeps_its_whole_records_and_says_so(read):
    shape = read("cut.stl", STL[:-70])
    assert len(shape.faces) == 10
    assert "truncated" in shape.notes[0]


def test_only_faces_with_a_bad_position_are_dropped(read):
    shape = read("nan.stl", STL[:96] + NAN + STL[100:])
    assert len(shape.faces) == 11
    assert "not finite" in shape.notes[0]


def test_negative_obj_indices_count_back_from_where_they_stand(read):
    block = "v {0} 0 0\nv {1} 0 0\nv {0} 1 0\nf -3 -2 -1\n"
    shape = read("blocks.obj", (block.format(0, 1) + block.format(5, 6)).encode())
    assert shape.vertices[shape.faces][:, :, 0].tolist() == [[0, 1, 0], [5, 6, 5]]


def test_thousands_of_groups_share_one_vertex_array(read):
    shape = read(
        "groups.obj", OBJ + b"".join(b"\ng part%d\nusemtl m%d\nf 1 2 3" % (i, i) for i in range(3000))
    )
    assert shape.vertices.shape == (8, 3)
    assert len(shape.faces) == 3012


@pytest.mark.parametrize("first", range(6))
def test_a_concave_face_keeps_its_outline(read, first):
    outline = np.roll([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], first, axis=0)
    text = "".join(f"v {x} 0 {y}\n" for x, y in outline) + "f 1 2 3 4 5 6"
    assert face_areas(read("ell.obj", text.encode())).sum() == pytest.approx(3)


@given(st.lists(st.floats(0.1, 5), min_size=4, max_size=20), st.booleans())
def test_triangles_cover_any_star_shaped_polygon_exactly(radii, reverse):
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii) * (-1 if reverse else 1)
    points = np.c_[np.cos(angles), np.sin(angles), 0 * angles] * np.c_[radii]
    corners = np.arange(len(points), dtype=np.int32)
    triangles = points[triangulate(points, corners, np.array([len(points)]))]
    true_area = np.abs(np.cross(points, np.roll(points, 1, axis=0)).sum()) / 2
    assert trimesh.triangles.area(triangles).sum() == pytest.approx(true_area)


@given(st.floats(-1e30, 1e30), st.sampled_from(["{!r}", "{:.6e}", "{:+.9E}", "{:.4f}"]))
def test_numbers_are_read_as_python_reads_them(value, form):
    text = form.format(value)
    assert tokenise(text.encode()).numbers[0] == pytest.approx(float(text), rel=1e-12, abs=1e-290)


def test_points_come_from_ply_and_xyz(read):
    points = np.random.default_rng(0).normal(size=(50, 3))
    text = "x,y,z\n" + "\n".join(",".join(map(str, point)) for point in points)
    for shape in (
        read("a.ply", trimesh.PointCloud(points).export(file_type="ply")),
        read("a.xyz", text.encode()),
    ):
        assert shape.is_cloud
        assert shape.vertices == pytest.approx(points, abs=1e-6)


POINTS = np.random.default_rng(1).uniform(-9, 9, (30, 3)).round(3)


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.xyz", "ID,X,Y,Z\n", "{n},{x},{y},{z}"),
        ("a.xyz", "Scan 12 of 2024\n\nPoint name;Z (mm);X (mm);Y (mm)\n", "P{n};{z};{x};{y}"),
        ("a.xyz", '"","x","y","z"\n', '"{n}","{x}","{y}","{z}"'),
        ("a.xyz", "x,note,y,z\n", "{x},,{y},{z}"),
        ("a.xyz", "FIELDS x y z\n", "{x} {y} {z}"),
        ("a.xyz", "# Format: x y z\n", "{x} {y} {z}"),
        ("a.xyz", "# Format: x y z\n", "{x} {y} {z} 7"),
        ("a.xyz", "", "{n} {x} {y} {z}"),
        ("a.xyz", "", "P{n}\t{x}\t{y}\t{z}"),
        ("a.pts", "30\n", "{x} {y} {z} -900 255 0 0"),
    ],
)
def test_point_lists_are_read_from_the_right_columns(read, name, head, row):
    text = head + "\n".join(row.format(n=n, x=x, y=y, z=z) for n, (x, y, z) in enumerate(POINTS, 1))
    shape = read(name, text.encode())
    assert (shape.vertices, shape.notes) == (pytest.approx(POINTS), ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"3\nwater\nO 0 0 0\nH 1 0 0\nH 0 1 0\n", "molecule"),
        (b"id,x,y\n1,0.5,2\n2,3.5,4\n", "no z"),
        (b'0.5,"1,234.5",2\n1.5,3,4\n', "thousands"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(ReadError, match=cause):
        read("a.xyz", text)


def test_an_obj_may_name_several_material_libraries(read, tmp_path):
    (tmp_path / "my a.mtl").write_text("newmtl other\nKd 0 1 0\n")
    (tmp_path / "b.mtl").write_text("newmtl skin\nKd 1 0 0\n")
    shape = read("a.obj", b"mtllib my a.mtl b.mtl\nusemtl skin\n" + OBJ, colour=True)
    assert (shape.paint.colours[0, 0].tolist(), shape.notes) == ([1, 0, 0], ())


TEXTURED = (
    b"mtllib my look.mtl\nusemtl skin\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
)


@pytest.mark.parametrize(
    "written", ["red paint.png", r"C:\Users\me\RED PAINT.PNG", "-s 1 1 1 .\\red paint.png"]
)
def test_textures_are_found_and_never_hidden_by_their_material(read, tmp_path, written):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red paint.png")
    material = f"# \xe9\nnewmtl skin\nKd 0 0 0\nTr 1\nmap_Kd {written}\n"
    (tmp_path / "my look.mtl").write_bytes(material.encode("latin-1"))
    paint = read("a.obj", TEXTURED, colour=True).paint
    assert paint.textures[0][0, 0].tolist() == [255, 0, 0]
    assert paint.colours.min() == 1
    assert paint.uv.tolist() == [[[0, 0], [1, 0], [0, 1]]]


def test_a_texture_outside_the_folder_is_not_read(read, tmp_path):
    (tmp_path / "inside").mkdir()
    Image.new("RGB", (4, 4), "red").save(tmp_path / "secret.png")
    (tmp_path / "inside/my look.mtl").write_text("newmtl skin\nmap_Kd ../secret.png\n")
    shape = read("inside/a.obj", TEXTURED, colour=True)
    assert shape.paint.textures == ()
    assert "outside" in shape.notes[0]
