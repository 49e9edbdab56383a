import numpy as np
import pytest

from shapeseek.arrays import unit
from shapeseek.encode.encoders import TransformerEncoder, integers_are_exact
from shapeseek.encode.patches import as_tokens
from shapeseek.encode.pretrained import NETWORKS
from shapeseek.encode.recipes import PRESETS, Recipe
from shapeseek.encode.text import TextEncoder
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
    assert (TransformerEncoder(Recipe(name, merge=1)).encode(images) * expected).sum(axis=1).min() > 0.97
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path))
    exact = TransformerEncoder(Recipe(name, merge=1, precision="float32"))
    assert exact.encode(images) == pytest.approx(expected, abs=2e-4)


def test_a_vector_does_not_depend_on_its_batch(images):
    encoder = TransformerEncoder(Recipe("dinov2-small"))
    assert (encoder.encode(images)[1] == encoder.encode(images[1:2])[0]).all()


def test_a_register_stands_in_for_the_sinks_that_merging_takes_away(images):
    whole = TransformerEncoder(Recipe("siglip", merge=1)).encode(images)
    merged = TransformerEncoder(PRESETS["default"])
    with_register = (merged.encode(images) * whole).sum(axis=1)
    merged._session = TransformerEncoder(Recipe("siglip"))._session
    assert with_register.min() > 0.85
    assert with_register.mean() > (merged.encode(images) * whole).sum(axis=1).mean() + 0.05


def test_only_background_is_merged(images):
    tokens = as_tokens(images[0], 16, 4, sinks=(2,))
    merged = tokens["cells"].sum(axis=1) > 1
    assert merged.any()
    assert (tokens["cells"].sum(axis=0) == 1).all()
    assert tokens["pixels"][merged].min() == 255
    assert not tokens["cells"][merged, 2].any()


def test_the_text_tower_matches_transformers():
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    checkpoint, ours = NETWORKS["siglip"].checkpoint, TextEncoder()
    model = transformers.SiglipTextModel.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    with torch.inference_mode():
        expected = unit(model(torch.tensor([ours.token_ids("An office chair.")])).pooler_output.numpy())
    assert (ours.encode(["an office  CHAIR"]) @ expected.T).item() > 0.995


def test_this_processor_multiplies_the_largest_integers_exactly():
    assert integers_are_exact()
