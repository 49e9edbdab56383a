"""The GPU path beside plain transformers, and its agreement with the CPU. Needs the torch extra.

uv run --extra torch python benchmarks/gpu.py [cuda|mps|cpu]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from measure import median_seconds

from shapeseek.demo import generate
from shapeseek.encode.devices import torch_device
from shapeseek.encode.encoders import TransformerEncoder
from shapeseek.encode.pretrained import NETWORKS
from shapeseek.encode.recipes import PRESETS
from shapeseek.encode.torch_encoder import TorchEncoder
from shapeseek.formats import read_shape
from shapeseek.render import camera_array
from shapeseek.render.views import Stage


def measure(name, images, device):
    recipe = PRESETS[name]
    network, ours = NETWORKS[recipe.encoder], TorchEncoder(recipe, device)
    agreement = (ours.encode(images) * TransformerEncoder(recipe).encode(images)).sum(axis=1)
    model = transformers.AutoModel.from_pretrained(
        network.checkpoint.repository, revision=network.checkpoint.revision
    )
    model = getattr(model, "vision_model", model).to(device)

    @torch.inference_mode()
    def plain():
        for views in np.split(images, len(images) // 4):
            model(pixel_values=torch.tensor(views).to(device).permute(0, 3, 1, 2) / 255).pooler_output.cpu()

    rates = [len(images) / median_seconds(call, 3) for call in (lambda: ours.encode(images), plain)]
    print("{} on {}: {:.0f} views a second, plain transformers {:.0f}".format(name, device, *rates))
    print(f"  cosine to the CPU's 8-bit vectors: mean {agreement.mean():.3f}, least {agreement.min():.3f}")


if __name__ == "__main__":
    chosen = torch_device(sys.argv[1] if len(sys.argv) > 1 else "auto")
    with tempfile.TemporaryDirectory() as folder:
        paths = generate(Path(folder), each=10)[:: 30 if chosen.type == "cpu" else 1]
        shapes = list(map(read_shape, paths))
    for each in "fast", "default":
        stages = (Stage(shape, fill=PRESETS[each].fill) for shape in shapes)
        measure(
            each,
            np.vstack([stage.images(camera_array("quad"), PRESETS[each].size) for stage in stages]),
            chosen,
        )
