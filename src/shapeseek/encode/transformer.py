"""The transformer blocks that DINOv2 and SigLIP share, arranged to survive 8-bit arithmetic.

A few channels of these networks are a hundred times larger than the rest, which ruins plain
quantisation. As in QuaRot (Ashkboos et al. 2024), the token stream is kept in a rotated basis that
spreads them over all channels. The rotation and each norm's gain fold into the weights, so in
float32 the network computes what the original does.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from shapeseek.arrays import Array
from shapeseek.encode.graph import Graph

_EPSILON = 1e-6

Layer = tuple[Array, Array]
"""(weight, bias). A linear layer's weight is (inputs, outputs); a norm's is its gain."""


@dataclass(frozen=True)
class Block:
    """The weights of one pre-norm transformer block."""

    attention_norm: Layer
    query: Layer
    key: Layer
    value: Layer
    attention_out: Layer
    mlp_norm: Layer
    expand: Layer
    contract: Layer


def _rotated(rows: Array) -> Array:
    """Apply a fixed orthogonal map that mixes all channels of the last axis."""
    positions = np.arange(rows.shape[-1], dtype=np.int64)
    signs = 1 - 2 * (positions**3 * 7919 % 10007 % 2).astype(np.float32)
    return np.asarray(dct(rows * signs, norm="ortho", axis=-1))


def into_stream(rows: Array) -> Array:
    """Rows as the stream holds them. They are centred too, which layer norm would do anyway."""
    return _rotated(rows - rows.mean(axis=-1, keepdims=True))


def after_norm(norm: Layer, layer: Layer) -> Layer:
    """A layer that followed a layer norm, rewritten to read the normalised stream."""
    (gain, shift), (weight, bias) = norm, layer
    return into_stream((weight * gain[:, None]).T).T, shift @ weight + bias


def normalised(graph: Graph, stream: str, width: int) -> str:
    """ONNX Runtime's own name for RMS normalisation, which the standard has only from opset 23."""
    return graph.op("SimplifiedLayerNormalization", stream, np.ones(width), epsilon=_EPSILON)


def attend(graph: Graph, query: str, key: str, value: str, key_bias: str, heads: int) -> str:
    return graph.op("com.microsoft.MultiHeadAttention", query, key, value, "", "", key_bias, num_heads=heads)


def add_block(graph: Graph, stream: str, block: Block, key_bias: str, heads: int, gelu: str) -> str:
    """Append a block. ``stream`` is (1, tokens, width); ``key_bias`` is added to attention logits."""
    width = len(block.attention_norm[0])
    projections = (block.query, block.key, block.value)
    query, key, value = graph.linears_of_normal(
        normalised(graph, stream, width),
        *(after_norm(block.attention_norm, layer) for layer in projections),
    )
    attended = attend(graph, query, key, value, key_bias, heads)
    stream = graph.op("Add", stream, _write(graph, attended, block.attention_out))
    (hidden,) = graph.linears_of_normal(
        normalised(graph, stream, width), after_norm(block.mlp_norm, block.expand)
    )
    hidden = graph.op("Gelu", hidden, approximate=gelu)
    return graph.op("Add", stream, _write(graph, hidden, block.contract))


def _write(graph: Graph, x: str, layer: Layer) -> str:
    return graph.linear_of_spiky(x, into_stream(layer[0]), into_stream(layer[1]))
