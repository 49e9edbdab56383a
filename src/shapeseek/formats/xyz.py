"""XYZ and PTS point lists: a point a line, as scanners and spreadsheets write them."""

import re

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.damage import CUT_SHORT, ends_in_zeros, ends_inside_a_line, lacks_decimals, whole_lines
from shapeseek.formats.shape import Shape
from shapeseek.formats.signatures import HEAD_BYTES
from shapeseek.formats.tokens import Tokens, tokenise

_AXIS_TITLE = re.compile(rb"(?i)\W*(?:(?:pos|position|point|coord)[ _.]?)?([xyz])(?:[ _(\[].*|\W*)")
_CAPTION = re.compile(rb"[A-Za-z ]+[:=]\s+")
_THOUSANDS = re.compile(rb'[;\t"]-?\d{1,3}(?:(?:,\d{3})+\.|(?:\.\d{3})+,)\d+(?=[;\t"\r\n])')
_ERROR_CELL = re.compile(rb"#(?:N/A|VALUE!|REF!|DIV/0!|NUM!|NAME\?)")
_EMPTY_CELL = re.compile(rb"([,;])(?=\1{1,9}[-+.\d])")
_NUMBERS = re.compile(rb"\d[^\r\n\d]*[ \t,;][^\r\n\d]*\d")


def read_xyz(data: bytes) -> Shape:
    """Columns are parted by spaces, semicolons or commas. Lines of words are skipped."""
    tokens = _tokens(whole_lines(data) if ends_in_zeros(data) else data)
    starts, lengths = _point_lines(tokens)
    if not len(starts):
        raise ReadError("no geometry: no line holds three numbers")
    width = int(np.bincount(lengths).argmax())
    is_cut = ends_inside_a_line(data) and (_last_line_is_short(tokens, starts, width) or lacks_decimals(data))
    if is_cut and starts[-1] == tokens.line_starts[-1]:
        starts, lengths = starts[:-1], lengths[:-1]
    columns = _titled_columns(data, width) or _untitled_columns(tokens, starts[lengths == width], width)
    points = tokens.rows(starts, lengths, max(columns) + 1)[:, columns]
    # A PTS file begins with the number of its points.
    claimed = tokens.numbers[0] if tokens.line_lengths[0] == 1 else 0
    if claimed == len(points) and np.isnan(tokens.numbers[starts]).all():
        raise ReadError("a molecule's atoms, not a point cloud")
    is_cut = is_cut or ends_in_zeros(data) or claimed > len(points)
    return Shape(points, notes=(CUT_SHORT,) * bool(is_cut))


def _tokens(data: bytes) -> Tokens:
    """Commas part columns, unless a typical line has no decimal point and enough columns without them."""
    if _THOUSANDS.search(data, 0, HEAD_BYTES):
        raise ReadError("its numbers have thousands separators; save them without")
    if b'"' in data:
        data = data.replace(b'","', b";").replace(b'"', b"")
    if b"#" in data:
        data = _ERROR_CELL.sub(b"nan", data)
    if (b"," in data and b",," in data) or (b";" in data and b";;" in data):
        data = _EMPTY_CELL.sub(rb"\1nan", data)
    lines = data[: 16 * HEAD_BYTES].splitlines()
    rows = [line for line in lines[:1000] if _NUMBERS.search(line) and not line.startswith(b"#")]
    typical = rows[(len(rows) - 1) * 3 // 4] if rows else b""
    commas_part_columns = b"." in typical or len(typical.replace(b";", b" ").split()) < 3
    separators = b";," if commas_part_columns else b";"
    return tokenise(data.translate(bytes.maketrans(separators, b" " * len(separators))))


def _point_lines(tokens: Tokens) -> tuple[Array, Array]:
    """Their starts and lengths. A flawed line among them counts, but not a title before or a total after."""
    starts, lengths = tokens.line_starts, tokens.line_lengths
    numbers = np.add.reduceat(~np.isnan(tokens.numbers), starts, dtype=np.int32) if len(starts) else starts
    whole = np.flatnonzero(numbers >= 3)
    if not len(whole):
        return whole, whole
    is_named = np.isnan(tokens.numbers[starts])
    if is_named[whole].mean() < 0.5:
        whole = whole[~is_named[whole]]
    chosen = np.arange(whole[0], whole[-1] + 1)
    chosen = chosen[numbers[chosen] >= 2]
    return starts[chosen], lengths[chosen]


def _last_line_is_short(tokens: Tokens, starts: Array, width: int) -> bool:
    last = tokens.numbers[tokens.line_starts[-1] :]
    begins_like_a_point = np.isnan(last[0]) == np.isnan(tokens.numbers[starts[0]])
    return bool(begins_like_a_point and len(last) < width)


def _titled_columns(data: bytes, width: int) -> list[int] | None:
    """Where a line of titles has x, y and z."""
    for line in data[:HEAD_BYTES].splitlines()[:20]:
        line = line.lstrip(b"\xef\xbb\xbf#/ ")
        line = line[caption.end() :] if (caption := _CAPTION.match(line)) else line
        titles = re.split(rb"[,;\t]", line) if re.search(rb"[,;\t]", line) else line.split()
        axes = [axis[1].lower() if (axis := _AXIS_TITLE.fullmatch(title)) else b"" for title in titles]
        if width == 3 and axes[1:3] == [b"x", b"y"] and b"z" not in axes:
            raise ReadError("no geometry: the points have no z")
        if len(titles) == width and {b"x", b"y", b"z"} <= set(axes):
            return [axes.index(axis) for axis in (b"x", b"y", b"z")]
    return None


def _untitled_columns(tokens: Tokens, starts: Array, width: int) -> list[int]:
    """The first three, or those after a column of names or of rising whole numbers."""
    first = tokens.numbers[starts]
    is_a_count = len(first) > 3 and (first[1:] > first[:-1]).all() and (first % 1 == 0).all()
    return [1, 2, 3] if width > 3 and (is_a_count or np.isnan(first).all()) else [0, 1, 2]
