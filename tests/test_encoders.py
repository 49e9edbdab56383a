import subprocess
import sys

import numpy as np
import pytest

from shapeseek.arrays import unit
from shapeseek.encode.encoders import NETWORKS, TransformerEncoder
from shapeseek.encode.patches import as_tokens
from shapeseek.formats import read_shape
from shapeseek.render import camera_array, render


@pytest.fixture(scope="module")
def images(shapes):
    paths = [shapes / name / f"{name}_1.stl" for name in ("chair", "dog", "gear")]
    return np.vstack([render(read_shape(path), camera_array("quad")[:1]).images for path in paths])


@pytest.mark.parametrize("name", NETWORKS)
def test_the_graphs_match_transformers(name, images, tmp_path, monkeypatch):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    checkpoint = NETWORKS[name].checkpoint
    kind, mean, std = {
        "siglip": (transformers.SiglipVisionModel, 0.5, 0.5),
        "dinov2-small": (transformers.Dinov2Model, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    }[name]
    model = kind.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    with torch.inference_mode():
        pixels = torch.tensor((images / 255 - mean) / std, dtype=torch.float32).permute(0, 3, 1, 2)
        expected = unit(model(pixel_values=pixels).pooler_output.numpy())
    assert (TransformerEncoder(name).encode(images) * expected).sum(axis=1).min() > 0.97
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path))
    assert TransformerEncoder(name, precision="float32").encode(images) == pytest.approx(expected, abs=2e-4)


def test_a_vector_does_not_depend_on_its_batch(images):
    encoder = TransformerEncoder("dinov2-small", merge=4)
    assert (encoder.encode(images)[1] == encoder.encode(images[1:2])[0]).all()


def test_only_background_is_merged(images):
    tokens = as_tokens(images[0], 16, 4, sinks=(2,))
    merged = tokens["cells"].sum(axis=1) > 1
    assert merged.any()
    assert (tokens["cells"].sum(axis=0) == 1).all()
    assert tokens["pixels"][merged].min() == 255
    assert not tokens["cells"][merged, 2].any()


def test_offline_without_weights_says_what_to_do(cli, library, tmp_path):
    nothing_cached = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "SHAPESEEK_CACHE": str(tmp_path),
    }
    done = cli("index", library, "--index", tmp_path / "index", check=False, env=nothing_cached)
    assert "hf download google/siglip" in done.stderr
    assert cli("status", "--json", "--index", tmp_path / "index")["failures"] == []


def test_with_weights_cached_nothing_opens_a_socket_or_imports_torch(indexed, library, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path / "graphs"))
    script = f"""
import sys
used = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and used.append(event))
import shapeseek
assert shapeseek.Index({str(tmp_path / "index")!r}, preset="fast").add({str(library)!r}).added == 3
assert not used and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
