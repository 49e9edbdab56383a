"""Draw docs/changes.png from two generated revisions of a bracket. It needs the cad extra."""

import os
import tempfile
from pathlib import Path

from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.StlAPI import StlAPI_Writer

from shapeseek import Index


def bracket(bore, ribs, screws):
    solid = BRepPrimAPI_MakeBox(60, 44, 5).Shape()
    for corner, sides in [((0, 0, 0), (5, 44, 40)), *(((5, y, 5), (22, 3, 14)) for y in ribs)]:
        solid = BRepAlgoAPI_Fuse(solid, BRepPrimAPI_MakeBox(gp_Pnt(*corner), *sides).Shape()).Shape()
    for start, axis, diameter in [
        ((0, 22, 24), (1, 0, 0), bore),
        *(((x, y, 0), (0, 0, 1), 5) for x, y in screws),
    ]:
        drill = BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(*start), gp_Dir(*axis)), diameter / 2, 5).Shape()
        solid = BRepAlgoAPI_Cut(solid, drill).Shape()
    return solid


picture = Path(__file__).resolve().parents[1] / "docs/changes.png"
with tempfile.TemporaryDirectory() as folder, Index(folder) as index:
    os.chdir(folder)
    old, writer = bracket(20, [], [(50, 10), (50, 34)]), STEPControl_Writer()
    BRepMesh_IncrementalMesh(old, 0.05)
    StlAPI_Writer().Write(old, "old.stl")
    writer.Transfer(bracket(22, [2], [(50, 10), (50, 34), (36, 22)]), STEPControl_AsIs)
    writer.Write("new.step")
    print(index.compare("old.stl", "new.step", picture).text)
