"""Files whose bytes belie their extension, and what extensions mean."""

import gzip

import numpy as np
import pytest
import trimesh
from packing import zipped

from shapeseek import ReadError
from shapeseek.describe.loading import fingerprint, inspect, load_model
from shapeseek.formats import read_model
from shapeseek.formats.cargo import CAD
from shapeseek.formats.kinds import is_unsupported, suffix_of
from shapeseek.sources.location import Expected, Location

BOX = trimesh.creation.box([1, 2, 3])
MODELS = {
    kind: BOX.export(file_type=kind) for kind in ("stl", "stl_ascii", "obj", "off", "ply", "glb", "3mf")
}
MODELS |= {
    "zipped": zipped({"box/a.stl": MODELS["stl"], "readme.txt": "hello"}),
    "gzipped": gzip.compress(MODELS["ply"]),
}
MODELS["stl_with_a_misleading_header"] = b"<html>".ljust(80) + MODELS["stl"][80:]


@pytest.fixture
def write(tmp_path):
    def written(name, data):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return written


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_is_read_under_any_models_extension(write, kind):
    for suffix in "stl obj ply gltf 3mf fbx step kmz".split():
        shape = read_model(write(f"a.{suffix}", MODELS[kind])).shape
        assert (len(shape.faces), np.ptp(shape.vertices, axis=0).tolist(), shape.notes) == (12, [1, 2, 3], ())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xef\xbb\xbf\n<!-- saved -->\n<HTML lang=en>solid", "a web page"),
        (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "error message"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (bytes(5000), "only zero bytes"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "a PNG picture"),
        (b"Rar!\x1a\x07\0" + bytes(99), "a RAR archive"),
        (zipped({"a.stl": "", "b.stl": ""}), "rename it to .zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_model_is_named(write, data, cause):
    for suffix in "stl obj xyz glb 3mf dae step".split():
        with pytest.raises(ReadError, match=cause):
            read_model(write(f"a.{suffix}", data))


def test_step_is_read_packed_or_misnamed_and_is_never_taken_for_a_bare_mesh(write, assembly):
    step = assembly.read_bytes()
    for name, data in {
        "a.stpZ": zipped({"a.stp": step}),
        "b.stpz": gzip.compress(step),
        "c.stl": step,
    }.items():
        path = write(name, data)
        location = Location(str(path), str(path.parent))
        assert len(load_model(location).parts) == 2
        assert inspect(location, False)[1] == CAD


def test_a_misnamed_model_is_hashed_with_the_companions_that_it_is_read_with(write, tmp_path):
    for name, data in BOX.export(file_type="gltf").items():
        write(name.replace(".gltf", ".stl"), data)
    path = str(tmp_path / "model.stl")
    digest = fingerprint(Location(path, str(tmp_path)), False).digest
    assert len(load_model(Location(path, str(tmp_path), expected=Expected(digest, False))).shape.faces) == 12


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("a.LYS", ".lys"),
        ("a.7z.001", ".7z.001"),
        ("a.z02", ".z02"),
        ("gear.prt.12", ".prt"),
        ("a.f3z", ".f3z"),
    ],
)
def test_formats_that_are_not_read_are_counted(name, suffix):
    assert suffix_of(name) == suffix
    assert is_unsupported(suffix)


def test_other_numbered_files_are_not_counted():
    assert not is_unsupported(suffix_of("notes.txt.001"))
