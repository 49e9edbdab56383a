import shutil
import zipfile

import pytest
from packing import HOSTILE

from shapeseek import Index


@pytest.fixture(scope="module")
def served(with_words, shapes, tmp_path_factory):
    """The demo shapes, and a zip with a copy, a hostile name and a bad file."""
    folder = tmp_path_factory.mktemp("served")
    with zipfile.ZipFile(folder / "extra.zip", "w") as archive:
        archive.write(shapes / "mug/mug_1.stl", HOSTILE)
        archive.writestr("empty.stl", b"")
    with Index(shutil.copytree(with_words.folder, folder / "index")) as index:
        index.add(folder / "extra.zip", collection="zipped")
        yield index
