"""Split the bytes of a text mesh into numbers and words, at compiled speed.

STL, OFF and OBJ are read as bytes, so a comment in any encoding costs nothing.
"""

import codecs
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats.damage import CUT_SHORT

_SPACE, _LF, _CR, _HASH, _SLASH, _BACKSLASH = b" \n\r#/\\"
_PLUS, _MINUS, _DOT, _COMMA, _ZERO, _NINE, _LOWER_D, _LOWER_E = b"+-.,09de"
_UPPER_I, _UPPER_Q, _UPPER_S = b"IQS"
_LOWER_CASE = 32
_WORD_BYTES = 7


@dataclass(frozen=True)
class Tokens:
    """The whitespace-separated tokens of a file, less its ``#`` comments."""

    numbers: Array
    """(tokens,) float64; NaN for a word. For ``7/8/9`` it is 7."""
    codes: Array
    """(tokens,) int64. For a word, its `word_code`; for ``7/8/9``, 8; otherwise 0."""
    line_starts: Array
    """(lines,) int, the first token of each line that has one."""

    @property
    def line_lengths(self) -> Array:
        return np.diff(self.line_starts, append=len(self.numbers))

    def where(self, word: bytes) -> Array:
        """The positions of a word, in any letter case."""
        return np.flatnonzero((self.codes == word_code(word)) & np.isnan(self.numbers))

    def columns(self, starts: Array, count: int) -> Array:
        """(starts, count) float64: the numbers from each start on."""
        if len(starts) and starts.max() + count > len(self.numbers):
            raise ReadError(CUT_SHORT)
        return np.asarray(self.numbers[starts[:, None] + np.arange(count)])

    def rows(self, starts: Array, lengths: Array, count: int) -> Array:
        """As `columns`, for lines of these lengths. One that is too short gives NaN."""
        is_whole = lengths >= count
        if is_whole.all():
            return self.columns(starts, count)
        rows = np.full((len(starts), count), np.nan)
        rows[is_whole] = self.columns(starts[is_whole], count)
        return rows


def word_code(word: bytes) -> int:
    """The first letters of a lower-case word as one integer."""
    return int.from_bytes(word[:_WORD_BYTES], "big")


def tokenise(data: bytes) -> Tokens:
    """Tokenise text with any line ending. A backslash at the end of a line continues it."""
    if b"\0" in data[:256].rstrip(b"\0"):
        raise ReadError("not plain text: the file is binary, or was saved as UTF-16")
    text = np.frombuffer(data.removeprefix(codecs.BOM_UTF8), np.uint8)
    numbers, codes, opens_line = _scan(text)
    return Tokens(numbers, codes, np.flatnonzero(opens_line))


@kernel
def _number(text: Array, at: int, end: int) -> tuple[float, int]:
    """Read a decimal number, with a point or a comma. Returns it, or NaN, and where it stops."""
    sign = 1.0
    if at < end and (text[at] == _MINUS or text[at] == _PLUS):
        sign = -1.0 if text[at] == _MINUS else 1.0
        at += 1
    mantissa, digits, exponent, in_fraction = 0.0, 0, 0, False
    while at < end:
        if _ZERO <= text[at] <= _NINE:
            mantissa = mantissa * 10 + (text[at] - _ZERO)
            digits += 1
            exponent -= in_fraction
        elif (text[at] == _DOT or text[at] == _COMMA) and not in_fraction:
            in_fraction = True
        else:
            break
        at += 1
    if digits == 0:
        return np.nan, at
    if at + 1 < end and _LOWER_D <= text[at] | _LOWER_CASE <= _LOWER_E:  # Fortran writes 1.5D+02
        direction = -1 if text[at + 1] == _MINUS else 1
        at += 2 if text[at + 1] == _MINUS or text[at + 1] == _PLUS else 1
        power = 0
        while at < end and _ZERO <= text[at] <= _NINE:
            power = min(power * 10 + (int(text[at]) - _ZERO), 9999)
            at += 1
        exponent += direction * power
    if exponent < 0:
        return sign * mantissa / 10.0**-exponent, at
    return sign * mantissa * 10.0**exponent, at


@kernel
def _is_windows_nan(text: Array, at: int) -> bool:
    """Whether this ``#`` is that of ``1.#IND``, ``1.#INF``, ``1.#QNAN`` or ``1.#SNAN``, and no comment."""
    if at + 1 >= len(text) or (text[at - 1] != _DOT and text[at - 1] != _COMMA):
        return False
    return bool(text[at + 1] == _UPPER_I or text[at + 1] == _UPPER_Q or text[at + 1] == _UPPER_S)


@kernel
def _scan(text: Array) -> tuple[Array, Array, Array]:
    size, most = len(text), 1
    for at in range(1, size):
        most += text[at] > _SPACE and text[at - 1] <= _SPACE
    numbers, codes, opens_line = np.empty(most), np.zeros(most, np.int64), np.empty(most, np.bool_)
    at, count, fresh_line = 0, 0, True
    while at < size:
        if text[at] <= _SPACE:
            fresh_line |= text[at] == _LF or text[at] == _CR
            at += 1
        elif text[at] == _HASH:
            while at < size and text[at] != _LF and text[at] != _CR:
                at += 1
        elif text[at] == _BACKSLASH and at + 1 < size and text[at + 1] <= _SPACE:
            at += 1
            while at < size and text[at] <= _SPACE:
                at += 1
        else:
            end = at
            while end < size and text[end] > _SPACE and text[end] != _HASH:
                end += 1
            if end < size and text[end] == _HASH and _is_windows_nan(text, end):
                while end < size and text[end] > _SPACE:
                    end += 1
            value, stop = _number(text, at, end)
            if stop == end - 1 and text[stop] == _COMMA:  # it parts this number from the next
                stop = end
            if stop < end and text[stop] == _SLASH and not np.isnan(value):
                second, _ = _number(text, stop + 1, end)
                codes[count] = second if abs(second) < 2**53 else 0
            elif stop < end or np.isnan(value):
                value = np.nan
                for letter in range(at, min(end, at + _WORD_BYTES)):
                    codes[count] = codes[count] * 256 + (text[letter] | _LOWER_CASE)
            numbers[count], opens_line[count] = value, fresh_line
            at, count, fresh_line = end, count + 1, False
    return numbers[:count], codes[:count], opens_line[:count]
