"""The presets' networks on a GPU, through transformers' own modules. Needs the ``torch`` extra."""

import queue
import threading
from concurrent.futures import Future

import numpy as np
import torch
import transformers

from shapeseek.arrays import Array, unit
from shapeseek.encode.patches import merged_cells
from shapeseek.encode.pretrained import NETWORKS, SIGLIP_REGISTER
from shapeseek.encode.recipes import IMAGENET_MEAN, IMAGENET_STD, Recipe
from shapeseek.errors import EncoderError

_BATCH = 128


class TorchEncoder:
    """Runs in half precision on a GPU, and packs what all threads ask for into batches.

    A merged token that weighs as n cells is the same as n equal tokens. So here each background cell
    takes its group's mean position: the result matches the CPU's, and every picture has one length.
    """

    pools_views = False

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        network, self._device, self._has_register = NETWORKS[recipe.encoder], device, recipe.register
        self._merging = network.merging(recipe)
        self._dtype = torch.float32 if device.type == "cpu" else torch.float16
        self._is_siglip = network.architecture == "siglip"
        network.checkpoint.file("config.json")
        model = transformers.AutoModel.from_pretrained(network.checkpoint.file().parent)
        self._model = (model.vision_model if self._is_siglip else model).to(device, self._dtype).eval()
        self._requests: queue.SimpleQueue[tuple[Array, Array, Future[Array]]] = queue.SimpleQueue()
        self._running = threading.Lock()

    def encode(self, images: Array) -> Array:
        """Whichever thread gets the device takes every waiting request with it."""
        groups = np.array([merged_cells(image, *self._merging)[1] for image in images])
        mine: Future[Array] = Future()
        self._requests.put((images, groups, mine))
        with self._running:
            waiting = [] if mine.done() else [self._requests.get() for _ in range(self._requests.qsize())]
            try:
                if waiting:
                    images, groups = (
                        np.concatenate([request[part] for request in waiting]) for part in (0, 1)
                    )  # type: ignore[misc]
                    batches = [
                        self._run(images[at : at + _BATCH], groups[at : at + _BATCH])
                        for at in range(0, len(images), _BATCH)
                    ]
                    shares = np.split(
                        np.vstack(batches), np.cumsum([len(request[0]) for request in waiting])[:-1]
                    )
                    for (_, _, future), vectors in zip(waiting, shares, strict=True):
                        future.set_result(vectors)
            except Exception as error:
                for _, _, future in waiting:
                    future.set_exception(EncoderError(f"The encoder failed on {self._device}: {error}"))
        return mine.result()

    @torch.inference_mode()
    def _run(self, images: Array, groups: Array) -> Array:
        model, embeddings = self._model, self._model.embeddings
        mean, std = ((0.5,) * 3,) * 2 if self._is_siglip else (IMAGENET_MEAN, IMAGENET_STD)
        pixels = torch.from_numpy(images).to(self._device) / 255
        pixels = (
            ((pixels - pixels.new_tensor(mean)) / pixels.new_tensor(std)).permute(0, 3, 1, 2).to(self._dtype)
        )
        tokens = embeddings(pixels)
        if self._is_siglip:
            positions = embeddings.position_embedding.weight
        else:
            positions = embeddings.interpolate_pos_encoding(tokens, *pixels.shape[2:])[0, 1:]
        labels = torch.from_numpy(groups).to(self._device)
        together = (labels[:, :, None] == labels[:, None]).to(self._dtype)
        tokens[:, -len(positions) :] += together / together.sum(dim=2, keepdim=True) @ positions - positions
        hidden = (
            self._with_register(tokens) if self._has_register else model.encoder(tokens).last_hidden_state
        )
        pooled = (
            model.head(model.post_layernorm(hidden)) if self._is_siglip else model.layernorm(hidden)[:, 0]
        )
        if not pooled.isfinite().all():
            raise EncoderError("half precision overflowed; index with --device cpu")
        return unit(pooled.float().cpu().numpy())

    def _with_register(self, tokens: torch.Tensor) -> torch.Tensor:
        for number, block in enumerate(self._model.encoder.layers):
            tokens = block(tokens, None)
            if number == SIGLIP_REGISTER.block:
                sink = block.mlp.fc2.weight[:, SIGLIP_REGISTER.neuron] * SIGLIP_REGISTER.activation
                tokens = torch.cat([tokens, sink.expand(len(tokens), SIGLIP_REGISTER.count, -1)], dim=1)
        return tokens
