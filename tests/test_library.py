"""A library as it is: archives, assemblies, sizes, filters and faults."""

import gzip
import io
import resource
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib

import inflate64
import numpy as np
import pillow_heif
import py7zr
import pytest
import trimesh
from PIL import Image

from shapeseek import Index, ReadError, UsageError
from shapeseek.demo.solids import stl_bytes
from shapeseek.formats import kinds
from shapeseek.formats.picture import read_picture
from shapeseek.pipeline.describer import Describer
from shapeseek.pipeline.location import Location
from shapeseek.pipeline.workers import ReaderDied
from shapeseek.sources import archives, scan
from shapeseek.sources.archives import list_archive, read_entry


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def seven_zipped(members, **options):
    with py7zr.SevenZipFile(file := io.BytesIO(), "w", **options) as archive:
        for name, data in members.items():
            archive.writestr(data, name)
    return file.getvalue()


@pytest.fixture
def listed(tmp_path):
    def write_and_list(data, name="a.zip"):
        (tmp_path / name).write_bytes(data)
        return list_archive(str(tmp_path / name), str(tmp_path / "scratch"))

    return write_and_list


def test_archives_are_indexed_in_place_and_hits_extracted(index, library, shapes, tmp_path):
    chair, mug, car = ((library / f"{name}.stl").read_bytes() for name in ("chair", "mug", "car"))
    nested = {
        "in/b.7z": seven_zipped({"x/mug.stl": mug, "y.stl": chair}),
        "c.tar.gz": tarred({"./car.stl.gz": gzip.compress(car)}),
    }
    junk = {
        "__MACOSX/._chair.stl": b"junk",
        "._mug.stl": b"junk",
        "bad.stl": b"",
        "scene.blend": b"",
        "bad.zip": b"PK",
    }
    (folder := tmp_path / "packed").mkdir()
    (folder / "a.zip").write_bytes(zipped({"chair.stl": chair, **nested, **junk}))
    report = index.add(folder)
    assert (report.added, report.encoded, report.unsupported) == (4, 3, {".blend": 1})
    assert [failure.member for failure in report.failed] == ["bad.stl", "bad.zip"]
    assert [path.name for path in folder.iterdir()] == ["a.zip"]
    for name, member in {"mug": "in/b.7z/x/mug.stl", "car": "c.tar.gz/car.stl.gz/car.stl"}.items():
        hit = index.search(shapes / name / f"{name}_2.stl")[0]
        assert (hit.path, hit.member) == (str(folder / "a.zip"), member)
        assert index.extract(hit.id, tmp_path).read_bytes() == (library / f"{name}.stl").read_bytes()
    with pytest.raises(UsageError, match="never overwrites"):
        index.extract(hit.id, tmp_path)

    again = index.add(folder)
    assert (again.unchanged, again.unsupported) == (4, {".blend": 1})
    (folder / "a.zip").write_bytes(zipped({"renamed.stl": chair}))
    report = index.add(folder)
    assert (report.added, report.removed, report.encoded, report.failed) == (1, 4, 0, [])
    assert not (index.folder / "scratch").exists()


def test_a_gltf_finds_its_buffers_inside_the_archive(index, tmp_path):
    files = trimesh.creation.box([1, 2, 3]).export(file_type="gltf")
    (tmp_path / "a.tgz").write_bytes(tarred({f"box/{name}": data for name, data in files.items()}))
    index.add(tmp_path / "a.tgz")
    assert [(item.size_mm, item.unit) for item in index.items()] == [((1000, 2000, 3000), "declared")]


def test_deflate64_and_foreign_names(listed):
    plain, deflater = b"solid" * 999, inflate64.Deflater()
    packed = deflater.deflate(plain) + deflater.flush()
    data = bytearray(
        zipped({"NAME.stl": packed}, zipfile.ZIP_STORED).replace(b"NAME", "部品".encode("shift_jis"))
    )
    for header in 8, data.index(b"PK\1\2") + 10:
        struct.pack_into("<H", data, header, 9)
        struct.pack_into("<III", data, header + 6, zlib.crc32(plain), len(packed), len(plain))
    ((name, entry),) = listed(bytes(data)).models.items()
    assert (name, read_entry(entry)) == ("部品.stl".encode("shift_jis").decode("cp437"), plain)


def test_member_names_never_become_paths(listed, tmp_path):
    assert list(listed(tarred({"../../up.stl": b"x", "/abs.stl": b"y"}), "a.tgz").models) == [
        "up.stl",
        "abs.stl",
    ]
    assert not list(tmp_path.parent.rglob("up.stl"))


def test_limits_and_passwords_give_their_cause(listed, monkeypatch):
    deep = zipped({"a.stl": b"x"})
    for _ in range(9):
        deep = zipped({"a.zip": deep})
    assert "nest deeper" in next(iter(listed(deep).failures.values()))
    with pytest.raises(ReadError, match="500 times"):
        read_entry(listed(zipped({"zeros.stl": bytes(70_000_000)})).models["zeros.stl"])
    with pytest.raises(ReadError, match="password"):
        listed(seven_zipped({"a.stl": b"x"}, password="secret"), "a.7z")
    monkeypatch.setattr(archives, "FREE_EXPANSION", 10_000)
    for bomb in zipped({"a.zip": zipped({"a.stl": bytes(10**6)})}), gzip.compress(b"a" * 10**7):
        with pytest.raises(ReadError, match="200 times"):
            listed(bomb, "bomb.stl.gz")


def test_an_assemblys_parts_are_searchable_with_their_parent_and_count(index, assembly):
    index.add(assembly)
    pin = index.search(trimesh.creation.cylinder(5, 12, sections=48))[0]
    assert (pin.count, pin.unit, index.item(pin.parent).part) == (3, "declared", 0)
    assert pin.size_mm == pytest.approx([10, 10, 12], abs=0.1)


def test_cad_gets_one_coarser_try_after_a_hang(index, assembly, monkeypatch):
    describer = Describer(index.recipe, index.folder)
    call = describer.workers.call

    def hang_unless_coarse(function, location, *rest, **options):
        if not location.coarse:
            raise ReaderDied("took too long")
        return call(function, location, *rest, **options)

    monkeypatch.setattr(describer.workers, "call", hang_unless_coarse)
    assert (
        "coarsely" in describer.describe(Location(str(assembly), str(assembly.parent)))[0].facts["notes"][0]
    )


def test_without_the_extra_cad_files_are_counted(tmp_path, monkeypatch):
    (tmp_path / "a.STEP").touch()
    monkeypatch.setattr(kinds, "is_installed", lambda module: False)
    kinds.readable_suffixes.cache_clear()
    try:
        assert scan(str(tmp_path)).unsupported == {".step": 1}
    finally:
        kinds.readable_suffixes.cache_clear()


def test_search_filters_by_size_folder_and_format(index, tmp_path):
    for name, size in {"a/small.stl": 10, "a/large.obj": 200, "ab/other.stl": 50}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        trimesh.creation.box([size, 5, 4]).export(tmp_path / name)
    index.add(tmp_path / "a", tmp_path / "ab")

    def found(**filters):
        return sorted(hit.name[:5] for hit in index.search(tmp_path / "a/small.stl", **filters))

    assert found(min_size=20, max_size=100) == ["other"]
    assert found(folder=tmp_path / "a") == ["large", "small"]
    assert found(formats=".STL") == ["other", "small"]
    assert found(min_size=1000) == []
    assert index.items()[0].size_text == "200 x 5 x 4 mm?"


def test_the_up_axis_may_be_named_and_a_wrong_guess_is_survived(indexed, index, shapes, tmp_path):
    y_up = trimesh.load_mesh(shapes / "house/house_1.stl").apply_transform(np.eye(4)[[1, 2, 0, 3]])
    y_up.apply_scale([1, 1.1, 1]).export(tmp_path / "house.obj")
    assert indexed.search(tmp_path / "house.obj")[0].name.startswith("house")
    index.add(tmp_path / "house.obj", up="-X")
    assert index.items()[0].pose[6:] == (-1, 0, 0)


def test_nothing_blank_is_stored(index, tmp_path):
    specks = np.random.default_rng(0).random((9, 1, 3)) + 1e-6 * np.eye(3)
    (tmp_path / "specks.stl").write_bytes(stl_bytes(specks))
    (tmp_path / "line.stl").write_bytes(stl_bytes(np.arange(18.0).reshape(2, 3, 3)))
    causes = [failure.cause for failure in index.add(tmp_path).failed]
    assert len(index) == 0
    assert "no area" in causes[0] and "nothing is visible" in causes[1]


def test_heic_photos_open(tmp_path):
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), "red")).save(tmp_path / "a.heic")
    assert read_picture(tmp_path / "a.heic")[9, 9] == pytest.approx([255, 0, 0], abs=4)


def test_a_retry_takes_just_the_failures(cli, index, library, shapes):
    (library / "broken.stl").write_bytes(b"")
    index.add(library, collection="mine")
    for name in "broken.stl", "new.stl":
        shutil.copy(shapes / "dog/dog_1.stl", library / name)
    report = cli("index", "--retry", "--json", "--index", index.folder)
    assert (report["added"], report["failed"], report["items"]) == (1, [], 4)


def test_a_full_disk_loses_nothing_committed(indexed, shapes, index, index_command):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    done = subprocess.run(index_command, capture_output=True, text=True, preexec_fn=small_disk)
    assert "Everything committed before is kept" in done.stderr
    assert 0 < len(Index(index.folder)) < len(indexed)
    assert index.add(shapes).failed == []
    assert index.items() == indexed.items()
