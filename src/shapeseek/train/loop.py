"""Training: draw each model once, learn from the cached views, and export.

MVCNN's softmax loss is kept. Departures: the logits are scaled cosines, because search compares by
cosine; AdamW replaces the two-stage SGD schedule; and each step sees a random half of the views.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save_file
from torch import Tensor, nn

from shapeseek.arrays import Array
from shapeseek.atomic import move_into_place
from shapeseek.describe.channels import draw
from shapeseek.describe.loading import fingerprint
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import Workers
from shapeseek.encode.devices import torch_device
from shapeseek.errors import ReadError, UsageError
from shapeseek.progress import Progress
from shapeseek.sources.location import Expected
from shapeseek.train.examples import Example
from shapeseek.train.mvcnn import MVCNN, build, export
from shapeseek.train.settings import Settings

CAMERAS = "ring12"
_LOGIT_SCALE = 16


@dataclass(frozen=True)
class Training:
    """How a run went."""

    models: int
    classes: int
    losses: list[float]
    """The mean loss of each epoch that this call ran."""
    resumed_after: int
    """The epochs that a checkpoint already held."""
    failed: dict[str, str]


def run(
    examples: Sequence[Example],
    out: Path,
    settings: Settings,
    device_name: str,
    progress: Progress,
) -> Training:
    """Train on (location, label) pairs. Work is kept in ``OUT.work``, where a later call resumes it."""
    if len({label for _, label in examples}) < 2:
        raise UsageError("Training needs models of at least two classes.")
    device, work = torch_device(device_name), out.with_name(out.name + ".work")
    if out.exists() and not work.exists():
        raise UsageError(f"{out} exists, and shapeseek never overwrites. Choose another name.")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = build(settings.backbone, Path(settings.weights) if settings.weights else None).to(device)
        work.mkdir(parents=True, exist_ok=True)
        job = _Run(model, settings, device, work, progress, len(examples) * (settings.epochs + 1))
        files, labels, failed = job.cache(examples if settings.epochs else [])
        losses, resumed_after = job.fit(files, labels) if settings.epochs else ([], 0)
    export(model, out, settings.size, CAMERAS)
    return Training(len(files), len(set(labels)), losses, resumed_after, failed)


@dataclass
class _Run:
    model: MVCNN
    settings: Settings
    device: torch.device
    work: Path
    progress: Progress
    total: int

    def cache(self, examples: Sequence[Example]) -> tuple[list[Path], list[str], dict[str, str]]:
        """A file for each model, of its pictures or of their features after the frozen layers."""
        settings, workers, kept, failed = self.settings, Workers(1), [], {}
        maker = _fingerprint([settings.backbone, settings.weights, settings.layers, settings.size])
        unpacker = Unpacker(workers)
        self.model.eval()
        for done, (locate, label) in enumerate(examples, start=1):
            location = locate()
            try:
                with unpacker.opened(location) as ready:
                    expected = Expected(workers.call(fingerprint, ready, False).digest, False)
                    file = self.work / f"{maker}-{expected.digest}.npy"
                    drawing = replace(ready, expected=expected)
                    held = None if file.exists() else workers.call(draw, drawing, CAMERAS, settings.size)
                if held is not None:
                    if settings.layers == "last":
                        with torch.no_grad():
                            held = self._early(held).half().cpu().numpy()
                    np.save(self.work / "unfinished.npy", held)
                    move_into_place(self.work / "unfinished.npy", file)
                kept.append((file, label))
            except ReadError as error:
                failed[location.name] = str(error)
            self.progress(done, self.total)
        workers.close()
        if examples and not kept:
            raise UsageError(f"None of the models could be read. The first: {next(iter(failed.items()))}")
        kept.sort()
        return [file for file, _ in kept], [label for _, label in kept], failed

    def fit(self, files: list[Path], labels: list[str]) -> tuple[list[float], int]:
        settings, model = self.settings, self.model
        names, classes = np.unique(labels, return_inverse=True)
        classifier = nn.Linear(model.width, len(names), bias=False).to(self.device)
        tuned = nn.ModuleList(
            [classifier, model.late, model.after_pooling] + [model.early] * (settings.layers == "all")
        )
        optimiser = torch.optim.AdamW(tuned.parameters(), weight_decay=0.05)
        identity = _fingerprint([asdict(settings), [file.name for file in files], labels])
        checkpoint = self.work / f"checkpoint-{identity}.safetensors"
        first = _restore(checkpoint, tuned, optimiser)
        losses, steps = [], math.ceil(len(files) / settings.shapes_a_step)
        tuned.train()
        for epoch in range(first, settings.epochs):
            # Seeded by the epoch, so a resumed run takes the same steps as an unbroken one.
            random, summed, done = np.random.default_rng(epoch), 0.0, (epoch + 1) * len(files)
            torch.manual_seed(epoch)
            for step, batch in enumerate(np.array_split(random.permutation(len(files)), steps)):
                share = (epoch * steps + step + 0.5) / (settings.epochs * steps)
                optimiser.param_groups[0]["lr"] = settings.learning_rate * min(10 * share, (1 - share) / 0.9)
                held = [np.load(files[shape], "r")[random.integers(2) :: 2] for shape in batch]
                directions = nn.functional.normalize(model.descriptors(self._features(np.array(held))))
                logits = _LOGIT_SCALE * directions @ nn.functional.normalize(classifier.weight).T
                loss = nn.functional.cross_entropy(logits, torch.tensor(classes[batch], device=self.device))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                summed, done = summed + loss.item(), done + len(batch)
                self.progress(done, self.total)
            losses.append(summed / steps)
            _save(checkpoint, tuned, optimiser, epoch + 1)
        return losses, first

    def _features(self, held: Array) -> Tensor:
        if self.settings.layers == "last":
            return torch.from_numpy(held).to(self.device).float()
        return torch.unflatten(self._early(np.concatenate(held)), 0, held.shape[:2])

    def _early(self, images: Array) -> Tensor:
        return self.model.early_features(torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2) / 255)


def _fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _save(file: Path, tuned: nn.Module, optimiser: torch.optim.Optimizer, epochs: int) -> None:
    state = {"epochs": torch.tensor(epochs)} | tuned.state_dict(prefix="model.")
    for number, moments in optimiser.state_dict()["state"].items():
        state |= {f"optimiser.{number}.{name}": value for name, value in moments.items()}
    save_file({name: value.contiguous() for name, value in state.items()}, file.with_suffix(".part"))
    move_into_place(file.with_suffix(".part"), file)


def _restore(file: Path, tuned: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Load a checkpoint if there is one. Returns the epochs done."""
    if not file.exists():
        return 0
    state = load(file.read_bytes())  # not mapped, or Windows would not let the next epoch replace it
    tuned.load_state_dict({name: state[f"model.{name}"] for name in tuned.state_dict()})
    moments: dict[int, dict[str, Tensor]] = {}
    for key, value in state.items():
        if key.startswith("optimiser."):
            _, number, name = key.split(".")
            moments.setdefault(int(number), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return int(state["epochs"])
