from dataclasses import replace

import onnx
import pytest
from meshes import stl

from shapeseek import EncoderError, Index, UsageError
from shapeseek.encode.recipes import PRESETS, RESNET, successor


def test_recipes_never_mix(indexed):
    with pytest.raises(UsageError, match="'fast', not 'default'"):
        Index(indexed.folder, preset="default")


def test_a_users_own_encoder_is_kept_in_the_index(library, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 17]>
        coarse (float[1, 3, 32, 32] x) => (float[1, 48] y) {
            pooled = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (x)
            y = Flatten(pooled)
        }""")
    onnx.save(model, tmp_path / "mine.onnx")
    Index(tmp_path / "index", encoder=tmp_path / "mine.onnx").add(library / "mug.stl")
    (tmp_path / "mine.onnx").write_bytes(b"no longer a model")
    with Index(tmp_path / "index") as index:
        index.add(library)
        assert [index.vectors(item.id).shape for item in index.items()] == [(12, 48)] * 3
    with pytest.raises(EncoderError, match="cannot load"):
        Index(tmp_path / "other", encoder=tmp_path / "mine.onnx")


def test_a_damaged_copy_of_the_users_encoder_is_refused_until_it_is_restored(tiny, tiny_encoder, write):
    tiny.add(write("a.stl", stl(1)))
    copy = tiny.folder / "encoder.onnx"
    copy.write_bytes(copy.read_bytes().replace(b"tiny", b"huge"))
    with pytest.raises(EncoderError, match="--encoder"), Index(tiny.folder) as index:
        index.add(write("b.stl", stl(2)))
    with Index(tiny.folder, encoder=tiny_encoder) as index:
        assert index.add(write("b.stl", stl(2))).encoded == 1


def test_an_earlier_preset_serves_under_its_name_until_it_is_upgraded(write, tmp_path):
    with Index(tmp_path / "index", preset="fast-1") as index:
        index.add(write("a.stl", stl(1)))
    with Index(tmp_path / "index", preset="fast") as index:
        index.add(write("b.stl", stl(2)))
        ids = [item.id for item in index.items()]
        assert index.recipe.name == "fast-1"
        assert index.upgrade().encoded == 2
        assert (index.recipe.name, [item.id for item in index.items()]) == ("fast", ids)
        assert index.upgrade().encoded == 0


def test_an_upgrade_keeps_chosen_cameras_and_colour():
    earlier = replace(PRESETS["default-1"], cameras="ring12", colour=True)
    assert successor(earlier) == replace(PRESETS["default"], cameras="ring12", colour=True)
    assert successor(RESNET) == RESNET
