import pytest

from shapeseek.formats import read_model
from shapeseek.geometry.parts import distinct_parts


@pytest.fixture
def read(tmp_path):
    """Save bytes or text under a name, and read it with its parts."""

    def write_and_read(name, data, **options):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return distinct_parts(read_model(tmp_path / name, **options))

    return write_and_read
