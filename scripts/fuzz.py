"""Coverage-guided fuzzing of the readers. Any error that is not a `ReadError` is a finding.

    uv run --with atheris python scripts/fuzz.py READER CORPUS_FOLDER -max_total_time=600

READER is stl, off, obj, ply, xyz, gltf, 3mf or meshopt. Put a few small files of the format in the
corpus folder; for 3mf they are the model's XML, and for meshopt packed buffers. Coverage comes from
the Python around the compiled loops. Numba checks every index here, so a stray read is found too.
"""

import contextlib
import importlib
import inspect
import io
import os
import sys
import tempfile
import zipfile

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = os.path.join(tempfile.gettempdir(), "shapeseek-fuzz")

import atheris

from shapeseek.errors import ReadError
from shapeseek.formats import meshopt, parse_model
from shapeseek.formats.companions import Companions

MODULES = """stl off obj ply splats xyz gltf gltf_buffers meshopt three_mf three_mf_objects three_mf_package
slicers lattices signatures contents damage tokens polygons shape model""".split()


class Echo(Companions):
    """Gives the input itself for any companion, so that materials and buffers are fuzzed too."""

    def __init__(self, data):
        super().__init__()
        self.data = data

    def _find(self, spellings):
        return "echo", self.data


def read(reader, data):
    if reader == "meshopt":
        for mode, stride in ("ATTRIBUTES", 12), ("ATTRIBUTES", 8), ("TRIANGLES", 2), ("INDICES", 4):
            with contextlib.suppress(ReadError):
                meshopt.decode(data[1:], 3 * int.from_bytes(data[:1]), stride, mode, "EXPONENTIAL")
        return
    if reader == "3mf":
        with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
            package.writestr("3D/3dmodel.model", data)
            package.writestr("3D/Objects/a.model", data)
            package.writestr("Metadata/Slic3r_PE_model.config", data)
        data = file.getvalue()
    with contextlib.suppress(ReadError):
        parse_model(data, f".{reader}", Echo(data), colour=len(data) % 2 == 0)


def main():
    for module in (importlib.import_module(f"shapeseek.formats.{name}") for name in MODULES):
        for owner in [module, *filter(inspect.isclass, vars(module).values())]:
            for function in filter(inspect.isfunction, vars(owner).values()):
                if function.__module__ == module.__name__:
                    atheris.instrument_func(function)
    reader = sys.argv.pop(1)
    atheris.Setup(sys.argv, lambda data: read(reader, data))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
