"""PLY's odd forms, glTF, CAD and the Assimp formats: one tiny generated file a trap."""

import base64
import json

import DracoPy
import numpy as np
import pytest
import trimesh
from meshes import extents

from shapeseek import ReadError
from shapeseek.formats import read_model
from shapeseek.formats.meshopt import decode
from shapeseek.geometry.surface import face_areas

BOX = trimesh.creation.box([1, 2, 3])


def ply(encoding, *lines):
    return "\n".join(["ply", f"format {encoding} 1.0", *lines, "end_header\n"]).encode()


XYZ = [f"property double {axis}" for axis in "xyz"]
ELL = np.array([(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)], float)


@pytest.mark.parametrize("order", "<>")
def test_binary_ply_with_mixed_concave_polygons_map_coordinates_and_surplus_bytes(read, order):
    encoding = "binary_little_endian" if order == "<" else "binary_big_endian"
    faces = (
        "element face 2",
        "property uchar flag",
        "property list uchar int vertex_indices",
        "property short tag",
    )
    data = ply(encoding, "element vertex 6", *XYZ, *faces) + (ELL + 6e6).astype(order + "f8").tobytes()
    for corners in range(6), (3, 4, 5):
        data += bytes([9, len(corners)]) + np.array(corners, order + "i4").tobytes() + bytes(2)
    assert face_areas(read("a.ply", data + b"\n\n").shape).sum() == pytest.approx(3 + 2)
    with pytest.raises(ReadError, match="cut short"):
        read("b.ply", data[:-5])


def test_ply_with_no_faces_is_points_and_splats_are_named(read):
    rows = "".join(f"{x} {y} {x * y} 0 {-9 if x == 2 else 3}\n" for x, y, _ in ELL).encode()
    more = (
        "property float f_dc_0",
        "property float opacity",
        "element face 0",
        "property list uchar int vertex_index",
    )
    shape = read("a.ply", ply("ascii", "element vertex 6", *XYZ, *more) + rows).shape
    assert (shape.is_cloud, len(shape.vertices)) == (True, 4)
    assert "splats" in shape.notes[0]


def test_compressed_splats_are_unpacked(read):
    box = [f"property float {end}_{axis}" for end in ("min", "max") for axis in "xyz"]
    header = ply(
        "binary_little_endian",
        "element chunk 1",
        *box,
        "element vertex 3",
        "property uint packed_position",
        "property uint packed_color",
    )
    splats = np.array([[2047 << 21, 255], [1023 << 11 | 2047, 255], [0, 3]], "<u4")
    shape = read("a.ply", header + np.array([1, 2, 3, 5, 7, 9], "<f4").tobytes() + splats.tobytes()).shape
    assert shape.vertices.tolist() == [[5, 2, 3], [1, 7, 9]]


TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4")


def gltf(arrays, nodes, primitives=({"attributes": {"POSITION": 0}},), **more):
    kinds, codes = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}, {"f": 5126, "u": 5121, "i": 5122}
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data:;base64," + base64.b64encode(a.tobytes()).decode()} for a in arrays],
        "bufferViews": [{"buffer": n, "byteLength": a.nbytes} for n, a in enumerate(arrays)],
        "accessors": [
            {
                "bufferView": n,
                "count": len(a),
                "type": kinds[a.shape[1]],
                "componentType": codes[a.dtype.kind],
            }
            for n, a in enumerate(arrays)
        ],
        "meshes": [{"primitives": list(primitives)}],
        "nodes": nodes,
        **more,
    }


def test_gltf_transforms_and_gpu_instances_are_flattened_and_lines_dropped(read):
    instanced = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}
    nodes = [
        {"children": [1], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]},
        {"mesh": 0, "scale": [2, 2, 2], "extensions": instanced},
    ]
    primitives = {"attributes": {"POSITION": 0}}, {"attributes": {"POSITION": 1}, "mode": 3}
    shifts = np.array([[0, 0, 0], [2, 0, 0], [4, 0, 0]], "<f4")
    shape = read("a.gltf", json.dumps(gltf([TRIANGLE, shifts], nodes, primitives))).shape
    assert len(shape.faces) == 3
    assert [*shape.vertices.min(axis=0), *shape.vertices.max(axis=0)] == pytest.approx([-2, 0, 0, 0, 10, 0])


def test_a_skinned_mesh_stands_where_its_joints_put_it(read):
    arrays = [TRIANGLE, np.zeros((3, 4), "u1"), np.eye(4, dtype="<f4")[[0, 0, 0]]]
    primitive = {"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}}
    nodes = [{"mesh": 0, "skin": 0, "scale": [7, 7, 7]}, {"scale": [0.01] * 3}]
    model = read("a.gltf", json.dumps(gltf(arrays, nodes, [primitive], skins=[{"joints": [1]}])))
    assert extents(model) == pytest.approx([10, 10, 0])
    assert "skinned" in model.shape.notes[0]


def test_morph_targets_take_the_weights_of_their_node_or_mesh(read):
    primitive = {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}
    document = gltf([TRIANGLE], [{"mesh": 0}, {"mesh": 0, "weights": [3]}], [primitive])
    document["meshes"][0]["weights"] = [0.5]
    assert read("a.gltf", json.dumps(document)).shape.vertices[[1, 4], 0].tolist() == [1.5, 4]


def test_only_an_unknown_required_extension_is_noted(read):
    required = ["KHR_materials_unlit", "KHR_texture_basisu", "KHR_mesh_quantization", "ACME_folds"]
    (note,) = read(
        "a.gltf", json.dumps(gltf([TRIANGLE], [{"mesh": 0}], extensionsRequired=required))
    ).shape.notes
    assert "ACME_folds" in note


def test_a_glossy_material_has_its_colour_and_a_missing_one_a_note(read):
    primitives = [{"attributes": {"POSITION": 0}, "material": number} for number in (0, 7)]
    glossy = {"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}}}
    document = gltf([TRIANGLE], [{"mesh": 0}], primitives, materials=[glossy])
    shape = read("a.gltf", json.dumps(document), colour=True).shape
    assert (len(shape.faces), shape.paint.colours[0, 0].tolist()) == (2, [1, 0, 0])
    assert "material" in shape.notes[0]


def test_gltfs_triangle_limit_is_checked_before_any_buffer_is_read(read):
    document = gltf([TRIANGLE], [{"mesh": 0}], [{"attributes": {"POSITION": 0}}] * 2)
    document["accessors"][0]["count"] = 90_000_000
    with pytest.raises(ReadError, match="60,000,000 triangles"):
        read("a.gltf", json.dumps(document))


@pytest.mark.parametrize(
    ("largest", "expected"), [(0, (4, 3, 0, 0)), (1, (0, 4, 3, 0)), (2, (0, 0, 4, 3)), (3, (3, 0, 0, 4))]
)
def test_meshopts_quaternion_filter_is_undone(largest, expected):
    first = np.array([round(0.6 * 2**0.5 * 2047), 0, 0, 2044 | largest], "<i2").tobytes()
    quaternion = np.frombuffer(decode(b"\xa0" + bytes(32) + first, 1, 8, "ATTRIBUTES", "QUATERNION"), "<i2")
    assert quaternion / 32767 == pytest.approx(np.array(expected) / 5, abs=1e-3)


def test_draco_is_decoded(read):
    packed = DracoPy.encode(BOX.vertices, BOX.faces)
    primitive = {
        "attributes": {"POSITION": 0},
        "extensions": {"KHR_draco_mesh_compression": {"bufferView": 1, "attributes": {"POSITION": 0}}},
    }
    document = gltf([TRIANGLE, np.frombuffer(packed, "u1")[:, None]], [{"mesh": 0}], [primitive])
    assert extents(read("a.gltf", json.dumps(document))) == pytest.approx([1000, 2000, 3000], rel=1e-3)
    assert face_areas(read("a.drc", packed).shape).sum() == pytest.approx(22, rel=1e-3)


PACKED_VERTICES = (
    "oAEAwAAAAwEAwAAAfgEMzAAAAwQDAQzMAAD+/f4CA0NDQwAAAAABP/8AAIGCgYKBgoEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAHgAcABoAAA",
    "oVWvABAAAwAQAH4AVAADBAMAVAD+/f4AAwQDBAMEAwCBgoGCgYKBAAAAAAAAAAAAAAAAAAAB4AHAAaAAAAAA",
)
PACKED_TRIANGLES = "4f4uIAF/bwFCnhIhEg8GBgMAdodWZ3iphmWJaJgBaQAA"


@pytest.mark.parametrize("vertices", PACKED_VERTICES)
def test_meshopt_and_quantised_positions_are_decoded(read, vertices):
    arrays = [np.frombuffer(base64.b64decode(text), "u1")[:, None] for text in (vertices, PACKED_TRIANGLES)]
    document = gltf(arrays, [{"mesh": 0}], [{"attributes": {"POSITION": 0}, "indices": 1}])
    for view, layout in zip(
        document["bufferViews"], [(8, 8, "ATTRIBUTES"), (36, 2, "TRIANGLES")], strict=True
    ):
        packed = view | dict(zip(["count", "byteStride", "mode"], layout, strict=True))
        view.update(byteStride=layout[1], extensions={"EXT_meshopt_compression": packed})
    document["accessors"][0].update(count=8, type="VEC3", componentType=5122, normalized=True)
    document["accessors"][1].update(count=36, componentType=5123)
    model = read("a.gltf", json.dumps(document))
    assert extents(model) == pytest.approx([500, 1000, 1500], rel=1e-3)
    assert face_areas(model.shape).sum() == pytest.approx(22 / 4, rel=1e-3)
    with pytest.raises(ReadError, match="meshopt"):
        decode(arrays[0].tobytes(), 3000, 8, "ATTRIBUTES")


def test_a_gltf_buffer_outside_the_folder_is_refused(read, tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "secret.bin").write_bytes(TRIANGLE.tobytes())
    (tmp_path / "inside/link.bin").symlink_to(tmp_path / "secret.bin")
    for uri in "../secret.bin", str(tmp_path / "secret.bin"), "link.bin":
        with pytest.raises(ReadError, match="outside"):
            read("inside/a.gltf", json.dumps(gltf([TRIANGLE], [{"mesh": 0}]) | {"buffers": [{"uri": uri}]}))


def test_collada_fbx_and_3ds_are_read_with_their_units(read):
    collada = """<COLLADA version="1.4.1"><asset><unit meter="0.0254"/></asset><library_geometries><geometry id="g"><mesh>
    <source id="p"><float_array id="a" count="9">0 0 0 1 0 0 0 2 0</float_array><technique_common>
    <accessor source="#a" count="3" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
    </technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry>
    </library_geometries><library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
    </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
    assert extents(read("a.dae", collada)) == pytest.approx([25.4, 50.8, 0])

    fbx = """; FBX 7.4.0 project file
    FBXHeaderExtension: {\n FBXVersion: 7400\n}
    GlobalSettings: {\n Properties70: {\n P: "UnitScaleFactor", "double", "Number", "",1\n }\n}
    Objects: {\n Geometry: 1, "Geometry::", "Mesh" {\n Vertices: *9 {\n a: 0,0,0,1,0,0,0,2,0\n }
    PolygonVertexIndex: *3 {\n a: 0,1,-3\n }\n }\n Model: 2, "Model::a", "Mesh" {\n Version: 232\n }\n}
    Connections: {\n C: "OO",2,0\n C: "OO",1,2\n}\n"""
    assert extents(read("a.fbx", fbx)) == pytest.approx([10, 20, 0])
    with pytest.raises(ReadError, match="truncated"):
        read("cut.fbx", fbx[:250])

    def chunk(tag, *body):
        return tag.to_bytes(2, "little") + (6 + sum(map(len, body))).to_bytes(4, "little") + b"".join(body)

    mesh = (
        chunk(0x4110, b"\3\0", TRIANGLE.tobytes()),
        chunk(0x4120, np.array([1, 0, 1, 2, 0], "<u2").tobytes()),
    )
    model = read("a.3ds", chunk(0x4D4D, chunk(0x3D3D, chunk(0x4000, b"a\0", chunk(0x4100, *mesh)))))
    assert (model.unit_mm, face_areas(model.shape).sum()) == (None, pytest.approx(0.5))


@pytest.mark.parametrize("reverse", [False, True])
def test_a_collada_polygon_keeps_its_holes(read, reverse):
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    holes = [square + corner for corner in [(1, 1), (3, 1), (1, 3), (3, 3), (6, 0.5), (1, 6)]]
    rings = [5 * ELL[:, :2], *(hole[::-1] if reverse else hole for hole in holes)]
    points = np.insert(np.vstack(rings), 1, 0, axis=1)
    outline, *inner = (" ".join(f"9 {n}" for n in ring) for ring in np.split(np.arange(30), range(6, 30, 4)))
    collada = f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><library_geometries>
    <geometry id="g"><mesh><source id="p"><float_array id="a" count="90">{" ".join(map(str, points.ravel()))}</float_array>
    <technique_common><accessor source="#a" count="30" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
    </technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices><polygons count="1">
    <input semantic="NORMAL" source="#p" offset="0"/><input semantic="VERTEX" source="#v" offset="1"/>
    <ph><p>{outline}</p><h>{"</h><h>".join(inner)}</h></ph></polygons></mesh></geometry>
    </library_geometries><library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
    </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
    assert face_areas(read("a.dae", collada).shape).sum() == pytest.approx(75 - 6)
    with pytest.raises(ReadError, match="truncated"):
        read("cut.dae", collada[:-300])


def test_a_step_assembly_with_repeated_names_keeps_its_parts_and_size(read, assembly):
    model = read("b.step", assembly.read_bytes())
    assert extents(model) == pytest.approx([70, 20, 30], abs=0.01)
    assert sorted((part.name, len(part.places)) for part in model.parts) == [("part", 1), ("part", 3)]
    with pytest.raises(ReadError, match="STEP"):
        read("cut.step", assembly.read_bytes()[:900])


def test_iges_is_read(read, tmp_path):
    pytest.importorskip("OCP")
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox
    from OCP.IGESControl import IGESControl_Writer

    writer = IGESControl_Writer("IN")
    writer.AddShape(BRepPrimAPI_MakeBox(10, 20, 30).Shape())
    writer.Write(str(tmp_path / "a.igs"))
    assert extents(read_model(tmp_path / "a.igs")) == pytest.approx([10, 20, 30], abs=0.01)
    with pytest.raises(ReadError, match="truncated"):
        read("cut.igs", (tmp_path / "a.igs").read_bytes()[:-2000])
