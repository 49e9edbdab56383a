"""What is downloaded must give the same model when it is read on its own."""

import io
import json
import zipfile

import numpy as np
import pytest
import trimesh
from meshes import as_stl, bracket, extents, plate
from packing import zipped
from PIL import Image

from shapeseek import ReadError
from shapeseek.formats import read_model

TRIANGLE = "v 0 0 0\nv 9 0 0\nv 0 7 3\nvt 0 0\nf 1/1 2/1 3/1\n"


def png():
    Image.new("RGB", (4, 4), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def contents(file):
    archive = zipfile.ZipFile(io.BytesIO(file.read()))
    return {name: archive.read(name) for name in archive.namelist()}


def test_a_part_comes_alone_in_millimetres(tiny, assembly, tmp_path, cli):
    tiny.add(assembly)
    (pin,) = (item for item in tiny.items() if item.count == 3)
    cli("extract", pin.id, tmp_path, "--standalone", "--index", tiny.folder)
    assert sorted(extents(read_model(tmp_path / "assembly - part.stl"))) == pytest.approx(
        [10, 10, 12], abs=0.05
    )


def test_a_part_of_a_changed_file_is_refused_and_its_name_is_no_path(tiny, write):
    tiny.add(write("plate.3mf", plate(("../up", bracket(1)), ("two", bracket(2)))))
    part = tiny.items()[1]
    assert tiny.open_standalone(part.id).name == "plate - .._up.stl"
    write("plate.3mf", plate(("two", bracket(2)), ("three", bracket(3))))
    with pytest.raises(ReadError, match="has changed"):
        tiny.open_standalone(part.id)


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_model_comes_with_all_its_maps_in_their_folders_and_nothing_else(tiny, write, files, is_packed):
    maps = b"map_Kd ../maps/paint.png\nbump -bm 2 bumps.png\nmap_Ks ../../tax.pdf\n"
    needed = {
        "kit/models/a.obj": f"mtllib A.MTL\nusemtl m\n{TRIANGLE}".encode(),
        "kit/models/a.mtl": b"newmtl m\n" + maps,
        "kit/maps/paint.png": png(),
        "kit/models/bumps.png": png(),
    }
    everything = needed | {"tax.pdf": b"private", "kit/models/other.png": png()}
    for name, data in ({"pack.zip": zipped(everything)} if is_packed else everything).items():
        write(name, data)
    tiny.add(files)
    (item,) = tiny.items(formats="obj")
    file = tiny.open_standalone(item.id)
    assert file.name == "a.zip"
    assert contents(file) == {name.removeprefix("kit/"): data for name, data in needed.items()}


def test_a_gltf_comes_with_its_buffer_and_normal_map(tiny, write, files, tmp_path):
    exported = trimesh.exchange.gltf.export_gltf(trimesh.Scene(bracket(1)), merge_buffers=True)
    document = json.loads(exported["model.gltf"]) | {"images": [{"uri": "my%20normals.png"}]}
    given = exported | {"model.gltf": json.dumps(document).encode(), "my normals.png": png()}
    for name, data in given.items():
        write(name, data)
    tiny.add(files)
    (item,) = tiny.items(formats="gltf")
    assert contents(tiny.open_standalone(item.id)) == given
    (buffer := next(files.glob("*.bin"))).unlink()
    assert f"it lacks {buffer.name}" in tiny.places(item.id)[0][1]


def test_a_model_that_needs_nothing_is_its_own_file(tiny, write, files):
    given = {
        "a.obj": TRIANGLE.encode(),
        "b.obj": f"mtllib gone.mtl\n{TRIANGLE}".encode(),
        "c.stl": as_stl(bracket(1)),
    }
    for name, data in given.items():
        write(name, data)
    tiny.add(files)
    assert {
        file.name: file.read() for file in map(tiny.open_standalone, [i.id for i in tiny.items()])
    } == given


def test_a_photo_set_is_a_zip_of_its_photos(tiny, write, files):
    random = np.random.default_rng(0)
    paths = [write(f"my.cup/{name}.png", b"") for name in ("front", "side")]
    for path in paths:
        Image.fromarray(random.integers(255, size=(40, 40, 3), dtype=np.uint8)).save(path)
    tiny.add(files)
    file = tiny.open_standalone(tiny.items()[0].id)
    assert (file.name, contents(file)) == ("my.cup.zip", {path.name: path.read_bytes() for path in paths})


def test_textures_are_found_beside_their_library_and_a_link_counts_as_its_target(tiny, write, files):
    given = {"a.obj": f"mtllib mats/a.mtl\n{TRIANGLE}".encode(), "mats/tex.png": png()}
    given["mats/a.mtl"] = b"newmtl m\nmap_Kd tex.png\nbump link.png\n"
    for name, data in given.items():
        write(name, data)
    (files / "link.png").symlink_to(write("tax.pdf", b"private"))
    tiny.add(files)
    assert contents(tiny.open_standalone(tiny.items(formats="obj")[0].id)) == given


def test_a_document_is_not_carried_out_as_a_buffer(tiny, write, files):
    exported = trimesh.exchange.gltf.export_gltf(trimesh.Scene(bracket(1)), merge_buffers=True)
    model, (buffer,) = exported.pop("model.gltf"), exported
    write("tax.pdf", exported[buffer] + b"private")
    write("a.gltf", model.replace(buffer.encode(), b"tax.pdf"))
    tiny.add(files)
    with pytest.raises(ReadError, match=r"tax\.pdf, which is not the kind"):
        tiny.open_standalone(tiny.items()[0].id)
