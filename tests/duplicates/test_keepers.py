import os
import shutil

import pytest
import trimesh
from fastapi.testclient import TestClient
from meshes import as_stl, block, box, bracket, mirrored, pegged, plate, posed, ring, stl
from packing import zipped

from shapeseek import UsageError
from shapeseek.describe import relating
from shapeseek.describe.workers import Workers
from shapeseek.duplicates import inspections
from shapeseek.web.app import create_app


def obj(mesh, head=""):
    return (head + mesh.export(file_type="obj")).encode()


def spare(index, files, **options):
    index.add(files)
    return sorted(os.path.relpath(path, files) for path in index.duplicates(**options).spare)


@pytest.mark.parametrize(
    "name", ["mug copy.obj", "Copy of mug.obj", "mug (1).obj", "a/mug_old.obj", "backup/mug.obj"]
)
def test_the_keeper_is_not_the_one_that_is_named_like_a_copy(tiny, write, files, name):
    write("mug.stl", as_stl(bracket(1)))
    size = write(name, obj(posed(bracket(1)))).stat().st_size
    assert spare(tiny, files) == [name]
    (group,) = tiny.duplicates()
    assert (group.keeper.name, group.items[1].keeper, group.spare_bytes) == ("mug.stl", group.keeper.id, size)


def test_what_is_never_spare(tiny, write, files):
    write("a.stl", as_stl(pegged()))
    write("mirror.stl", as_stl(mirrored(pegged())))
    write("larger.stl", as_stl(pegged().apply_scale(1.02)))
    write("variant.stl", as_stl(pegged(height=3.2)))
    write("pack.zip", zipped({"a.stl": as_stl(pegged())}))
    write("plate.3mf", plate(("a", pegged()), ("b", block(1).apply_translation([200, 0, 0]))))
    os.link(write("z.stl", as_stl(pegged())), files.parent / "another name.stl")
    assert spare(tiny, files) == []
    (group,) = tiny.duplicates()
    assert len(group.items) == 7 and len({item.reason for item in group.items}) == 7


def test_copies_of_a_mirror_image_are_spare_beside_it(tiny, write, files):
    write("a.stl", as_stl(pegged()))
    for name, mesh in {
        "b": mirrored(pegged()),
        "c": mirrored(pegged()),
        "d": posed(mirrored(pegged())),
    }.items():
        write(f"{name}.stl", as_stl(mesh))
    assert spare(tiny, files) == ["c.stl", "d.stl"]
    for kind, names in {"same-bytes": "bc", "same_shape": "bd", "mirrored": "abcd"}.items():
        (group,) = tiny.duplicates(kinds=kind)
        assert "".join(sorted(item.name[0] for item in group.items)) == names
    assert not tiny.duplicates(kinds=["near", "scaled"])
    with pytest.raises(UsageError, match="Choose from"):
        tiny.duplicates(kinds="similar")


def coloured(mesh):
    mesh.visual.vertex_colors = [200, 0, 0, 255]
    return mesh


RICH = {
    "z.ply": coloured(bracket(1)).export(file_type="ply"),
    "z.obj": obj(coloured(bracket(1))),
    "z.off": b"C" + bracket(1).export(file_type="off").encode(),
    "zz.obj": obj(bracket(1), "mtllib red.mtl\n"),
    "z.stl": as_stl(bracket(1))[:-2] + b"\x1f\x80",
    "z.3mf": plate(("a", bracket(1))),
}


@pytest.mark.parametrize("name", RICH)
def test_a_file_that_carries_more_is_the_keeper_and_never_spare(tiny, write, files, name):
    write("a.stl", as_stl(bracket(1)))
    write(name, RICH[name])
    assert spare(tiny, files) == ["a.stl"]
    write("b.3mf", plate(("b", bracket(1))))
    assert spare(tiny, files) == ["a.stl"]


def test_the_finer_mesh_is_kept_and_a_visibly_coarser_one_too(tiny, write, files):
    for name, sections in {"a.stl": 64, "b.stl": 20, "c.stl": 128}.items():
        write(name, as_stl(ring(30, 8, sections=sections)))
    assert spare(tiny, files) == ["a.stl"]
    assert [item.kind for item in tiny.duplicates()[0].items] == ["reference", "same shape", "same shape"]


def test_the_same_bytes_with_materials_of_their_own_are_not_spare(tiny, write, files):
    for name in "a/m.obj", "a/n.obj", "b/m.obj":
        write(name, obj(bracket(1), "mtllib m.mtl\nusemtl m\n"))
        write(f"{name[0]}/m.mtl", f"newmtl m\nmap_Bump {name[0]}.png\n".encode())
    for name in "a/m.glb", "b/m.glb":
        write(name, bracket(2).export(file_type="glb"))
    assert spare(tiny, files) == ["a/n.obj", "b/m.glb"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda faces: faces[:, ::-1],
        lambda faces: [*faces[:9, ::-1], *faces[9:]],
        lambda faces: [*faces, *faces],
    ],
    ids=["inside out", "some flipped", "doubled"],
)
def test_the_repaired_mesh_is_kept(tiny, write, files, damage):
    sound = bracket(1)
    write("a.stl", as_stl(trimesh.Trimesh(sound.vertices, damage(sound.faces), process=False)))
    write("b.stl", as_stl(sound))
    write("b copy.obj", obj(sound))
    assert "b.stl" not in spare(tiny, files)
    os.unlink(files / "b.stl")
    assert spare(tiny, files) == []


def test_bodies_and_polygons_are_more_than_a_surface(tiny, write, files):
    write("a.stl", as_stl(box([0, 0, 0], [30, 20, 9]).subdivide()))
    write("b.stl", as_stl(box([0, 0, 0], [30, 20, 9]) + box([5, 5, 2], [9, 9, 9])))
    corners = "".join(f"{x} {y} {z}\n" for x in (0, 30) for y in (0, 20) for z in (0, 9))
    quads = "4 0 1 3 2\n4 4 6 7 5\n4 0 4 5 1\n4 2 3 7 6\n4 0 2 6 4\n4 1 5 7 3\n"
    head = "element vertex 8\nproperty float x\nproperty float y\nproperty float z\nelement face 6\n"
    head = f"ply\nformat ascii 1.0\n{head}property list uchar int vertex_indices\nend_header\n"
    write("c copy.ply", (head + corners + quads).encode())
    assert spare(tiny, files) == []
    assert any(item.reason == "it carries polygons" for group in tiny.duplicates() for item in group.items)


def test_asking_for_the_same_bytes_keeps_one_of_them(tiny, write, files):
    for name, mesh in {"a": bracket(1), "b": posed(bracket(1)), "c": posed(bracket(1))}.items():
        write(f"{name}.stl", as_stl(mesh))
    assert spare(tiny, files, kinds="same bytes") == ["c.stl"]
    assert spare(tiny, files) == ["b.stl", "c.stl"]


def test_a_file_that_a_link_needs_is_kept(tiny, write, files, tmp_path):
    write("a.stl", stl(1))
    (tmp_path / "link.stl").symlink_to(write("b.stl", stl(1)))
    (files / "link.stl").symlink_to(write("c.stl", stl(1)))
    tiny.add(tmp_path / "link.stl", collection="other", up="y")
    assert spare(tiny, files, collection="default") == ["a.stl"]


def test_a_file_that_an_assembly_needs_is_kept(tiny, linked_assembly):
    part = min(linked_assembly.glob("linked-*"))
    shutil.copy(part, linked_assembly / "a.stp")
    assert spare(tiny, linked_assembly) == ["a.stp"]


def test_the_collection_that_is_compared_against_is_kept(tiny, write, files):
    for name in "downloads/a.stl", "library/z copy.stl", "library/z copy 2.stl":
        tiny.add(write(name, stl(1)), collection=name.split("/")[0])
    assert tiny.duplicates("downloads", "library").spare == [str(files / "downloads/a.stl")]


def test_the_list_holds_exact_paths_and_nothing_else(tiny, write, files, cli):
    for name in "a.stl", "b \\ é.stl", "c\na.stl":
        write(name, stl(1))
    write("d.stl", as_stl(mirrored(block(1))))
    tiny.add(files)
    done = cli("duplicates", "--spare", "--index", tiny.folder)
    assert done.stdout == f"{files}/b \\ é.stl\n" and "control character" in done.stderr
    (files / "a.stl").unlink()
    assert cli("duplicates", "--spare", "--index", tiny.folder).stdout == ""
    client = TestClient(create_app(tiny), base_url="http://localhost")
    found = client.get("/api/duplicates", params={"kind": "same bytes"}).json()
    assert (found["total"], found["spare_bytes"]) == (1, len(stl(1)))
    assert len(list(files.iterdir())) == 3


def test_a_second_run_reads_nothing_and_a_new_file_costs_its_own_pairs(tiny, write, files, monkeypatch):
    monkeypatch.setattr(inspections, "_SETTLED_NS", 0)
    for number in range(9):
        write(f"{number}.stl", as_stl(posed(bracket(number % 3), number)))
    tiny.add(files)
    first = tiny.duplicates()
    tiny.close()
    jobs, call = [], Workers.call
    monkeypatch.setattr(
        Workers, "call", lambda self, job, *rest, **more: jobs.append(job) or call(self, job, *rest, **more)
    )
    assert (tiny.duplicates().groups, jobs) == (first.groups, [])
    tiny.add(write("z.stl", as_stl(trimesh.Trimesh(bracket(1).vertices, bracket(1).faces))))
    assert len(tiny.duplicates().spare) == 7
    assert jobs.count(relating.compare) == 1
