"""STEP and IGES, meshed by Open CASCADE (the ``cad`` extra) and handed over as glTF."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from OCP.Bnd import Bnd_Box
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.collections import IndexedDataMap_TCollection_AsciiString_TCollection_AsciiString as Notes
from OCP.collections import Sequence_TDF_Label as Labels
from OCP.IFSelect import IFSelect_ReturnStatus
from OCP.IGESCAFControl import IGESCAFControl_Reader
from OCP.Message import Message, Message_Gravity, Message_ProgressRange
from OCP.RWGltf import RWGltf_CafWriter
from OCP.RWMesh import RWMesh_NameFormat
from OCP.STEPCAFControl import STEPCAFControl_Reader
from OCP.TCollection import TCollection_AsciiString, TCollection_ExtendedString
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.XCAFDoc import XCAFDoc_DocumentTool, XCAFDoc_Editor, XCAFDoc_ShapeTool

from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.damage import CUT_SHORT, is_cut_short
from shapeseek.formats.gltf import read_gltf
from shapeseek.formats.kinds import COARSE
from shapeseek.formats.model import Model
from shapeseek.formats.step_links import linked_files


def read_cad(data: bytes, is_step: bool, companions: Companions, colour: bool, coarse: bool) -> Model:
    notes = [COARSE] * coarse
    data = data.removeprefix(b"\xef\xbb\xbf")
    if is_step and b"ISO-10303-21" not in data[:4096].upper():
        raise ReadError("not a STEP file: it does not begin with ISO-10303-21")
    if is_cut_short(data, ".step" if is_step else ".igs"):  # which can crash Open CASCADE
        raise ReadError(CUT_SHORT)
    for printer in Message.DefaultMessenger_s().Printers():
        printer.SetTraceLevel(Message_Gravity.Message_Fail)
    document = TDocStd_Document(TCollection_ExtendedString("BinXCAF"))
    XCAFDoc_DocumentTool.SetLengthUnit_s(document, 0.001)
    with tempfile.TemporaryDirectory() as folder:
        files = linked_files(data, companions, notes) if is_step else {"0.igs": data}
        for name, text in files.items():
            Path(folder, name).write_bytes(text)
        reader = STEPCAFControl_Reader() if is_step else IGESCAFControl_Reader()
        if reader.ReadFile(str(Path(folder, min(files)))) != IFSelect_ReturnStatus.IFSelect_RetDone:
            raise ReadError(f"not a readable {'STEP' if is_step else 'IGES'} file")
        meshed = Path(folder, "meshed.glb")
        if not (reader.Transfer(document) and _mesh(document, coarse) and _written(document, meshed)):
            raise ReadError("; ".join(["no geometry: Open CASCADE found no surface to mesh", *notes]))
        model = read_gltf(meshed.read_bytes(), companions, colour, notes)
        if _split_into_solids(document) and _written(document, meshed := Path(folder, "solids.glb")):
            model = replace(model, bodies=read_gltf(meshed.read_bytes(), companions, colour, []).parts)
        return model


def _written(document: Any, file: Path) -> bool:
    writer = RWGltf_CafWriter(TCollection_AsciiString(str(file)), True)
    writer.SetMergeFaces(True)
    writer.SetNodeNameFormat(RWMesh_NameFormat.RWMesh_NameFormat_Product)
    writer.Perform(document, Notes(), Message_ProgressRange())
    return file.exists()


def _split_into_solids(document: Any) -> bool:
    """Turn each product of several solids into an assembly of them. Returns whether there was one."""
    labels, was_split = Labels(), False
    XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).GetShapes(labels)
    for label in labels:
        solids = TopExp_Explorer(XCAFDoc_ShapeTool.GetShape_s(label), TopAbs_SOLID)
        if solids.More() and not XCAFDoc_ShapeTool.IsAssembly_s(label):
            solids.Next()
            if solids.More():
                was_split |= XCAFDoc_Editor.Expand_s(document.Main(), label, True)
    return was_split


def _mesh(document: Any, coarse: bool) -> bool:
    """Mesh to a tolerance that follows the model's size; the angle keeps small parts round."""
    whole, box = XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).GetOneShape(), Bnd_Box()
    if not whole.IsNull():
        BRepBndLib.Add_s(whole, box)
    if box.IsVoid():
        return False
    share, angle = (0.02, 1.0) if coarse else (0.001, 0.3)
    BRepMesh_IncrementalMesh(whole, share * box.SquareExtent() ** 0.5, False, angle, False)
    return True
