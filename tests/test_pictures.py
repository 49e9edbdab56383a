from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from shapeseek import ReadError
from shapeseek.formats.picture import read_picture
from shapeseek.sources import scan


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return read_picture(file)


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert saved(Image.new("RGB", (40, 20)), "JPEG", exif=exif).shape == (40, 20, 3)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_exif_does_not_cost_the_photo():
    assert saved(Image.new("RGB", (40, 20)), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff").shape == (20, 40, 3)


def test_transparent_pixels_become_white():
    assert saved(Image.new("RGBA", (4, 4), (9, 200, 9, 0)), "PNG").min() == 255


def test_sixteen_bit_grey_is_rescaled():
    assert saved(Image.fromarray(np.full((4, 4), 32896, np.uint16)), "PNG")[0, 0].tolist() == [128] * 3


def test_a_picture_past_the_pixel_limit_is_refused_before_it_is_decoded():
    with pytest.raises(ReadError, match="exceeds limit"):
        read_picture(BytesIO(b"P6 20000 20000 255 "))


def test_other_bytes_are_refused():
    with pytest.raises(ReadError, match="not a picture"):
        read_picture(BytesIO(b"hello"))


def found_in(folder, *names, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    start = len(str(folder)) + 1
    return {f.path[start:]: [p[start:] for p in f.pictures] for f in scan(str(folder), **options).found}


def test_a_folder_of_pictures_is_one_object_in_natural_order(tmp_path):
    found = found_in(tmp_path, "a/v10.jpg", "a/v2.JPG", "a/Thumbs.db", "a/._v2.jpg", "b/only.png")
    assert found == {"a": ["a/v2.JPG", "a/v10.jpg"], "b": ["b/only.png"]}


def test_renders_in_one_folder_are_grouped_by_stem(tmp_path):
    found = found_in(tmp_path, *(f"c/chair_{n}_v{v:03}.png" for n in (7, 8) for v in (1, 2, 3)))
    assert {path: len(views) for path, views in found.items()} == {"c/chair_7": 3, "c/chair_8": 3}


def test_pictures_beside_models_are_items_only_on_request(tmp_path):
    names = "a/part.stl", "a/part_thumb.jpg", "textures/wood.png"
    assert list(found_in(tmp_path, *names)) == ["a/part.stl"]
    assert sorted(found_in(tmp_path, *names, photos=True)) == ["a", "textures"]


def test_sidecars_and_link_loops_are_passed_over(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    found = found_in(tmp_path, "a.stl", "._a.stl", "__MACOSX/a.stl", "@eaDir/a.stl")
    assert list(found) == ["a.stl"]
