"""MVCNN: Su, Maji, Kalogerakis and Learned-Miller 2015. Needs the ``torch`` extra.

One CNN looks at every view. The element-wise maximum over views is taken after the last
convolution, and the layers after it give the descriptor.
"""

import warnings
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from shapeseek.atomic import move_into_place
from shapeseek.encode.hub import Checkpoint
from shapeseek.encode.pretrained import RESNET18
from shapeseek.encode.recipes import IMAGENET_MEAN, IMAGENET_STD
from shapeseek.errors import UsageError

RESNETS = {
    "resnet18": RESNET18,
    "resnet50": Checkpoint("microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19"),
}


class MVCNN(nn.Module):
    """``early`` and ``late`` are the shared CNN; ``after_pooling`` runs once a shape."""

    def __init__(self, early: nn.Module, late: nn.Module, after_pooling: nn.Module, width: int) -> None:
        super().__init__()
        self.early, self.late, self.after_pooling, self.width = early, late, after_pooling, width
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None], persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD)[:, None, None], persistent=False)

    def early_features(self, views: Tensor) -> Tensor:
        """(views, 3, size, size) from 0 to 1, through the first layers."""
        return self.early((views - self.get_buffer("mean")) / self.get_buffer("std"))  # type: ignore[no-any-return]

    def descriptors(self, features: Tensor) -> Tensor:
        """(shapes, views, ...) early features to (shapes, width)."""
        maps = self.late(features.flatten(0, 1)).unflatten(0, features.shape[:2])
        return self.after_pooling(maps.amax(dim=1))  # type: ignore[no-any-return]

    def forward(self, views: Tensor) -> Tensor:
        """One shape's views to its (1, width) descriptor."""
        return self.after_pooling(self.late(self.early_features(views)).amax(dim=0, keepdim=True))  # type: ignore[no-any-return]


def build(backbone: str, weights: Path | None = None) -> MVCNN:
    """A ResNet with the hub's ImageNet weights, or AlexNet with those of a file or none."""
    if backbone == "alexnet":
        return _alexnet(weights)
    if backbone not in RESNETS or weights:
        raise UsageError(
            f"The backbone is alexnet, which may take a weights file, or one of: {', '.join(RESNETS)}."
        )
    from transformers import ResNetForImageClassification

    RESNETS[backbone].file("config.json")
    resnet = ResNetForImageClassification.from_pretrained(RESNETS[backbone].file().parent).resnet
    *first, last = resnet.encoder.stages
    pooling = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return MVCNN(
        nn.Sequential(resnet.embedder, *first), last, pooling, resnet.config.to_dict()["hidden_sizes"][-1]
    )


def _alexnet(weights: Path | None) -> MVCNN:
    """VDA's network: the views are pooled after conv5, and the descriptor is fc7."""
    layers: list[nn.Module] = []
    convolutions = [
        (3, 64, 11, 4, 2),
        (64, 192, 5, 1, 2),
        (192, 384, 3, 1, 1),
        (384, 256, 3, 1, 1),
        (256, 256, 3, 1, 1),
    ]
    for number, (inputs, outputs, kernel, stride, padding) in enumerate(convolutions):
        layers += [nn.Conv2d(inputs, outputs, kernel, stride, padding), nn.ReLU()]
        layers += [nn.MaxPool2d(3, 2)] * (number < 2)
    dense = [nn.Dropout(), nn.Linear(9216, 4096), nn.ReLU(), nn.Dropout(), nn.Linear(4096, 4096), nn.ReLU()]
    if weights:  # named as torchvision names them
        named = nn.ModuleDict({"features": nn.Sequential(*layers), "classifier": nn.Sequential(*dense)})
        try:
            state = (
                load_file(weights)
                if weights.suffix == ".safetensors"
                else torch.load(weights, "cpu", weights_only=True)
            )
            named.load_state_dict({name: state[name] for name in named.state_dict()})
        except Exception as error:
            raise UsageError(
                f"{weights} does not hold torchvision's AlexNet weights: {error!r:.200}"
            ) from None
    after_pooling = nn.Sequential(nn.MaxPool2d(3, 2), nn.Flatten(), *dense)
    return MVCNN(nn.Sequential(*layers[:6]), nn.Sequential(*layers[6:]), after_pooling, 4096)


def export(model: MVCNN, file: Path, size: int, cameras: str) -> None:
    """Write the network as ONNX, with the notes that `OnnxEncoder` reads."""
    import onnx

    unfinished = file.with_name(file.name + ".part")
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs one more package
        torch.onnx.export(
            model.cpu().eval(),
            (torch.zeros(2, 3, size, size),),
            unfinished,
            input_names=["views"],
            dynamic_axes={"views": {0: "views"}},
            dynamo=False,
        )
    graph = onnx.load(unfinished, "protobuf")
    onnx.helper.set_model_props(
        graph, {"mean": "0 0 0", "std": "1 1 1", "cameras": cameras, "pools_views": "true"}
    )
    onnx.save(graph, unfinished, "protobuf")
    move_into_place(unfinished, file)
