# /// script
# requires-python = ">=3.14"
# dependencies = ["numpy", "pillow", "pyopengl>=3.1.7", "pyrender", "torch", "transformers", "trimesh"]
#
# [tool.uv]
# override-dependencies = ["pyopengl>=3.1.7"]
# ///
"""The script that people write instead: trimesh, pyrender and transformers.

DINOv2-small on 12 views at 224 pixels, averaged. It draws through Mesa's EGL, because pyrender's
OSMesa route leaks about 38 MB a model.

    python benchmarks/peer.py FOLDER OUT.npz
"""

import os
import sys
from pathlib import Path

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
os.environ.setdefault("EGL_PLATFORM", "surfaceless")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import numpy as np
import pyrender
import torch
import trimesh
from transformers import AutoModel

MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]


def camera_pose(azimuth, elevation=np.pi / 6, distance=2.7):
    back = np.array(
        [np.cos(elevation) * np.sin(azimuth), np.sin(elevation), np.cos(elevation) * np.cos(azimuth)]
    )
    right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(back, right), back, back * distance])
    return pose


def render(path, renderer):
    mesh = trimesh.load(path, force="mesh")
    mesh.apply_translation(-mesh.bounds.mean(axis=0))
    mesh.apply_scale(1 / np.linalg.norm(mesh.vertices, axis=1).max())
    # Real meshes wind their faces both ways, so each face is drawn with its reverse.
    mesh = trimesh.Trimesh(mesh.vertices, np.vstack([mesh.faces, mesh.faces[:, ::-1]]), process=False)
    grey = pyrender.MetallicRoughnessMaterial(baseColorFactor=[0.5, 0.5, 0.5, 1], metallicFactor=0)
    scene = pyrender.Scene(bg_color=[1.0, 1.0, 1.0], ambient_light=[0.05] * 3)
    scene.add(pyrender.Mesh.from_trimesh(mesh, smooth=False, material=grey))
    camera = scene.add(pyrender.PerspectiveCamera(yfov=np.pi / 4))
    scene.add(pyrender.DirectionalLight(intensity=3.0), parent_node=camera)
    views = []
    for azimuth in np.arange(12) * np.pi / 6:
        scene.set_pose(camera, camera_pose(azimuth))
        views.append(renderer.render(scene)[0])
    return np.stack(views)


def main(folder, out):
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    renderer = pyrender.OffscreenRenderer(224, 224)
    paths = sorted(p for p in Path(folder).resolve().rglob("*") if p.suffix in {".off", ".obj", ".stl"})
    vectors = []
    for path in paths:
        pixels = torch.from_numpy(render(path, renderer)).permute(0, 3, 1, 2) / 255
        with torch.inference_mode():
            views = model(pixel_values=(pixels - MEAN) / STD).pooler_output
        vectors.append(torch.nn.functional.normalize(views).mean(dim=0).numpy())
    np.savez(out, paths=[str(path) for path in paths], vectors=vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
