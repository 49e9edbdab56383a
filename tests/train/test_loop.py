"""MVCNN, and encoders in the user's own ONNX files."""

import numpy as np
import pytest

from shapeseek import Index
from shapeseek.arrays import unit
from shapeseek.encode.onnx_file import OnnxEncoder


@pytest.mark.parametrize(("backbone", "width"), [("resnet18", 512), ("alexnet", 4096)])
def test_the_export_matches_pytorch_and_pools_by_maximum(backbone, width, tmp_path):
    torch = pytest.importorskip("torch")
    from shapeseek.train.mvcnn import build, export

    model, views = (
        build(backbone),
        np.random.default_rng(0).integers(256, size=(3, 224, 224, 3), dtype=np.uint8),
    )
    export(model, tmp_path / "m.onnx", 224, "ring12")
    with torch.no_grad():
        expected = unit(model(torch.tensor(views).permute(0, 3, 1, 2) / 255).numpy())
    encoder = OnnxEncoder(tmp_path / "m.onnx")
    assert expected.shape == (1, width)
    assert encoder.encode(views) == pytest.approx(expected, abs=1e-4)
    assert encoder.encode(views[[2, 0, 0, 1, 0]]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("layers", ["last", "all"])
def test_training_learns_and_resumes_to_the_same_network(index, shapes, tmp_path, layers):
    pytest.importorskip("torch")
    sources = [shapes / name for name in ("bottle", "chair", "car")]
    settings = {
        "epochs": 3,
        "size": 64,
        "layers": layers,
        "shapes_a_step": 9,
        "learning_rate": 1e-3,
        "device": "cpu",
    }
    whole = index.train("folders", tmp_path / "whole.onnx", *sources, **settings)
    assert (whole.models, whole.classes) == (9, 3)
    assert whole.losses[-1] < whole.losses[0] / 2

    def interrupt(done, total):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.train("folders", tmp_path / "resumed.onnx", *sources, progress=interrupt, **settings)
    resumed = index.train("folders", tmp_path / "resumed.onnx", *sources, **settings)
    assert resumed.resumed_after == 1
    assert resumed.losses == pytest.approx(whole.losses[1:], abs=1e-4)
    with Index(tmp_path / "trained", encoder=tmp_path / "resumed.onnx") as trained:
        trained.add(*sources)
        assert trained.evaluate("folders")["default"]["FT"] == 1
