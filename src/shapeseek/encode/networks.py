"""DINOv2, SigLIP's two towers and ResNet-18 as ONNX graphs, built from the hub's safetensors.

The image transformers take one picture as tokens (see `patches`): ``pixels`` (tokens, 3 * patch * patch)
from 0 to 255, and ``cells`` (tokens, grid cells), which marks the cells that each token stands for.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from shapeseek.arrays import Array
from shapeseek.encode.graph import Graph
from shapeseek.encode.pretrained import SIGLIP_REGISTER
from shapeseek.encode.recipes import IMAGENET_MEAN, IMAGENET_STD
from shapeseek.encode.transformer import (
    Block,
    Layer,
    add_block,
    after_norm,
    attend,
    into_stream,
    normalised,
)

_HEAD_WIDTH = 64


class _Weights:
    def __init__(self, file: Path, prefix: str = "") -> None:
        self._file, self._prefix = safe_open(file, "numpy"), prefix

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(self._prefix + name), np.float32)

    def layer(self, name: str, scale: Array | float = 1) -> Layer:
        return self[f"{name}.weight"].T * scale, self[f"{name}.bias"] * scale

    def count(self, suffix: str) -> int:
        names = self._file.keys()
        return sum(name.startswith(self._prefix) and name.endswith(suffix) for name in names)


def dinov2(file: Path, grid: int, quantised: bool) -> bytes:
    """The class token after the last norm: transformers' ``pooler_output``."""
    weights, graph = _Weights(file), Graph(quantised)
    positions = weights["embeddings.position_embeddings"][0]
    width = positions.shape[1]
    stream, sizes = _embed(
        graph,
        weights.layer("embeddings.patch_embeddings.projection"),
        _resized(positions[1:], grid),
        IMAGENET_MEAN,
        IMAGENET_STD,
    )
    class_token = into_stream(weights["embeddings.cls_token"] + positions[0])
    stream = graph.op("Concat", class_token, stream, axis=1)
    key_bias = _key_bias(graph, graph.op("Concat", np.ones(1), sizes, axis=0))[1]
    for number in range(weights.count("norm1.weight")):
        at = f"encoder.layer.{number}"
        block = Block(
            weights.layer(f"{at}.norm1"),
            weights.layer(f"{at}.attention.attention.query"),
            weights.layer(f"{at}.attention.attention.key"),
            weights.layer(f"{at}.attention.attention.value"),
            weights.layer(f"{at}.attention.output.dense", weights[f"{at}.layer_scale1.lambda1"]),
            weights.layer(f"{at}.norm2"),
            weights.layer(f"{at}.mlp.fc1"),
            weights.layer(f"{at}.mlp.fc2", weights[f"{at}.layer_scale2.lambda1"]),
        )
        stream = add_block(graph, stream, block, key_bias, width // _HEAD_WIDTH, "none")
    pooled = normalised(graph, graph.op("Gather", stream, np.int64(0), axis=1), width)
    unrotate = after_norm(weights.layer("layernorm"), (np.eye(width), np.zeros(width)))
    return graph.serialise(graph.linear(pooled, *unrotate))


def siglip(file: Path, grid: int, quantised: bool, has_register: bool = False) -> bytes:
    """The attention-pooled image embedding, which shares a space with SigLIP's text tower."""
    weights, graph = _Weights(file, "vision_model."), Graph(quantised)
    positions = _resized(weights["embeddings.position_embedding.weight"], grid)
    width = positions.shape[1]
    heads = width // _HEAD_WIDTH
    patch_layer = weights.layer("embeddings.patch_embedding")
    stream, sizes = _embed(graph, patch_layer, positions, (0.5,) * 3, (0.5,) * 3)
    probe_bias, key_bias = _key_bias(graph, sizes)
    for number, block in enumerate(_siglip_blocks(weights)):
        stream = add_block(graph, stream, block, key_bias, heads, "tanh")
        if has_register and number == SIGLIP_REGISTER.block:
            sink = block.contract[0][SIGLIP_REGISTER.neuron] * SIGLIP_REGISTER.activation
            stream = graph.op("Concat", stream, into_stream(sink)[None, None], axis=1)
            sizes = graph.op("Concat", sizes, np.array([SIGLIP_REGISTER.count], float), axis=0)
            probe_bias, key_bias = _key_bias(graph, sizes)

    query, key, value = zip(
        np.split(weights["head.attention.in_proj_weight"].T, 3, axis=1),
        np.split(weights["head.attention.in_proj_bias"], 3),
        strict=True,
    )
    norm = weights.layer("post_layernorm")
    keys, values = graph.linears_of_normal(
        normalised(graph, stream, width), after_norm(norm, key), after_norm(norm, value)
    )
    probe = graph.op("Identity", weights["head.probe"] @ query[0] + query[1])
    pooled = attend(graph, probe, keys, values, probe_bias, heads)
    pooled = graph.linear(pooled, *weights.layer("head.attention.out_proj"))
    hidden = graph.op("LayerNormalization", pooled, *weights.layer("head.layernorm"), epsilon=1e-6)
    hidden = graph.op("Gelu", graph.linear(hidden, *weights.layer("head.mlp.fc1")), approximate="tanh")
    return graph.serialise(graph.op("Add", pooled, graph.linear(hidden, *weights.layer("head.mlp.fc2"))))


def siglip_text(file: Path, quantised: bool) -> bytes:
    """The text tower. It takes ``ids`` (1, 64), padded as in training, and pools the last position."""
    weights, graph = _Weights(file, "text_model."), Graph(quantised)
    table = into_stream(weights["embeddings.token_embedding.weight"])
    positions = into_stream(weights["embeddings.position_embedding.weight"])
    ids = graph.op("Cast", graph.input("ids", [1, len(positions)]), to=TensorProto.INT64)
    stream = graph.op("Add", graph.op("Gather", table, ids), positions)
    for block in _siglip_blocks(weights):
        stream = add_block(graph, stream, block, "", table.shape[1] // _HEAD_WIDTH, "tanh")
    pooled = normalised(graph, graph.op("Gather", stream, np.int64(-1), axis=1), table.shape[1])
    return graph.serialise(
        graph.linear(pooled, *after_norm(weights.layer("final_layer_norm"), weights.layer("head")))
    )


def resnet18(file: Path) -> bytes:
    """The pooled last feature map, for normalised (batch, 3, 224, 224) pictures. Always float32."""
    weights, graph = _Weights(file, "resnet."), Graph(quantised=False)

    def convolve(x: str, name: str, stride: int = 1) -> str:
        kernel, norm = weights[f"{name}.convolution.weight"], f"{name}.normalization"
        x = graph.op("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)
        return graph.op(
            "BatchNormalization",
            x,
            *(weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")),
        )

    x = graph.op("Relu", convolve(graph.input("pixels", ["batch", 3, 224, 224]), "embedder.embedder", 2))
    x = graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, layer in product(range(4), range(2)):
        at, stride = f"encoder.stages.{stage}.layers.{layer}", 2 if stage and not layer else 1
        change = convolve(graph.op("Relu", convolve(x, f"{at}.layer.0", stride)), f"{at}.layer.1")
        x = graph.op("Relu", graph.op("Add", change, convolve(x, f"{at}.shortcut", 2) if stride == 2 else x))
    return graph.serialise(graph.op("Flatten", graph.op("GlobalAveragePool", x)))


def _siglip_blocks(weights: _Weights) -> Iterator[Block]:
    parts = [
        "layer_norm1",
        *(f"self_attn.{x}_proj" for x in ("q", "k", "v", "out")),
        "layer_norm2",
        "mlp.fc1",
        "mlp.fc2",
    ]
    for number in range(weights.count("layer_norm1.weight")):
        yield Block(*(weights.layer(f"encoder.layers.{number}.{part}") for part in parts))


def _embed(
    graph: Graph, patch_layer: Layer, positions: Array, mean: tuple[float, ...], std: tuple[float, ...]
) -> tuple[str, str]:
    """The (1, tokens, width) stream, and how many cells each token stands for."""
    # The transposed kernel is (column, row, channel, width); pixels come row by row.
    kernel = patch_layer[0].transpose(1, 0, 2, 3) / np.reshape(std, (3, 1))
    bias = patch_layer[1] - np.einsum("yxcw,c->w", kernel, mean)
    kernel = kernel.reshape(-1, len(bias)) / 255
    pixels = graph.input("pixels", ["tokens", len(kernel)])
    cells = graph.input("cells", ["tokens", len(positions)])
    sizes = graph.op("ReduceSum", cells, np.array([1]))
    place = graph.op("Div", graph.op("MatMul", cells, into_stream(positions)), sizes)
    stream = graph.op("Add", graph.linear(pixels, into_stream(kernel), into_stream(bias)), place)
    return graph.op("Unsqueeze", stream, np.array([0])), graph.op("Reshape", sizes, np.array([-1]))


def _key_bias(graph: Graph, sizes: str) -> tuple[str, str]:
    """Logits that let a merged token draw the attention of all its cells; for one query, and all."""
    row = graph.op("Reshape", graph.op("Log", sizes), np.array([1, 1, 1, -1]))
    tokens = graph.op("Shape", sizes)
    return row, graph.op("Expand", row, graph.op("Concat", tokens, tokens, axis=0))


def _resized(positions: Array, grid: int) -> Array:
    """Position embeddings for another grid, by PyTorch's bicubic rule (a = -0.75, no smoothing)."""
    side = round(len(positions) ** 0.5)
    centres = (np.arange(grid) + 0.5) * side / grid - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    t = np.abs(taps - centres[:, None])
    cubic = np.where(t <= 1, (1.25 * t - 2.25) * t * t + 1, ((-0.75 * t + 3.75) * t - 6) * t + 3)
    mixing = np.zeros((grid, side))
    np.add.at(mixing, (np.arange(grid)[:, None], np.clip(taps, 0, side - 1).astype(int)), cubic)
    square = positions.reshape(side, side, -1)
    resized = np.einsum("ay,bx,yxw->abw", mixing, mixing, square, optimize=True)
    return np.asarray(resized.reshape(grid * grid, -1))
