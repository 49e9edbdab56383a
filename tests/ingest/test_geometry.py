"""The geometry channel and bodies, as `index` fills them in."""

import sqlite3

import pytest
import trimesh
from meshes import as_stl, box, bracket, half, mirrored, posed, ring

from shapeseek import Index
from shapeseek.describe.describer import Describer


def laid_out(*meshes):
    return trimesh.util.concatenate(
        mesh.copy().apply_translation([100 * place, 0, 0] - mesh.bounds[0])
        for place, mesh in enumerate(meshes)
    )


@pytest.mark.parametrize("kind", ["stl", "obj", "ply"])
def test_the_bodies_of_a_plate_are_its_parts(tiny, write, kind):
    data = laid_out(bracket(1), ring(20, 8), posed(bracket(1)), mirrored(bracket(1))).export(file_type=kind)
    tiny.add(write(f"plate.{kind}", data.encode() if kind == "obj" else data))
    whole, *parts = tiny.items()
    assert [(part.count, part.parent, part.holes_mm) for part in parts] == [
        (2, whole.id, ()),
        (1, whole.id, (8,)),
        (1, whole.id, ()),
    ]
    first = tiny.search(posed(mirrored(bracket(1)), 3))[0]
    assert (first.id, first.relation) == (parts[2].id, "same shape")
    assert [hit.id for hit in tiny.search(half(bracket(1)), 2, partial=True)] == [parts[0].id, whole.id]


def test_the_solids_of_a_step_product_are_its_parts(tiny, files):
    pytest.importorskip("OCP")
    from OCP.BRep import BRep_Builder
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox
    from OCP.gp import gp_Pnt
    from OCP.Interface import Interface_Static
    from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
    from OCP.TopoDS import TopoDS_Compound

    builder, compound, writer = BRep_Builder(), TopoDS_Compound(), STEPControl_Writer()
    builder.MakeCompound(compound)
    for x, length in (0, 10), (10, 20), (50, 10):
        builder.Add(compound, BRepPrimAPI_MakeBox(gp_Pnt(x, 0, 0), length, 5, 7).Shape())
    Interface_Static.SetIVal_s("write.step.assembly", 0)
    writer.Transfer(compound, STEPControl_AsIs)
    Interface_Static.SetIVal_s("write.step.assembly", 2)
    writer.Write(str(files / "product.step"))
    assert (files / "product.step").read_text().count("= PRODUCT(") == 1
    tiny.add(files)
    assert [(item.box_mm, item.count) for item in tiny.items()] == [
        ((60, 7, 5), 1),
        ((10, 7, 5), 2),
        ((20, 7, 5), 1),
    ]


def age(index):
    """Make its geometry of another version, and take away the bodies."""
    index.close()
    with sqlite3.connect(index.folder / "index.sqlite") as connection:
        connection.executescript(
            """PRAGMA foreign_keys = ON; UPDATE geometry SET version = 0; DELETE FROM holes;
            DELETE FROM items WHERE part; DELETE FROM contents WHERE part;
            UPDATE settings SET value = 'old' WHERE name = 'generation'"""
        )


@pytest.fixture
def unmeasured(tiny, write, files):
    write("ring.stl", as_stl(ring(20, 8)))
    write("plate.stl", as_stl(laid_out(bracket(1), box([0, 0, 0], [9, 9, 9]))))
    tiny.add(files)
    age(tiny)
    return tiny


def test_index_fills_in_what_is_missing_and_encodes_only_that(unmeasured, files, monkeypatch, cli):
    before = {item.id: unmeasured.vectors(item.id).tobytes() for item in unmeasured.items()}
    assert unmeasured.status().unmeasured == unmeasured.search(holes=[8]).unmeasured == 2
    assert "2 items have no geometry yet" in cli("search", "--hole", 8, "--index", unmeasured.folder).stderr
    assert unmeasured.search(posed(ring(20, 8)))[0].relation == "same shape"
    views, encode = [], Describer.encode
    monkeypatch.setattr(
        Describer, "encode", lambda self, images: views.append(len(images)) or encode(self, images)
    )
    report = unmeasured.add(files)
    assert (report.measured, report.unchanged, report.encoded, views) == (2, 2, 0, [4, 4])
    assert len(unmeasured) == 4 and unmeasured.status().unmeasured == 0
    assert {each: unmeasured.vectors(each).tobytes() for each in before} == before
    assert [hit.name for hit in unmeasured.search(holes=[8])] == ["ring.stl"]
    assert unmeasured.add(files).measured == 0


def test_a_file_that_is_away_keeps_what_it_has(unmeasured, files):
    files.rename(files.with_name("away"))
    assert unmeasured.add(files).unreachable
    (hit,) = unmeasured.search(posed(ring(20, 8)), 1)
    assert (hit.name, hit.copy, bool(hit.unverified)) == ("ring.stl", False, True)


def test_a_merge_brings_the_geometry_along(unmeasured, tiny_encoder, files, tmp_path):
    with Index(tmp_path / "other", encoder=tiny_encoder) as other:
        other.add(files)
    unmeasured.merge(other.folder)
    assert (len(unmeasured), unmeasured.status().unmeasured) == (4, 0)
    assert unmeasured.search(half(bracket(1)), partial=True)[0].relation == "part of"


def test_each_copy_of_a_plate_gains_its_bodies(tiny, write, files):
    paths = [write(f"{name}/plate.stl", as_stl(laid_out(bracket(1), ring(20, 8)))) for name in "xy"]
    tiny.add(files)
    age(tiny)
    for path in paths:
        tiny.add(path.parent)
    assert len(tiny) == 6
