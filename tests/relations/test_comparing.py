import numpy as np
import pytest
import trimesh
from meshes import as_stl, box, pegged, posed
from packing import zipped
from PIL import Image

from shapeseek import ReadError, UsageError
from shapeseek.render.changes import ADDED, MARKED, REMOVED


def colours_in(path):
    """Which of the two colours the shapes have. The legend is below them."""
    pixels = np.asarray(Image.open(path), float)[:-60].reshape(-1, 3)
    pixels = pixels[np.ptp(pixels, axis=1) > 60]
    hues = pixels / np.linalg.norm(pixels, axis=1, keepdims=True)
    return {
        name
        for name, colour in {"added": ADDED, "removed": REMOVED, "marked": MARKED}.items()
        if (hues @ colour > 0.99 * np.linalg.norm(colour)).sum() > 5
    }


@pytest.mark.parametrize(
    ("later", "colours"),
    [
        (pegged(), set()),
        (pegged(height=6), {"added"}),
        (pegged(height=1), {"removed"}),
        (pegged(x=35), {"added", "removed"}),
        (pegged() + box([62, 4, 9], [64, 6, 12]), {"marked"}),
    ],
)
def test_the_picture_shows_what_changed(tiny, tmp_path, later, colours):
    tiny.compare(pegged(), posed(later), tmp_path / "changes.png")
    found = colours_in(tmp_path / "changes.png")
    assert found == colours or (colours and found == colours | {"marked"})  # some side may not show it


def test_files_need_no_index(cli, write, tmp_path):
    first, second = write("a.stl", as_stl(pegged())), write("b.stl", as_stl(posed(pegged(height=4))))
    found = cli("compare", first, second, "--json", "--index", tmp_path / "none")
    assert (found["relation"], found["scale"], found["mirrored"]) == ("near", 1, False)
    assert (found["deviation_mm"], np.diff(found["volumes_mm3"])[0]) == pytest.approx((1, 4), abs=0.02)
    assert found["overlap"] > 0.99 and np.shape(found["transform"]) == (4, 4)
    assert "+4 mm³" in cli("compare", first, second, "--index", tmp_path / "none").stdout
    assert not (tmp_path / "none").exists()


def test_ids_members_and_parts(tiny, write, files):
    beside = box([100, 0, 0], [120, 9, 9])
    write("pack.zip", zipped({"plate.stl": as_stl(pegged() + beside)}))
    tiny.add(files)
    whole, first, second = tiny.items()
    assert tiny.compare(first.id, pegged()).relation == tiny.compare(beside, second).relation == "same shape"
    assert tiny.compare(whole.id, second.id).relation == "contains"
    assert tiny.compare(whole.id, write("plate.stl", as_stl(pegged() + beside))).relation == "same bytes"
    write("pack.zip", zipped({"plate.stl": as_stl(pegged())}))
    with pytest.raises(ReadError, match="changed since"):
        tiny.compare(first.id, pegged())


def test_a_step_file_and_its_stl_are_one_shape(tiny, assembly, write):
    from shapeseek.formats import read_model

    tiny.add(assembly)
    pin = next(item for item in tiny.items() if item.count == 3)
    assert read_model(assembly).unit_mm and pin.box_mm == pytest.approx((12, 10, 10), rel=0.02)
    assert tiny.compare(pin.id, posed(trimesh.creation.cylinder(5, 12, sections=25))).relation == "same shape"
    assert tiny.compare(pin.id, trimesh.creation.cylinder(5.1, 12, sections=25)).relation == "near"


def test_what_cannot_be_compared_is_named(tiny, write, files):
    model = write("a.stl", as_stl(pegged()))
    Image.new("RGB", (9, 9)).save(files / "photo.png")
    for other, message in {
        files / "photo.png": "not a model",
        files: "not a model",
        "nothing": "neither a file",
        5.5: "a path",
    }.items():
        with pytest.raises(UsageError, match=message):
            tiny.compare(model, other)
    with pytest.raises(ReadError, match=r"bad\.stl"):
        tiny.compare(model, write("bad.stl", b"no"))
    with pytest.raises(UsageError, match="never overwrites"):
        tiny.compare(model, model, files / "photo.png")


def test_a_file_is_no_copy_of_its_own_link(tiny, write, files):
    (files / "link.stl").symlink_to(write("a.stl", as_stl(pegged())))
    assert tiny.compare(files / "a.stl", files / "link.stl").text == "same bytes, as they are one file"
    assert not tiny.compare(files / "a.stl", write("b.stl", as_stl(pegged()))).same_file
