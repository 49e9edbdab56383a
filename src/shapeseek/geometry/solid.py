"""A shape in millimetres, with all that comparing it needs. Each thing is worked out on first use."""

from functools import cached_property

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.formats import Shape
from shapeseek.geometry.chords import chord_errors, creases
from shapeseek.geometry.closest import Surface
from shapeseek.geometry.clouds import Patches, patches
from shapeseek.geometry.cylinders import ARC_COLUMNS, Cylinders, cylinders
from shapeseek.geometry.framing import without_strays
from shapeseek.geometry.mesh import CROWDED, Mesh
from shapeseek.geometry.signature import moments
from shapeseek.geometry.surface import placed_samples

# CAD systems place the vertices of curved faces only this well.
_VERTEX_ERROR, _VERTEX_ERROR_MM = 7e-4, 0.02
_MOST_PATCHES = 6000
_TETRAHEDRON = unit(np.array([[1, 1.1, 1.2], [1.2, -1, -1.1], [-1.1, 1.2, -1], [-1, -1.2, 1.1]]))


class Solid:
    """``blur`` is how far a simplified shape may be from the real one."""

    def __init__(self, shape: Shape, blur: float = 0) -> None:
        self.is_cloud, self._blur = shape.is_cloud, blur
        if shape.is_cloud:
            self.shape = Shape(np.ascontiguousarray(shape.vertices, np.float64))
        else:
            self.mesh = Mesh.welded(shape)
            self.shape = Shape(self.mesh.vertices, self.mesh.faces)
        self.bulk = without_strays(self.shape)
        """Strays must match like the rest, but do not count toward the size."""
        self._masses, self.centre, second, _, _ = moments(self.bulk)
        values, self.axes = np.linalg.eigh(second)
        self.spreads = np.sqrt(np.maximum(values, 0))
        """The standard deviations along the principal axes, the least first."""
        self.radius = float(np.linalg.norm(self.spreads))
        self.diameter = 2 * float(np.linalg.norm(self.bulk.vertices - self.centre, axis=1).max())
        """Of the sphere about the centroid that holds it."""

    @property
    def area(self) -> float:
        return self._patches.area if self.is_cloud else float(self._masses.sum())

    @property
    def volume(self) -> float | None:
        return None if self.is_cloud else self.mesh.volume

    @property
    def bodies(self) -> int:
        return 0 if self.is_cloud else len(self.mesh.shell_boxes)

    @cached_property
    def flaws(self) -> int:
        return 0 if self.is_cloud else self.mesh.flaws

    @cached_property
    def extent(self) -> float:
        """As `diameter`, less a cloud's outliers."""
        if not self.is_cloud:
            return self.diameter
        reach = float(np.linalg.norm(self._patches.points - self.centre, axis=1).max())
        return min(2 * reach, self.diameter) or self.diameter

    @property
    def noise(self) -> float:
        """How far its probes may be from the true surface, apart from chord error."""
        scatter = 2.5 * self._patches.noise if self.is_cloud else 0
        return self._blur + min(scatter, self.diameter / 10)

    @property
    def bulk_mesh(self) -> Mesh:
        return self.mesh if self.bulk is self.shape else Mesh(self.bulk.vertices, self.bulk.faces)

    @cached_property
    def surface(self) -> Surface:
        """Exactly what the file holds: triangles, or bare points."""
        if not self.is_cloud:
            return Surface(self.mesh.vertices, self.mesh.faces, self.mesh.outward_normals, self._errors)
        points = self.shape.vertices
        corners = np.arange(len(points), dtype=np.int32)[:, None].repeat(3, axis=1)
        return Surface(points, corners, np.zeros_like(points), np.zeros(len(points)))

    @cached_property
    def skin(self) -> Surface:
        """As `surface`, but a cloud has a small triangle at each point, so that it has no gaps."""
        if not self.is_cloud:
            return self.surface
        points, normals, area, _ = self._patches
        along = unit(np.cross(normals, [0.83, 0.47, 0.29]))
        angles = np.radians([0, 120, 240])[:, None, None]
        spokes = np.cos(angles) * along + np.sin(angles) * np.cross(normals, along)
        corners = (points + 2 * np.sqrt(area / len(points)) * spokes).swapaxes(0, 1).reshape(-1, 3)
        faces = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
        return Surface(corners, faces, np.ascontiguousarray(normals), np.zeros(len(points)))

    @cached_property
    def cylinders(self) -> Cylinders:
        if self.is_cloud:
            return Cylinders.of(np.empty((0, ARC_COLUMNS)))
        return cylinders(self.mesh)

    def mirrored(self) -> Solid:
        """Its image, with x negated."""
        return Solid(Shape(self.shape.vertices * [-1, 1, 1], self.shape.faces), self._blur)

    def probes(self, count: int) -> Array:
        """(at most count, 7), spread by area: a point, its normal and its chord error."""
        if self.is_cloud:
            points, normals = self._patches.points[:count], self._patches.normals[:count]
            return np.column_stack([points, normals, np.zeros(len(points))])
        points, faces = placed_samples(self.shape, count, self.mesh.areas)
        probes = np.column_stack([points, self.mesh.outward_normals[faces], self._errors[faces]])
        return np.random.default_rng(0).permutation(probes)

    @cached_property
    def checkpoints(self) -> Array:
        """Probes that leave out no feature, however small, in no order. A vertex has next to no error."""
        probes = bare(self.shape.vertices)
        if not self.is_cloud:
            probes[:, 6] = np.minimum(self._at_vertices, min(_VERTEX_ERROR * self.diameter, _VERTEX_ERROR_MM))
            corners = self.mesh.vertices[self.mesh.faces]
            sides = np.roll(corners, -1, axis=1) - corners
            widths = 2 * self.mesh.areas / np.sqrt(np.einsum("fcx,fcx->fc", sides, sides).max(axis=1))
            is_sliver = widths < np.maximum(self._errors, 1e-4 * self.diameter)  # it may lean any way
            facts = np.column_stack([self.mesh.normals * ~is_sliver[:, None], self.leeways])
            spread, faces = placed_samples(self.shape, 3000, self.mesh.areas)
            # A crease must meet a crease, even where the rest of its face is out of sight.
            creased, corner = np.nonzero(creases(self.mesh) & ~is_sliver[:, None])
            points = [spread, corners.mean(axis=1), corners[creased, corner] + sides[creased, corner] / 2]
            rows = np.concatenate([faces, np.arange(len(corners)), creased])
            probes = np.vstack([probes, np.column_stack([np.vstack(points), facts[rows]])])
        return probes[np.random.default_rng(0).permutation(len(probes))]

    @property
    def coarseness(self) -> float:
        """The mean chord error."""
        return 0 if self.is_cloud else float(self._errors @ self.mesh.areas / self.mesh.areas.sum())

    @cached_property
    def leeways(self) -> Array:
        """The chord error of a point within each face. A flat face is exact, but its outline is no better
        than the curved faces along it."""
        return np.asarray(self._at_vertices[self.mesh.faces].max(axis=1))

    @cached_property
    def has_joins(self) -> bool:
        """Whether it is a solid of several bodies, which may have faces between them."""
        return self.volume is not None and (len(self.mesh.shell_boxes) > 1 or CROWDED in self.mesh.across)

    @cached_property
    def has_an_insert(self) -> bool:
        """Whether one of its bodies lies wholly inside another."""
        if not self.has_joins:
            return False
        mesh, spread = self.mesh, np.arange(0, len(self.mesh.faces), len(self.mesh.faces) // 3000 + 1)
        is_bare = ~self.buries(mesh.vertices[mesh.faces[spread]].mean(axis=1), 1e-4 * self.diameter)
        shells = mesh.shells[spread]
        return bool(mesh.closed_shells[np.setdiff1d(shells, shells[is_bare])].any())

    def buries(self, points: Array, depth: float) -> Array:
        """Whether there is material all round each point, as there is where two bodies meet."""
        is_buried = np.full(len(points), self.has_joins)
        for offset in _TETRAHEDRON:
            for side in depth * offset, -depth * offset:
                is_buried[is_buried] = self.surface.encloses(points[is_buried] + side)
        return is_buried

    @cached_property
    def _errors(self) -> Array:
        return chord_errors(self.mesh, self.diameter)

    @cached_property
    def _at_vertices(self) -> Array:
        errors = np.zeros(len(self.mesh.vertices))
        np.maximum.at(errors, self.mesh.faces.ravel(), self._errors.repeat(3))
        return errors

    @cached_property
    def _patches(self) -> Patches:
        return patches(self.bulk.vertices, _MOST_PATCHES)


def bare(points: Array) -> Array:
    """As probes with no normal and no chord error."""
    return np.column_stack([points, np.zeros((len(points), 4))])
