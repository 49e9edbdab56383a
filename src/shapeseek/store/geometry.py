"""The geometry channel in the store. A format-1 index, which lacks its tables, has nothing measured."""

import json
from collections.abc import Iterable, Iterator

from shapeseek.geometry.channel import VERSION, Geometry, SmallMesh
from shapeseek.geometry.pair_tables import Pairs
from shapeseek.store.database import Database
from shapeseek.store.schema import LISTED

_UNMEASURED = f"""SELECT key FROM contents WHERE signature_lead IS NOT NULL
    AND key NOT IN (SELECT content FROM geometry WHERE version = {VERSION})"""
# Only what has a signature has geometry. Two counts take a tenth of the time of the list.
_COUNT_UNMEASURED = f"""SELECT (SELECT count(*) FROM contents WHERE signature_lead IS NOT NULL)
    - (SELECT count(*) FROM geometry WHERE version = {VERSION})"""
_FACTS = ("box_mm", "holes_mm", "hole_counts", "volume_mm3")
_BATCH = 500
FORMS_CAME_LATE = "forms came late"
"""A setting: items that rankers may have seen without their forms have gained them."""
# However large the index, only this many on either side of a radius are looked at.
_MOST_OF_A_SIZE = 1500


class GeometryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, content: int, geometry: Geometry) -> None:
        """For the writer, in its transaction."""
        rows, pairs, mesh = self._database.rows, geometry.pairs, geometry.mesh
        sizes = geometry.radius, pairs.diameter, pairs.area, geometry.triangles, geometry.flaws
        rows("INSERT OR REPLACE INTO geometry VALUES (?, ?, ?, ?, ?, ?, ?)", content, VERSION, *sizes)
        rows("INSERT OR REPLACE INTO pairs VALUES (?, ?)", content, pairs.table)
        rows("INSERT OR REPLACE INTO forms VALUES (?, ?)", content, geometry.form)
        values = content, json.dumps(mesh.centre), mesh.blur, mesh.data
        rows("INSERT OR REPLACE INTO meshes VALUES (?, ?, ?, ?)", *values)
        rows(
            "UPDATE contents SET facts = json_patch(facts, ?) WHERE key = ?",
            json.dumps(geometry.facts),
            content,
        )
        for table in "boxes", "holes":
            rows(f"DELETE FROM {table} WHERE content = ?", content)
        for sides in geometry.boxes:
            rows("INSERT INTO boxes VALUES (?, ?, ?, ?)", content, *sides)
        for hole in zip(geometry.facts["holes_mm"], geometry.facts["hole_counts"], strict=True):
            rows("INSERT INTO holes VALUES (?, ?, ?)", content, *hole)

    def of(self, content: int) -> Geometry | None:
        sql = f"""SELECT facts, radius, triangles, flaws FROM geometry JOIN contents ON key = content
            WHERE content = ? AND version = {VERSION}"""
        row = self._database.rows(sql, int(content)).fetchone() if self._exists else None
        if row is None:
            return None
        text, radius, triangles, flaws = row
        stored = json.loads(text)
        facts = {name: stored.get(name) for name in _FACTS}
        boxes = self._database.rows("SELECT a, b, c FROM boxes WHERE content = ?", int(content)).fetchall()
        pairs, mesh = self.pairs([content])[content], self.mesh(content)
        return Geometry(radius, triangles, flaws, pairs, mesh, facts, boxes, self.form(content))

    def count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM geometry")) if self._exists else 0

    def form(self, content: int) -> bytes:
        """Empty if it has none."""
        if self._database.version < 4:
            return b""
        return self._database.value("SELECT data FROM forms WHERE content = ?", int(content)) or b""

    def mesh(self, content: int) -> SmallMesh:
        sql = "SELECT data, centre, blur FROM meshes WHERE content = ?"
        data, centre, blur = self._database.rows(sql, int(content)).fetchone()
        return SmallMesh(data, tuple(json.loads(centre)), blur)

    def pairs(self, contents: Iterable[int]) -> dict[int, Pairs]:
        """Of those that are measured."""
        sql = f"""SELECT content, data, diameter, area FROM geometry JOIN pairs USING (content)
            WHERE +version = {VERSION} AND content {LISTED}"""
        rows = self._database.rows(sql, json.dumps(list(map(int, contents)))) if self._exists else ()
        return {content: Pairs(*rest) for content, *rest in rows}

    def pairs_from(self, diameter: float, area: float, clouds: bool) -> Iterator[dict[int, Pairs]]:
        """Of all that are at least this large, a batch at a time."""
        sql = f"""SELECT content, data, diameter, area FROM geometry CROSS JOIN pairs USING (content)
            WHERE +version = {VERSION} AND diameter >= ? AND area >= ? AND triangles >= ?"""
        rows = self._database.rows(sql, diameter, area, int(not clouds)) if self._exists else None
        while rows and (batch := rows.fetchmany(_BATCH)):
            yield {content: Pairs(*rest) for content, *rest in batch}

    def of_about_the_size(self, geometry: Geometry, within: float, count: int) -> list[int]:
        """Those closest in radius, diameter and area together, of a radius within a factor."""
        side = f"SELECT content, radius, diameter, area FROM geometry WHERE version = {VERSION}"
        sql = f"""SELECT content FROM (SELECT content,
            abs(radius / ?1 - 1) + abs(diameter / ?2 - 1) / 2 + abs(area / ?3 - 1) / 2 AS gap FROM (
            SELECT * FROM ({side} AND radius BETWEEN ?1 AND ?1 * ?4 ORDER BY radius LIMIT ?6) UNION ALL
            SELECT * FROM ({side} AND radius < ?1 AND radius > ?1 / ?4 ORDER BY radius DESC LIMIT ?6))
            ORDER BY gap LIMIT ?5) CROSS JOIN contents ON key = content ORDER BY gap, digest, part"""
        sizes = geometry.radius, geometry.pairs.diameter, geometry.pairs.area, within, count, _MOST_OF_A_SIZE
        return [content for (content,) in self._database.rows(sql, *sizes)] if self._exists else []

    def qualities(self, contents: Iterable[int]) -> dict[int, tuple[bool, int]]:
        """Whether each is free of flaws, and its triangles."""
        sql = f"SELECT content, flaws, triangles FROM geometry WHERE content {LISTED}"
        rows = self._database.rows(sql, json.dumps(list(contents))) if self._exists else ()
        return {content: (not flaws, triangles) for content, flaws, triangles in rows}

    def is_wanting(self, digest: str) -> bool:
        """Whether some stored part of a file is not measured."""
        sql = f"""SELECT 1 FROM contents WHERE digest = ? AND signature IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM geometry WHERE content = key AND version = {VERSION})"""
        return bool(self._database.value(sql, digest))

    def unmeasured(self) -> int:
        """How many items have looks but no geometry."""
        if self._exists and not self._database.value(_COUNT_UNMEASURED):
            return 0
        contents = (
            _UNMEASURED if self._exists else "SELECT key FROM contents WHERE signature_lead IS NOT NULL"
        )
        return int(self._database.value(f"SELECT count(*) FROM items WHERE content IN ({contents})"))

    def unmeasured_files(self, collection: str) -> set[bytes]:
        """The paths of the files that have such items. For the writer."""
        sql = f"""SELECT path FROM items CROSS JOIN files ON files.key = file
            WHERE content IN ({_UNMEASURED}) AND +items.collection = ?"""
        return {path for (path,) in self._database.rows(sql, collection)}

    @property
    def _exists(self) -> bool:
        return self._database.version > 1
