import gzip
import json
import random
import struct
import zipfile
import zlib
from compression import zstd

import inflate64
import pytest
import trimesh
from packing import seven_zipped, tarred, zipped

from shapeseek import ReadError, UsageError
from shapeseek.describe.unpacker import Unpacker
from shapeseek.formats import parse_model
from shapeseek.sources import allowance
from shapeseek.sources.archives import list_archive
from shapeseek.sources.members import ArchiveCompanions, read_entry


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


def test_zstandard_is_read_alone_round_a_tar_and_in_a_zip(index, library, tmp_path):
    chair, mug, car = ((library / f"{name}.stl").read_bytes() for name in ("chair", "mug", "car"))
    (packed := tmp_path / "packed").mkdir()
    (packed / "a.zip").write_bytes(zipped({"car.stl": car}, zipfile.ZIP_ZSTANDARD))
    (packed / "b.tar.zst").write_bytes(zstd.compress(gzip.decompress(tarred({"mug.stl": mug}))))
    (packed / "chair.stl.zst").write_bytes(zstd.compress(chair))
    (packed / "spoilt.stl.zst").write_bytes(zstd.compress(chair)[:4] + bytes(range(255, 0, -1)))
    report = index.add(packed)
    assert sorted(item.name for item in index.items()) == ["car.stl", "chair.stl", "mug.stl"]
    assert len(report.failed) == 1 and not report.faults


def unflagged(members):
    """Each ``@@`` in a name becomes ü, in UTF-8 but without the flag for it."""
    return zipped(members, zipfile.ZIP_STORED).replace(b"@@", "ü".encode())


def test_unflagged_utf8_names_are_read_and_their_released_spelling_still_leads_there(listed, tmp_path):
    class InThisProcess:
        def call(self, function, *arguments, patient):
            return function(*arguments)

    data = unflagged(
        {
            "@@.stl": b"one",
            "@@.zip": unflagged({"@@/a.stl": b"two", "@@.stl.xz": b"solid facet normal 0 loop vertex 0"}),
        }
    )
    assert list(listed(data).models) == ["ü.stl", "ü.zip/ü/a.stl", "ü.zip/ü.stl.xz/ü.stl"]
    old = "ü".encode().decode("cp437")
    names = [f"{old}.stl", f"{old}.zip/{old}/a.stl", f"{old}.zip/{old}.stl.xz/{old}.stl"]
    members = Unpacker(InThisProcess()).members(str(tmp_path / "a.zip"), names)
    assert [read_entry(members[name].entry)[:3] for name in names] == [b"one", b"two", b"sol"]


def test_a_companion_is_found_under_a_decomposed_name(listed):
    files = trimesh.creation.box().export(file_type="gltf", merge_buffers=True)
    document = json.loads(files["model.gltf"])
    buffer, document["buffers"][0]["uri"] = files[document["buffers"][0]["uri"]], "W%C3%BCrfel.bin"
    entry = listed(zipped({"a.gltf": json.dumps(document), "Wu\u0308rfel.bin": buffer})).models["a.gltf"]
    assert len(parse_model(read_entry(entry), ".gltf", ArchiveCompanions(entry)).shape.faces) == 12


@pytest.mark.parametrize(
    ("kind", "name", "member"),
    [("3mf", "box.zip", "box.3mf"), ("stl", "box.stl.gz", "box.stl"), ("glb", "box.7z", "box.glb")],
)
def test_a_model_with_an_archives_name_is_its_own_member(listed, kind, name, member):
    data = trimesh.creation.box().export(file_type=kind)
    assert {name: read_entry(entry) for name, entry in listed(data, name).models.items()} == {member: data}


NOISE = {f"{number}.stl": random.Random(number).randbytes(3000) for number in range(3)}
NOT_WHOLE = {
    "rar": (b"Rar!\x1a\x07\1\0" + bytes(99), "a RAR archive"),
    "page": (b"<html>Sign in</html>", "a web page"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    "empty": (b"", "empty"),
    "zeros": (bytes(2048), "zero bytes"),
    "cut zip": (zipped(NOISE)[:5000], "truncated"),
    "cut after an inner zip": (
        zipped({"in.zip": zipped(NOISE), **NOISE}, zipfile.ZIP_STORED)[:-4000],
        "truncated",
    ),
    "cut 7z": (seven_zipped(NOISE)[:5000], "truncated"),
    "cut tgz": (tarred(NOISE)[:5000], "truncated"),
    "tar cut in a file": (gzip.decompress(tarred(NOISE))[:5000], "truncated"),
    "tar cut in a header": (gzip.decompress(tarred(NOISE))[:3700], "truncated"),
    "cut gz": (gzip.compress(NOISE["0.stl"])[:2000], "truncated"),
    "zip sent as text": (zipped(NOISE).replace(b"\n", b"\r\n"), "garbled"),
}


@pytest.mark.parametrize("name", NOT_WHOLE)
def test_what_is_no_whole_archive_is_named(listed, name):
    data, cause = NOT_WHOLE[name]
    with pytest.raises(ReadError, match=cause):
        listed(data, "a.stl.gz")


def test_bytes_after_a_zip_cost_nothing(listed):
    assert list(listed(zipped(NOISE) + bytes(500)).models) == list(NOISE)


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
