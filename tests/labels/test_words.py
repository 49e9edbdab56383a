import pytest

from shapeseek import UsageError
from shapeseek.labels.words import read_classes


def test_a_class_keeps_its_spelling_and_is_read_as_plain_words():
    found = read_classes(" night_stand,DeskLamp, office  chair ,iPhone")
    assert list(found) == ["night_stand", "DeskLamp", "office  chair", "iPhone"]
    assert list(found.values()) == ["night stand", "desk lamp", "office chair", "iphone"]


def test_repeated_and_empty_names_are_dropped():
    assert list(read_classes("desk lamp,,Desk_Lamp, ,?,mug,MUG,")) == ["desk lamp", "mug"]


def test_a_name_in_a_list_may_hold_a_comma():
    assert list(read_classes(["bolt, hex", "nut"])) == ["bolt, hex", "nut"]


@pytest.mark.parametrize("classes", ["", " , ", []])
def test_no_class_is_refused(classes):
    with pytest.raises(UsageError, match="at least one class"):
        read_classes(classes)
