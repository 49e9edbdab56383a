"""Collada polygons with holes, as SketchUp writes them. Assimp reads none, so they are cut up first."""

from xml.etree import ElementTree

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.polygons import triangulate_with_holes


def without_holes(data: bytes) -> bytes:
    """The same document with each ``<ph>`` as triangles."""
    if b"<ph>" not in data:
        return data
    try:
        root = ElementTree.fromstring(data)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        by_id = {f"#{element.get('id')}": element for element in root.iter()}
        for polygons in root.findall(".//polygons[ph]"):
            _cut_up(polygons, by_id)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ReadError(f"not a valid Collada file: {error}") from error
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _cut_up(polygons: ElementTree.Element, by_id: dict[str, ElementTree.Element]) -> None:
    """A corner is a row of indices, one for each input. That of ``VERTEX`` says where it is."""
    width = 1 + max(int(each.get("offset", 0)) for each in polygons.findall("input"))
    vertex = polygons.findall("input[@semantic='VERTEX']")[0]
    position = by_id[vertex.attrib["source"]].findall("input[@semantic='POSITION']")[0]
    points = _points(by_id[position.attrib["source"]])
    children = []
    for child in polygons:
        if child.tag != "ph":
            children.append(child)
            continue
        rings = [np.array((ring.text or "").split(), np.int64).reshape(-1, width) for ring in child]
        corners = np.vstack(rings)
        places = points[corners[:, int(vertex.get("offset", 0))]]
        for triangle in corners[triangulate_with_holes(places, [len(ring) for ring in rings])]:
            children.append(plain := ElementTree.Element("p"))
            plain.text = " ".join(map(str, triangle.ravel()))
    polygons[:] = children
    polygons.set("count", str(len(polygons.findall("p"))))


def _points(source: ElementTree.Element) -> Array:
    layout = source.findall(".//accessor")[0]
    numbers = np.array(source.findtext("float_array", "").split(), float)[int(layout.get("offset", 0)) :]
    return numbers.reshape(-1, int(layout.get("stride", 3)))[:, [0, 1, 2]]
