"""Draw the docs' pictures of two generated revisions of a bracket. It needs the cad extra and Chromium."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.StlAPI import StlAPI_Writer
from playwright.sync_api import sync_playwright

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


def photograph_the_page(index, picture):
    """The old one is the query, and the new one is open beside it."""
    ids = {item.name: item.id for item in index.items()}
    command = [sys.executable, "-m", "shapeseek", "serve", "--port", "0", "--index", index.folder]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 620})
            page.goto(f"{server.stdout.readline().split()[2]}?id={ids['old.stl']}&item={ids['new.step']}")
            page.wait_for_selector(".view[data-shows=changes]")
            # Where the files lie says nothing to a reader.
            page.locator("dt:text('Where'), dd:has(a)").evaluate_all("all => all.forEach(e => e.remove())")
            page.evaluate("document.activeElement.blur()")
            page.wait_for_timeout(1500)
            page.locator("#detail").screenshot(path=picture)
        finally:
            server.terminate()


docs = Path(__file__).resolve().parents[1] / "docs"
with tempfile.TemporaryDirectory() as folder, Index(Path(folder, "index"), preset="fast") as index:
    os.chdir(folder)
    old, writer = bracket(20, [], [(50, 10), (50, 34)]), STEPControl_Writer()
    BRepMesh_IncrementalMesh(old, 0.05)
    StlAPI_Writer().Write(old, "old.stl")
    writer.Transfer(bracket(22, [2], [(50, 10), (50, 34), (36, 22)]), STEPControl_AsIs)
    writer.Write("new.step")
    print(index.compare("old.stl", "new.step", docs / "changes.png").text)
    index.add("old.stl", "new.step", up="z")
    photograph_the_page(index, docs / "compare.png")
