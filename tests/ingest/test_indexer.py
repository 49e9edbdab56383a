import os
import shutil
import signal
import sqlite3
import subprocess
import time

import numpy as np
import pytest
import trimesh
from comparing import counts
from limits import files_up_to
from PIL import Image

from shapeseek import Index
from shapeseek.formats import read_shape
from shapeseek.render import camera_array, render
from shapeseek.sources.disk import Disk


def test_only_new_content_is_encoded(index, library, shapes):
    assert counts(index.add(library)) == {"added": 3, "encoded": 3}
    assert counts(index.add(library)) == {"unchanged": 3}
    ids = {item.name: item.id for item in index.items()}

    (library / "chair.stl").rename(library / "seat.stl")
    shutil.copy(library / "mug.stl", library / "cup.stl")
    assert counts(index.add(library)) == {"added": 1, "moved": 1, "unchanged": 2}
    assert index.item(ids["chair.stl"]).name == "seat.stl"

    shutil.copy(shapes / "dog/dog_1.stl", library / "car.stl")
    (library / "cup.stl").unlink()
    assert counts(index.add(library)) == {"updated": 1, "unchanged": 2, "removed": 1, "encoded": 1}
    assert index.search(shapes / "dog/dog_2.stl")[0].id == ids["car.stl"]


def test_a_moved_library_keeps_its_items(index, library):
    index.add(library)
    before = {item.id for item in index.items()}
    moved = library.rename(library.with_name("elsewhere"))
    assert counts(index.add(moved)) == {"moved": 3}
    assert {item.id for item in index.items() if os.path.exists(item.path)} == before


def test_many_copies_do_not_cost_a_look_at_every_earlier_one(index, library, monkeypatch):
    looks = []
    monkeypatch.setattr(Disk, "is_gone", lambda *place: looks.append(place))
    index.add(library)
    (copies := library.with_name("copies")).mkdir()
    for number in range(30):
        shutil.copy(library / "mug.stl", copies / f"{number}.stl")
    assert index.add(copies).added == 30
    assert len(looks) == 1


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_drive_empties_nothing(index, library, mount_point_stays):
    index.add(library)
    shutil.rmtree(library)
    if mount_point_stays:
        library.mkdir()
    assert str(library) in index.add(library).unreachable
    assert len(index) == 3


def test_a_drive_inside_the_source_may_be_unmounted_too(index, library):
    index.add(library)
    with sqlite3.connect(index.folder / "index.sqlite") as database:
        database.execute("UPDATE files SET mount = ? WHERE key = 1", [os.fsencode(library / "usb")])
        (path,) = database.execute("SELECT path FROM files WHERE key = 1").fetchone()
    os.unlink(path)
    assert str(library / "usb") in index.add(library).unreachable
    assert len(index) == 3


def test_a_bad_file_is_recorded_until_it_is_mended(index, library, shapes):
    (library / "broken.stl").write_bytes(b"")
    (library / "scene.blend").write_bytes(b"BLENDER")
    report = index.add(library)
    assert (report.added, report.unsupported) == (3, {".blend": 1})
    assert [failure.cause for failure in index.status().failures] == ["no geometry: the file is empty"]
    assert index.add(library).failed == report.failed
    shutil.copy(shapes / "dog/dog_1.stl", library / "broken.stl")
    assert index.add(library).added == 1
    assert index.status().failures == []


def test_any_file_name_will_do(index, library):
    odd = os.fsdecode(os.fsencode(library) + b"/caf\xe9 %s'\n.stl")
    (library / "mug.stl").rename(odd)
    index.add(library)
    assert index.search(odd)[0].path == odd


def test_a_changed_buffer_changes_its_gltf(index, tmp_path):
    def export(extents):
        for name, data in trimesh.creation.box(extents).export(file_type="gltf").items():
            if not (name.endswith(".gltf") and (tmp_path / name).exists()):
                (tmp_path / name).write_bytes(data)

    export([1, 1, 1])
    index.add(tmp_path)
    export([1, 1, 5])
    assert counts(index.add(tmp_path)) == {"updated": 1, "encoded": 1}


def test_photo_sets_may_have_any_number_of_views(index, shapes, tmp_path):
    for name, views in {"chair_1": 5, "chair_2": 2, "mug_1": 1}.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        shape = read_shape(shapes / name[:-2] / f"{name}.stl")
        for number, image in enumerate(render(shape, camera_array("ring12")[:views]).images):
            Image.fromarray(image).save(tmp_path / "photos" / name / f"{number}.jpg")
    index.add(tmp_path / "photos")
    assert [len(index.vectors(item.id)) for item in index.items()] == [5, 2, 1]
    assert [hit.name for hit in index.search(tmp_path / "photos/chair_2")] == ["chair_2", "chair_1", "mug_1"]
    (tmp_path / "photos/mug_1/0.jpg").unlink()
    assert index.add(tmp_path / "photos").removed == 1


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_index(indexed, shapes, index, index_command, stop):
    with subprocess.Popen(
        index_command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    ) as run:
        while (state := index.status()).items - state.unencoded < 3 and run.poll() is None:
            time.sleep(0.005)
        run.send_signal(stop)
        assert b"Traceback" not in run.stderr.read()
    assert 0 < index.add(shapes).encoded < len(indexed)
    assert index.items() == indexed.items()
    assert all(np.array_equal(index.vectors(item.id), indexed.vectors(item.id)) for item in index.items())


def test_a_full_disk_loses_nothing_committed(indexed, shapes, index, index_command):
    done = subprocess.run(index_command, capture_output=True, text=True, preexec_fn=files_up_to(500_000))
    assert "Everything committed before is kept" in done.stderr
    assert 0 < len(Index(index.folder)) < len(indexed)
    assert index.add(shapes).failed == []
    assert index.items() == indexed.items()
