"""3MF packages as slicers and people really write them."""

import io
import tracemalloc
import zipfile

import numpy as np
import pytest
import trimesh
from meshes import extents
from packing import zipped

from shapeseek import ReadError

BOX = trimesh.creation.box([1, 2, 3])


def mesh_xml(*meshes):
    mesh = trimesh.util.concatenate(meshes)
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in mesh.vertices)
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in mesh.faces)
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def reference(tag, number, x=0, path=""):
    where = f'p:path="{path}" ' * bool(path)
    return f'<{tag} {where}objectid="{number}" transform="1 0 0 0 1 0 0 0 1 {x} 0 0"/>'


def model_xml(objects, build="", unit="millimeter"):
    resources = "".join(f'<object id="{n}" name="thing">{body}</object>' for n, body in objects.items())
    return (
        f'<model unit="{unit}" xmlns:p="p"><resources>{resources}</resources><build>{build}</build></model>'
    )


def package(root, **others):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("3D/3dmodel.model", root)
        names = {
            "part": "3D/Objects/a.model",
            "bambu": "Metadata/model_settings.config",
            "prusa": "Metadata/Slic3r_PE_model.config",
        }
        for name, text in others.items():
            archive.writestr(names[name], text)
    return file.getvalue()


PART = "/3D/Objects/a.model"
SHAPES = model_xml({1: mesh_xml(BOX), 2: mesh_xml(trimesh.creation.box([1, 1, 1])), 3: mesh_xml(BOX)})


def test_a_plate_of_copies_in_another_part_file_has_one_part(read):
    build = "".join(reference("item", 1, 10 * n) for n in range(5))
    model = read(
        "a.3mf", package(model_xml({1: reference("component", 1, 0, PART)}, build, "inch"), part=SHAPES)
    )
    assert len(model.shape.faces) == 60
    assert extents(model) == pytest.approx(np.array([41, 2, 3]) * 25.4)
    assert [len(part.places) for part in model.parts] == [5]


def test_an_objects_components_are_its_parts_and_a_missing_one_is_noted(read):
    components = "".join(reference("component", n, 10 * n, PART) for n in (1, 2, 3, 4))
    model = read("a.3mf", package(model_xml({1: components}, reference("item", 1)), part=SHAPES))
    assert len(model.shape.faces) == 36
    assert [len(part.places) for part in model.parts] == [2, 1]
    assert "missing" in model.shape.notes[0]


def test_slicer_helpers_are_left_out(read):
    components = reference("component", 1, 0, PART) + reference("component", 2, 50, PART)
    roles = '<config><object id="9"><part id="1" subtype="normal_part"/>'
    roles += '<part id="2" subtype="negative_part"/></object></config>'
    bambu = read("a.3mf", package(model_xml({9: components}, reference("item", 9)), part=SHAPES, bambu=roles))
    roles = '<config><object id="1"><volume firstid="12" lastid="23">'
    roles += '<metadata key="volume_type" value="SupportBlocker"/></volume></object></config>'
    both = mesh_xml(BOX, trimesh.creation.box([9, 9, 9]))
    prusa = read("b.3mf", package(model_xml({1: both}, reference("item", 1)), prusa=roles))
    assert list(extents(bambu)) == list(extents(prusa)) == [1, 2, 3]
    assert "not subtracted" in bambu.shape.notes[0]


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ({}, "no geometry"),
        ({1: reference("component", 1)}, "contains itself"),
        ({n: reference("component", n + 1) * 50 for n in range(1, 9)} | {9: mesh_xml(BOX)}, "placed objects"),
    ],
)
def test_an_empty_circular_or_explosive_3mf_is_refused(read, objects, cause):
    with pytest.raises(ReadError, match=cause):
        read("a.3mf", package(model_xml(objects, reference("item", 1))))


ONE_BOX = model_xml({1: mesh_xml(BOX)}, reference("item", 1))
BIG = mesh_xml(trimesh.creation.box([9, 9, 9]))


def is_the_box(model):
    return (len(model.shape.faces), list(extents(model)), model.shape.notes) == (12, [1, 2, 3], ())


def test_a_helper_that_shares_its_mesh_with_a_part_is_told_by_position(read):
    root = model_xml(
        {9: reference("component", 1, 0, PART) + reference("component", 1, 50, PART)}, reference("item", 9)
    )
    roles = '<part id="1" subtype="modifier_part"/><part id="1" subtype="normal_part"/>'
    model = read(
        "a.3mf", package(root, part=SHAPES, bambu=f'<config><object id="9">{roles}</object></config>')
    )
    assert is_the_box(model)
    assert model.shape.vertices[:, 0].mean() == 50


@pytest.mark.parametrize("setting", ["anti_overhang_mesh", "support_mesh", "infill_mesh", "cutting_mesh"])
def test_curas_helpers_are_left_out(read, setting):
    mark = f'<metadatagroup><metadata name="cura:{setting}">{{}}</metadata></metadatagroup>'
    objects = {1: mark.format(False) + mesh_xml(BOX), 2: mark.format(True) + BIG}
    model = read("a.3mf", package(model_xml(objects, reference("item", 1) + reference("item", 2))))
    assert is_the_box(model)
    assert model.parts == ()


def test_each_plate_is_a_part_after_the_objects(read):
    def plate(name, *copies):
        pairs = (
            f'<metadata key="object_id" value="{n}"/><metadata key="instance_id" value="{copy}"/>'
            for n, copy in copies
        )
        return f'<plate><metadata key="plater_name" value="{name}"/>{"".join(pairs)}</plate>'

    build = "".join(reference("item", n, x) for n, x in [(1, 0), (2, 20), (1, 300), (1, 310), (2, 600)])
    plates = plate("Nuts & bolts", (1, 0), (2, 0)) + plate("", (1, 1), (1, 2)) + plate("lone", (2, 1))
    model = read(
        "a.3mf", package(model_xml({1: mesh_xml(BOX), 2: BIG}, build), bambu=f"<config>{plates}</config>")
    )
    assert [(part.name, np.ptp(part.shape.vertices[:, 0]), len(part.places)) for part in model.parts] == [
        ("thing", 1, 3),
        ("thing", 9, 2),
        ("Nuts & bolts", 25, 1),
        ("plate 2", 11, 1),
    ]


def test_an_ill_formed_side_file_still_tells_the_helpers(read):
    root = model_xml(
        {9: reference("component", 1, 0, PART) + reference("component", 2, 50, PART)}, reference("item", 9)
    )
    roles = '<config><object id="9"><metadata key="a" value=""A";"B" & <C>"/>'
    roles += '<part id="2" subtype="support_blocker"/>'
    assert is_the_box(read("a.3mf", package(root, part=SHAPES, bambu=roles + "</object></config>")))
    assert "truncated" in read("a.3mf", package(root, part=SHAPES, bambu=roles)).shape.notes[0]


@pytest.mark.parametrize(
    "members",
    [
        {"box/3D/3dmodel.model": ONE_BOX, "__MACOSX/box/3D/._3dmodel.model": "junk"},
        {"3D/3dmodel.model": ONE_BOX.replace("thing", "nuts & bolts")},
        {"3D/3dmodel.model": ONE_BOX.replace(".", ",")},
        {"3D/3dmodel.model": ONE_BOX, "_rels/.rels": "<Relationships><Relationship Target="},
        {
            "3D/3dmodel.model": model_xml({}, reference("item", 1, 0, "/3D/\xfc.model")),
            "3D/u\u0308.model": SHAPES,
        },
    ],
)
def test_an_untidy_package_gives_its_mesh(read, members):
    assert is_the_box(read("a.3mf", zipped(members)))


def test_a_part_name_may_be_utf8_without_the_flag(read):
    members = {
        "3D/3dmodel.model": model_xml({}, reference("item", 1, 0, "/3D/\xfc.model")),
        "3D/@@.model": SHAPES,
    }
    assert is_the_box(read("a.3mf", zipped(members).replace(b"/@@.", "/\xfc.".encode())))


@pytest.mark.parametrize(
    ("root", "faces", "note"),
    [
        (
            ONE_BOX.replace("<triangles>", '<triangles><triangle v1="0" v2="1" v3="99"/>'),
            12,
            "missing vertex",
        ),
        (ONE_BOX.replace("<triangles>", '<triangles><triangle v1="0" v2=""/>'), 12, "missing vertex"),
        (
            ONE_BOX.replace("<model ", '<model xmlns:q="http://new/" requiredextensions="q" '),
            12,
            "http://new/",
        ),
        (ONE_BOX.replace("</build>", reference("item", 1, 0, PART) + "</build>"), 12, "truncated"),
        (
            ONE_BOX.replace(
                "</mesh>",
                '<beamlattice radius="1" clippingmode="inside"><beam v1="0" v2="1"/></beamlattice></mesh>',
            ),
            24,
            "not clipped",
        ),
    ],
    ids=lambda value: value if len(str(value)) < 20 else "",
)
def test_a_small_flaw_leaves_a_note(read, root, faces, note):
    shape = read("a.3mf", package(root, part=SHAPES[:200])).shape
    assert len(shape.faces) == faces
    assert note in shape.notes[0]


@pytest.mark.parametrize(("operation", "faces", "notes"), [("union", 24, 0), ("difference", 12, 1)])
def test_a_union_is_drawn_and_other_booleans_are_noted(read, operation, faces, notes):
    shape = f'<booleanshape objectid="1" operation="{operation}">{reference("boolean", 2, 30)}</booleanshape>'
    model = read("a.3mf", package(model_xml({1: mesh_xml(BOX), 2: BIG, 3: shape}, reference("item", 3))))
    assert (len(model.shape.faces), len(model.shape.notes)) == (faces, notes)


def test_a_sliced_file_is_named(read):
    with pytest.raises(ReadError, match="only G-code"):
        read("a.gcode.3mf", zipped({"3D/3dmodel.model": model_xml({}), "Metadata/plate_1.gcode": "G28"}))


def test_the_triangle_limit_is_checked_before_any_copy_is_made(read):
    objects = {1: mesh_xml(trimesh.creation.icosphere(4))}
    objects |= {2: reference("component", 1) * 100} | {
        n: reference("component", 2) * 10 for n in range(3, 14)
    }
    data = package(model_xml(objects, "".join(reference("item", n) for n in range(3, 14))))
    tracemalloc.start()
    try:
        with pytest.raises(ReadError, match="the limit is 50,000,000"):
            read("a.3mf", data)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
