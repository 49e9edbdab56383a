import gzip
import struct
import zipfile
import zlib

import inflate64
import pytest
import trimesh
from packing import seven_zipped, tarred, zipped

from shapeseek import ReadError, UsageError
from shapeseek.sources import allowance
from shapeseek.sources.archives import list_archive
from shapeseek.sources.members import read_entry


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
    assert (report.moved, report.removed, report.encoded, report.failed) == (1, 3, 0, [])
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
    monkeypatch.setattr(allowance, "FREE_EXPANSION", 10_000)
    for bomb in zipped({"a.zip": zipped({"a.stl": bytes(10**6)})}), gzip.compress(b"a" * 10**7):
        with pytest.raises(ReadError, match="200 times"):
            listed(bomb, "bomb.stl.gz")
