from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from shapeseek import Index, UsageError
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.recipes import PRESETS
from shapeseek.formats import read_shape
from shapeseek.render import camera_array, render


@pytest.mark.parametrize("name", ["fast", "default", "default-1"])
def test_the_gpu_path_matches_the_cpus_from_many_threads(name, shapes):
    torch = pytest.importorskip("torch")
    from shapeseek.encode.devices import torch_device
    from shapeseek.encode.torch_encoder import TorchEncoder

    recipe = PRESETS[name]
    images = render(read_shape(shapes / "dog/dog_1.stl"), camera_array("quad"), recipe.size).images
    device = torch_device("auto")
    with ThreadPoolExecutor(3) as pool:
        ours = np.vstack(list(pool.map(TorchEncoder(recipe, device).encode, np.split(images, [1, 3]))))
    exact = TransformerEncoder(replace(recipe, precision="float32")).encode(images)
    assert (ours * exact).sum(axis=1).min() > (0.9999 if device == torch.device("cpu") else 0.995)
    assert (ours * TransformerEncoder(recipe).encode(images)).sum(axis=1).min() > 0.95


def test_indexing_through_pytorch_and_a_missing_device(library, indexed, tmp_path):
    pytest.importorskip("torch")
    with Index(tmp_path / "index", preset="fast", device="torch-cpu") as index:
        index.add(library)
        for item in index.items():
            assert indexed.search(index.vectors(item.id))[0].name.startswith(item.name[:3])
    with pytest.raises(UsageError, match="no device 'tpu'"):
        Index(tmp_path / "other", preset="fast", device="tpu").add(library)
