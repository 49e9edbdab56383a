"""Pieces of models as people come by them. None keeps a triangle of its source."""

import numpy as np
import trimesh
from measure import random_turn

from shapeseek.formats import Shape
from shapeseek.render import raster


def cut(mesh, share, random):
    """The share of the surface that lies on one side of a random plane."""
    normal = random_turn(random)[0]
    heights = trimesh.sample.sample_surface(mesh, 4000, seed=random)[0] @ normal
    origin = normal * np.quantile(heights, 1 - share)
    vertices, faces, _ = trimesh.intersections.slice_faces_plane(mesh.vertices, mesh.faces, normal, origin)
    return trimesh.Trimesh(vertices, faces, process=False), normal, origin


def resampled(mesh, random, count=8000):
    return Shape(trimesh.sample.sample_surface(mesh, count, seed=random)[0])


def broken(mesh, share, random, count=8000):
    """Points on a solid piece, and so on the face where it was cut too."""
    from shapeseek.geometry.solid import Solid

    piece, normal, origin = cut(mesh, share, random)
    reach, density = mesh.scale, count / piece.area
    across = np.linalg.svd(normal[None])[2][1:]
    middle = mesh.bounds.mean(axis=0)
    middle = middle - normal * ((middle - origin) @ normal)
    plane = middle + random.uniform(-0.5, 0.5, (min(int(density * reach**2), 10**6), 2)) * reach @ across
    inside = Solid(Shape(np.array(mesh.vertices), np.array(mesh.faces))).surface.encloses(plane)
    return Shape(np.vstack([resampled(piece, random, count).vertices, plane[inside]]))


def remeshed(mesh, random):
    """New triangles, about 150 across, whose corners lie near the surface."""
    step = mesh.scale / 150
    vertices, faces = trimesh.remesh.subdivide_to_size(mesh.vertices, mesh.faces, 1.5 * step, max_iter=12)
    cells = np.unique(np.floor(vertices @ random_turn(random) / step), axis=0, return_inverse=True)[1].ravel()
    means = np.column_stack([np.bincount(cells, axis) for axis in vertices.T]) / np.bincount(cells)[:, None]
    result = trimesh.Trimesh(means, cells[faces], process=False)
    result.update_faces(result.nondegenerate_faces() & result.unique_faces())
    return Shape(np.array(result.vertices), np.array(result.faces))


def scan(mesh, random, across=128, noise=0.05):
    """What a depth camera sees from one side: bare points, with noise in millimetres."""
    vertices = mesh.vertices @ random_turn(random).T
    low, step = vertices.min(axis=0), np.ptp(vertices[:, :2], axis=0).max() / across
    screen = np.float32((vertices - low) / step + [0, 0, 1])
    face_at, depth = raster.rasterise(screen, np.array(mesh.faces, np.int32), across)
    rows, columns = np.nonzero(face_at >= 0)
    points = np.column_stack([columns + 0.5, rows + 0.5, depth[rows, columns]]) * step
    return Shape(points + random.normal(0, noise, points.shape))


def moved(shape, random):
    return Shape(np.float32(shape.vertices @ random_turn(random).T + random.uniform(-50, 50, 3)), shape.faces)


KINDS = {
    "halves": lambda mesh, random: resampled(cut(mesh, 1 / 2, random)[0], random),
    "halves, remeshed": lambda mesh, random: remeshed(cut(mesh, 1 / 2, random)[0], random),
    "halves, with the cut face": lambda mesh, random: broken(mesh, 1 / 2, random),
    "thirds": lambda mesh, random: resampled(cut(mesh, 1 / 3, random)[0], random),
    "thirds, with the cut face": lambda mesh, random: broken(mesh, 1 / 3, random),
    "one-sided scans": scan,
}
