"""Files that are of use on their own: a part alone, or a model with all that it names. For workers."""

import contextlib
import os
import posixpath
import zipfile
from collections.abc import Iterable, Iterator

from shapeseek.describe.loading import (
    companions_named,
    in_millimetres,
    load_model,
    load_photos,
    read_bytes,
    shape_in,
)
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.contents import content_of
from shapeseek.formats.kinds import PICTURE_SUFFIXES, STEP_SUFFIXES, TEXTURED_SUFFIXES, suffix_of
from shapeseek.sources.location import Location
from shapeseek.sources.members import clean_name

# A model could name any file as its buffer or texture, and must not carry a document out that way.
_COMPANION_SUFFIXES = (
    PICTURE_SUFFIXES
    | STEP_SUFFIXES
    | set(".bin .glbin .glbuf .mtl .tga .dds .ktx .ktx2 .basis .exr .hdr".split())
)


def write_part(location: Location, destination: str) -> None:
    """As a binary STL in millimetres, less the collapsed faces that a slicer would take for holes."""
    from shapeseek.formats.stl import stl_bytes
    from shapeseek.geometry.mesh import Mesh

    assert location.expected
    model = load_model(location, location.expected.colour)
    part = Mesh.welded(in_millimetres(shape_in(model, location.part), model.unit_mm))
    with open(destination, "wb") as file:
        file.write(stl_bytes(part.vertices[part.faces]))


def write_bundle(location: Location, destination: str) -> bool:
    """Zip a model with its companions, or a set of photos. False, and no zip, for a model that has none."""
    if location.pictures:
        _write_zip(load_photos(location), destination)
        return True
    data = read_bytes(location)[0]
    companions = companions_named(location, data, colour=False)
    for name, place in companions.places.items():
        if not _may_go_along(location, place):
            raise ReadError(
                f"its geometry is in {name}, which is not the kind of file that goes with a model"
            )
    if location.suffix in TEXTURED_SUFFIXES:
        for name in _paint_of(location, data, companions):
            if suffix_of(name.strip('"')) in _COMPANION_SUFFIXES:
                with contextlib.suppress(ReadError):
                    companions[name]
    if companions.trouble:
        raise companions.trouble
    own = os.path.basename(location.name)
    by_place = {
        place: name
        for name, place in companions.places.items()
        if place != own and _may_go_along(location, place)
    }
    if not by_place:
        return False
    # Enough of the folders above the model that every way which leads upwards stays inside the zip.
    height = max(place.split("/").count("..") for place in by_place)
    folder = "/".join(location.name.replace(os.sep, "/").split("/")[-1 - height : -1])

    def files() -> Iterator[tuple[str, bytes]]:
        yield posixpath.join(folder, own), data
        for place, name in by_place.items():
            yield posixpath.normpath(posixpath.join(folder, place)), companions[name]

    _write_zip(files(), destination)
    return True


def _may_go_along(location: Location, place: str) -> bool:
    """A link counts as what it leads to, unless the model is one too, as in a store of nameless files."""
    if not (location.member or os.path.islink(location.path)):
        place = os.path.realpath(os.path.join(os.path.dirname(location.path), place))
    return suffix_of(place) in _COMPANION_SUFFIXES


def _paint_of(location: Location, data: bytes, companions: Companions) -> Iterator[str]:
    """The names of its materials and textures. OBJ and glTF have more kinds than their readers fetch."""
    from shapeseek.formats.gltf_buffers import Document
    from shapeseek.formats.obj import libraries_in, textures_in

    try:
        text, suffix = content_of(data, location.suffix)
    except ReadError:
        return
    if suffix == ".obj":
        for library in libraries_in(text):
            yield library
            if library in companions.places:
                # Programs differ in whether a texture is named from the model's folder or the library's.
                folder = posixpath.dirname(companions.places[library])
                for texture in textures_in(companions[library]):
                    yield from dict.fromkeys([texture, posixpath.join(folder, texture)])
    elif suffix in {".gltf", ".glb"}:
        with contextlib.suppress(ReadError, ValueError, TypeError, AttributeError):
            images = Document(text, companions).json.get("images", [])
            yield from (image["uri"] for image in images if "uri" in image)
    else:
        yield from companions_named(location, data, colour=True).places


def _write_zip(files: Iterable[tuple[str, bytes]], destination: str) -> None:
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files:
            archive.writestr(clean_name(name), data)
