import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import trimesh
from hypothesis import settings

from shapeseek import Index
from shapeseek.demo import generate

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.register_profile("long", max_examples=1500, deadline=None, database=None, print_blob=True)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Three variations of each demo design, in class folders. Tests must not change them."""
    folder = tmp_path_factory.mktemp("shapes")
    generate(folder, each=3)
    return folder


@pytest.fixture(scope="session")
def indexed(shapes, tmp_path_factory):
    """`shapes` under the fast preset. Tests must not change it."""
    with Index(tmp_path_factory.mktemp("index"), preset="fast") as index:
        index.add(shapes)
        yield index


@pytest.fixture
def library(shapes, tmp_path):
    """A folder of three models that a test may change."""
    folder = tmp_path / "library"
    folder.mkdir()
    for name in ("chair", "mug", "car"):
        shutil.copy(shapes / name / f"{name}_1.stl", folder / f"{name}.stl")
    return folder


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index", preset="fast") as empty:
        yield empty


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """An encoder that only shrinks its pictures, for tests of the store that index many models."""
    nodes = [
        onnx.helper.make_node("AveragePool", ["pixels"], ["small"], kernel_shape=[8, 8], strides=[8, 8]),
        onnx.helper.make_node("Flatten", ["small"], ["vector"]),
    ]
    pixels, vector = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in [("pixels", [1, 3, 32, 32]), ("vector", [1, 48])]
    )
    graph = onnx.helper.make_graph(nodes, "tiny", [pixels], [vector])
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.helper.set_model_props(model, {"cameras": "quad"})
    onnx.save(model, path := tmp_path_factory.mktemp("encoder") / "tiny.onnx")
    return path


@pytest.fixture
def tiny(tiny_encoder, tmp_path):
    """An empty index on `tiny_encoder`."""
    with Index(tmp_path / "tiny", encoder=tiny_encoder) as empty:
        yield empty


@pytest.fixture
def write(tmp_path):
    """Write bytes to a path below ``tmp_path / "files"``."""

    def write_file(name, data):
        (path := tmp_path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return write_file


@pytest.fixture
def files(tmp_path):
    """The folder that `write` fills."""
    (tmp_path / "files").mkdir(exist_ok=True)
    return tmp_path / "files"


@pytest.fixture
def index_command(shapes, index):
    """The command line that puts `shapes` into `index`, for tests that must control its process."""
    return [sys.executable, "-m", "shapeseek", "index", shapes, "--preset", "fast", "--index", index.folder]


@pytest.fixture
def cli():
    def run(*arguments, check=True, env=None, before=None):
        """``before`` is called in the new process, to limit it."""
        command = [sys.executable, "-m", "shapeseek", *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | (env or {}), preexec_fn=before
        )
        assert "Traceback" not in done.stderr or "--verbose" in arguments, done.stderr
        assert (done.returncode == 0) == check, done.stderr
        return json.loads(done.stdout) if check and "--json" in arguments else done

    return run


@pytest.fixture
def turned():
    """Load a model and turn, scale and move it at random."""

    def turn(path, seed=0, scale=3.7):
        mesh = trimesh.load_mesh(path, process=False)
        rotation = trimesh.transformations.random_rotation_matrix(np.random.default_rng(seed).random(3))
        return mesh.apply_transform(rotation).apply_scale(scale).apply_translation([40, -700, 12])

    return turn


@pytest.fixture(scope="session")
def assembly(tmp_path_factory):
    """A STEP file in inches: a block and three pins, all named "part"."""
    pytest.importorskip("OCP")
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
    from OCP.gp import gp_Trsf, gp_Vec
    from OCP.Interface import Interface_Static
    from OCP.STEPCAFControl import STEPCAFControl_Writer
    from OCP.TCollection import TCollection_ExtendedString as Text
    from OCP.TDataStd import TDataStd_Name
    from OCP.TDocStd import TDocStd_Document
    from OCP.TopLoc import TopLoc_Location
    from OCP.XCAFDoc import XCAFDoc_DocumentTool

    document = TDocStd_Document(Text("BinXCAF"))
    tool = XCAFDoc_DocumentTool.ShapeTool_s(document.Main())
    whole = tool.NewShape()
    solids = [
        (BRepPrimAPI_MakeBox(10, 20, 30), [(0, 0)]),
        (BRepPrimAPI_MakeCylinder(5, 12), [(x, 9) for x in (25, 45, 65)]),
    ]
    for solid, places in solids:
        label = tool.AddShape(solid.Shape(), False)
        TDataStd_Name.Set_s(label, Text("part"))
        for x, y in places:
            (move := gp_Trsf()).SetTranslation(gp_Vec(x, y, 0))
            tool.AddComponent(whole, label, TopLoc_Location(move))
    tool.UpdateAssemblies()
    writer, path = STEPCAFControl_Writer(), tmp_path_factory.mktemp("cad") / "assembly.step"
    Interface_Static.SetCVal_s("write.step.unit", "INCH")
    writer.Transfer(document)
    writer.Write(str(path))
    assert b"INCH" in path.read_bytes()
    return path


@pytest.fixture(scope="session")
def with_words(shapes, tmp_path_factory):
    """`shapes` under the default preset. Tests must not change it."""
    with Index(tmp_path_factory.mktemp("words")) as index:
        index.add(shapes)
        yield index
