"""XYZ point lists: a point a line, in its first three columns."""

import numpy as np

from shapeseek.formats.shape import Shape
from shapeseek.formats.tokens import tokenise


def read_xyz(data: bytes) -> Shape:
    """Columns are parted by spaces, semicolons or commas. Lines of words are skipped."""
    last_line = data.rstrip().rpartition(b"\n")[2]
    commas_part_columns = b"." in last_line or len(last_line.replace(b";", b" ").split()) < 3
    separators = b";," if commas_part_columns else b";"
    tokens = tokenise(data.translate(bytes.maketrans(separators, b" " * len(separators))))
    points = tokens.columns(tokens.line_starts[tokens.line_lengths >= 3], 3)
    return Shape(points[~np.isnan(points).all(axis=1)])
