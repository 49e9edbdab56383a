import os
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from shapeseek import ReadError
from shapeseek.formats.picture import read_picture


def test_heic_photos_open(tmp_path):
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), "red")).save(tmp_path / "a.heic")
    assert read_picture(tmp_path / "a.heic")[9, 9] == pytest.approx([255, 0, 0], abs=4)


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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"])
@pytest.mark.parametrize("kept", [24, 2000])
def test_a_cut_picture_says_so(kind, kept):
    noise = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    Image.fromarray(noise).save(file := BytesIO(), kind)
    with pytest.raises(ReadError, match="truncated"):
        read_picture(BytesIO(file.getvalue()[:kept]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (bytes(900), "zero bytes"),
        (b"<!doctype html>", "web page"),
        (b"glTF", "rename it to .glb"),
    ],
)
def test_what_is_no_picture_is_named(data, cause):
    with pytest.raises(ReadError, match=cause):
        read_picture(BytesIO(data))


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(ReadError, match="not an ordinary file"):
        read_picture(tmp_path / "a.png")


def test_other_bytes_are_refused():
    with pytest.raises(ReadError, match="not a picture"):
        read_picture(BytesIO(b"hello"))
