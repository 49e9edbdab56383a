import pytest

from shapeseek import UsageError
from shapeseek.sizes import checked_length, checked_size, size_in


@pytest.mark.parametrize(
    "typed",
    [
        "40x25.4x10",
        "10 X 40 X 25,4",
        "40\u00d710\u00d725.4mm",
        "4 x 2.54 x 1 cm",
        '40mm*1"*10mm',
        " 40 by 10\xa0by 25.4 ",
    ],
)
def test_a_size_as_people_type_it(typed):
    assert checked_size(typed) == pytest.approx((40, 25.4, 10))


@pytest.mark.parametrize(
    ("text", "size", "rest"),
    [
        ("fan 40 x 40 x 10 mm with a grill", (40, 40, 10), "fan with a grill"),
        ("40x40x10 in aluminium", (40, 40, 10), "in aluminium"),
        ("2,100 x 900 x 40", (2100, 900, 40), ""),
        ("40x40x10 motor", (40, 40, 10), "motor"),
        ("M3x10x5", None, "M3x10x5"),
        ("bracket_20x20x3.stl", None, "bracket_20x20x3.stl"),
        ("1 x 2 x 3 x 4", None, "1 x 2 x 3 x 4"),
        ("2x4 brick", None, "2x4 brick"),
    ],
)
def test_a_size_among_words(text, size, rest):
    assert size_in(text) == (size, rest)


@pytest.mark.parametrize(
    "given", ["40x40", "big", "1x2x3 cats", "4x4x1 \u0130NCH", (1, 2), (1, 2, -3), (1, 2, float("nan")), 5]
)
def test_what_is_no_size_is_refused(given):
    with pytest.raises(UsageError, match="such as"):
        checked_size(given)


def test_lengths():
    assert [checked_length(each) for each in ("3,2", "5mm", 4, '0.5"')] == [3.2, 5, 4, 12.7]
