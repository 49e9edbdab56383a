"""Record what the installed version writes, for tests/test_releases.py. Run it once for each release.

uv run python scripts/pin_release.py tests/releases/VERSION.zip

The archive holds a small generated library, its index, that index's answers, and each recipe's vectors.
"""

import json
import shutil
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from shapeseek import Index
from shapeseek.demo import generate
from shapeseek.formats import read_shape
from shapeseek.render import camera_array, render

RECIPES = {
    "fast": {"preset": "fast"},
    "default": {"preset": "default"},
    "accurate": {"preset": "accurate"},
    "colour": {"preset": "fast", "colour": True},
    "resnet18": {"encoder": "resnet18"},
}


def write_library(library, designs):
    for name in "chair_1 chair_2 table_1 table_2".split():
        (folder := library / "furniture" / name[:-2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(designs[name], folder)

    (mixed := library / "mixed").mkdir()
    plate = trimesh.Scene()
    solids = {"block": trimesh.creation.box([10, 20, 30]), "pin": trimesh.creation.cylinder(4, 12, 12)}
    for place, (name, solid) in enumerate(solids.items()):
        plate.add_geometry(
            solid, name, name, transform=trimesh.transformations.translation_matrix([40 * place, 0, 0])
        )
    plate.export(mixed / "plate.3mf")
    with zipfile.ZipFile(mixed / "pack.zip", "w") as archive:
        archive.write(designs["house_1"], "town/house.stl")
        archive.write(designs["chair_1"], "seat.stl")
        archive.writestr("scene.blend", b"BLENDER")
    with tarfile.open(mixed / "pack.tar.gz", "w:gz") as archive:
        archive.add(designs["house_2"], "cottage.stl")
    for name, data in trimesh.creation.box([1, 2, 5]).export(file_type="gltf").items():
        (mixed / name).write_bytes(data)
    (mixed / "empty.stl").touch()

    write_photos(library / "photos/house", designs["house_1"])


def write_photos(folder, model):
    folder.mkdir(parents=True)
    for number, image in enumerate(render(read_shape(model), camera_array("quad")[:2]).images):
        Image.fromarray(image).save(folder / f"{number}.png")


def write_index(folder, library):
    with Index(folder, preset="fast") as index:
        index.add(library / "furniture", collection="furniture", up="z")
        index.add(library / "mixed", collection="mixed")
        index.add(library / "photos", collection="photos")
        index.add_vectors(["v1", "v2"], np.random.default_rng(0).normal(size=(2, 3, 384)), "ready")
        index.adapt("furniture", "mixed", "folders")
        items = index.items()
        questions = [{"query": item.id} for item in items]
        questions += [{"query": item.id, "collection": "furniture"} for item in index.items("mixed")]
        return {
            "library": str(library),
            "status": asdict(index.status()),
            "items": [asdict(item) for item in items],
            "sums": [float(np.abs(index.vectors(item.id)).sum()) for item in items],
            "thumbnails": [len(index.thumbnail(item.id) or b"") for item in items],
            "searches": [
                (question, {hit.id: hit.score for hit in index.search(**question, k=99)})
                for question in questions
            ],
            "duplicates": [[item.id for item in group.items] for group in index.duplicates()],
        }


def write_golden(folder, designs, work):
    """An upright model, one that lies askew, a painted one, a cloud and a photo set."""
    (models := folder / "models").mkdir(parents=True)
    shutil.copy(designs["chair_1"], models / "upright.stl")
    turn = trimesh.transformations.rotation_matrix(1, [1, 2, 3])
    trimesh.load_mesh(designs["house_1"]).apply_transform(turn).export(models / "askew.stl")
    painted = trimesh.load_mesh(designs["table_1"])
    painted.visual.vertex_colors = np.where(painted.vertices[:, :1] > 0, [200, 30, 30], [30, 30, 200]).astype(
        np.uint8
    )
    painted.export(models / "painted.ply")
    points = trimesh.sample.sample_surface(trimesh.load_mesh(designs["mug_1"]), 1500, seed=0)[0]
    np.savetxt(models / "cloud.xyz", points, "%.2f")
    write_photos(folder / "photos", designs["table_1"])
    for name, options in RECIPES.items():
        with Index(work / name, **options) as index:
            index.add(models, folder / "photos")
            vectors = {item.name: index.vectors(item.id).astype(np.float16) for item in index.items()}
            np.savez(folder / f"{name}.npz", **vectors)
            (folder / f"{name}.json").write_text(
                json.dumps({"options": options, "recipe": asdict(index.recipe)})
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="release-") as temporary:
        work = Path(temporary)
        pinned, designs = work / "pinned", {path.stem: path for path in generate(work / "designs", each=2)}
        write_library(pinned / "library", designs)
        answers = write_index(pinned / "index", pinned / "library")
        (pinned / "answers.json").write_text(json.dumps(answers))
        write_golden(pinned / "golden", designs, work)
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", pinned)
