"""Bytes to a shape or a picture. Readers load on first use, to keep start-up quick."""

import os
from dataclasses import replace
from json import JSONDecodeError
from pathlib import Path
from xml.parsers.expat import ExpatError

import numpy as np

from shapeseek.errors import ReadError, Unreachable
from shapeseek.extras import require
from shapeseek.formats.companions import Companions, FolderCompanions
from shapeseek.formats.contents import content_of
from shapeseek.formats.damage import CUT_SHORT, GARBLED, ends_in_zeros, is_cut_short, was_sent_as_text
from shapeseek.formats.files import read_file
from shapeseek.formats.kinds import CAD_SUFFIXES, PACKED_SCENE_SUFFIXES, SHAPE_SUFFIXES, readable_suffixes
from shapeseek.formats.model import Model
from shapeseek.formats.shape import Paint, Shape, checked
from shapeseek.formats.zips import UNPACKING_ERRORS

__all__ = ["Model", "Paint", "Shape", "checked", "parse_model", "read_model", "read_shape"]

# These formats are trees of JSON or XML, in which any entry may be absent or of the wrong kind.
_TREE_SUFFIXES = {".gltf", ".glb", ".3mf"}
_MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)
_DAMAGED = (*UNPACKING_ERRORS, ExpatError)
# Their readers may give what there is of a file that is cut short, and not say so.
_READ_IN_PART = {".glb", ".3ds"}
_BINARY_SUFFIXES = {".glb", ".3mf", ".3dxml", ".fbx", ".3ds", ".drc"}
_PLATE_SUFFIXES = {".stl", ".obj", ".ply"}
_CAD_ADVICE = " but STEP or IGES, which the cad extra reads"


def read_model(path: str | os.PathLike[str], colour: bool = False) -> Model:
    """Read a model file with its unit and parts. Colour and texture are read only on request.

    Raises `ReadError` unless the result has finite coordinates and some extent.
    """
    file = Path(path)
    return parse_model(
        read_file(file)[0], file.suffix.lower(), FolderCompanions(file.parent, model=file), colour
    )


def read_shape(path: str | os.PathLike[str], colour: bool = False) -> Shape:
    """Read a model file as one shape."""
    return read_model(path, colour).shape


def parse_model(
    data: bytes, suffix: str, companions: Companions, colour: bool = False, coarse: bool = False
) -> Model:
    """As `read_model`, from bytes. ``coarse`` meshes CAD surfaces roughly."""
    if suffix not in SHAPE_SUFFIXES | PACKED_SCENE_SUFFIXES:
        known = ", ".join(sorted(SHAPE_SUFFIXES))
        raise ReadError(f"{suffix or 'a file with no extension'} is not a model format ({known})")
    data, true_suffix = content_of(data, suffix)
    if true_suffix not in readable_suffixes() and suffix not in CAD_SUFFIXES:
        raise ReadError(f"holds no {suffix[1:].upper()} model" + _CAD_ADVICE * (true_suffix in CAD_SUFFIXES))
    try:
        model = _checked_model(data, true_suffix, companions, colour, coarse)
    except Unreachable:
        raise
    except ReadError as error:
        if true_suffix in _BINARY_SUFFIXES and was_sent_as_text(data) and not ends_in_zeros(data):
            raise ReadError(GARBLED) from error
        if is_cut_short(data, true_suffix):
            raise ReadError(f"truncated: the {true_suffix[1:].upper()} file is cut short") from error
        raise
    if true_suffix in _READ_IN_PART and is_cut_short(data, true_suffix):
        return replace(model, shape=model.shape.noting(CUT_SHORT))
    return model


def _checked_model(data: bytes, suffix: str, companions: Companions, colour: bool, coarse: bool) -> Model:
    expected = _MALFORMED + _DAMAGED if suffix in _TREE_SUFFIXES else ()
    try:
        with np.errstate(all="ignore"):  # what is not finite is dealt with in `checked`
            result = _parse(data, suffix, companions, colour, coarse)
            model = (
                result
                if isinstance(result, Model)
                else Model(result, may_be_a_plate=suffix in _PLATE_SUFFIXES)
            )
            return replace(model, shape=checked(model.shape))
    except expected as error:
        raise ReadError(f"not a valid {suffix[1:].upper()} file: {_in_words(error)}"[:300]) from error


def _in_words(error: Exception) -> str:
    if isinstance(error, JSONDecodeError):
        return f"its text is damaged at line {error.lineno:,}, column {error.colno:,}"
    if isinstance(error, KeyError):
        return f"it lacks the entry {error}"
    if isinstance(error, ExpatError):
        return f"its XML is damaged ({error})"
    if isinstance(error, (*_MALFORMED, ValueError)):
        return "an entry is missing, or holds what it cannot"
    return f"its packed data is damaged ({error})"


def _parse(data: bytes, suffix: str, companions: Companions, colour: bool, coarse: bool) -> Model | Shape:
    match suffix:
        case ".stl":
            from shapeseek.formats.stl import read_stl

            return read_stl(data)
        case ".off":
            from shapeseek.formats.off import read_off

            return read_off(data, colour)
        case ".obj":
            from shapeseek.formats.obj import read_obj

            return read_obj(data, companions, colour)
        case ".ply":
            from shapeseek.formats.ply import read_ply

            return read_ply(data, companions, colour)
        case ".xyz" | ".pts":
            from shapeseek.formats.xyz import read_xyz

            return read_xyz(data)
        case ".gltf" | ".glb":
            from shapeseek.formats.gltf import read_gltf

            # A scene's meshes are split by material and by joint; they are not parts that people reuse.
            return replace(read_gltf(data, companions, colour), parts=())
        case ".drc":
            from shapeseek.formats.draco import read_draco

            return read_draco(data)
        case ".3mf":
            from shapeseek.formats.three_mf import read_3mf

            return read_3mf(data, colour)
        case ".fbx" | ".3ds" | ".dae":
            from shapeseek.formats.assimp import read_with_assimp

            return read_with_assimp(data, suffix, companions, colour)
        case _ if suffix in CAD_SUFFIXES:
            require("OCP", "cad", "Reading STEP and IGES")
            from shapeseek.formats.cad import read_cad

            return read_cad(data, suffix == ".step", companions, colour, coarse)
        case _:
            from shapeseek.formats.scenes import read_scene

            return read_scene(data, suffix, colour)
