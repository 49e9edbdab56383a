import pytest

from shapeseek import Item, UsageError
from shapeseek.labels.matching import read_labels

CLEAN = "path,label\na/m1.off,cup\na/m2.off,cup\nb c/m3.off,Dog\n"
CLA = "PSB 1\n3 4\n\nthing 0 0\n\ncup thing 2\n1\n2\n\nDog 0 2\n3\n77\n"
EXPECTED = {"1": "cup", "2": "cup", "3": "Dog"}


def items_at(folder, *paths):
    return [Item(str(number), str(folder / path), "default") for number, path in enumerate(paths, 1)]


@pytest.fixture
def labels_from(tmp_path):
    def read(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_labels(tmp_path / name, items_at(tmp_path, "a/m1.off", "a/m2.off", "b c/m3.off"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My labels, second try\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("path,label", "Path,LABEL").replace("a/m2.off,cup", "A/M2.OFF,Cup"),
        CLEAN.replace("/", "\\"),
        CLEAN.removeprefix("path,label\n"),
        'label,note,path\ncup,"x, y",./a/m1.off\ncup,,a/m2.off\nDog,,"b c/m3.off"',
    ],
)
def test_a_csv_as_people_save_it_gives_the_clean_result(labels_from, text):
    labels = labels_from(text)
    assert (labels.of, labels.absent) == (EXPECTED, [])


def test_a_cla_file_reports_absent_models(labels_from):
    labels = labels_from(CLA, "test.cla")
    assert (labels.of, labels.absent) == (EXPECTED, ["m77"])


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (CLEAN + "a/m1.off,dog", "a.csv", "two labels"),
        (CLEAN.encode("utf-16"), "a.csv", "UTF-8"),
        ("path\na/m1.off\n", "a.csv", "two columns"),
        (CLEAN.replace(".off", ".stl"), "a.csv", "match no item"),
        (CLA[:-4], "a.cla", "cut short"),
    ],
)
def test_an_unclear_file_gets_its_cause(labels_from, text, name, cause):
    with pytest.raises(UsageError, match=cause):
        labels_from(text, name)


@pytest.mark.parametrize("layout", ["{}/x.off", "{}/train/x.off", "test/{}/x.off", "{}/object/x.off"])
def test_folders_name_the_class_in_each_usual_layout(tmp_path, layout):
    items = items_at(tmp_path, *(layout.format(name) for name in EXPECTED.values()))
    assert read_labels("folders", items).of == EXPECTED


def test_a_class_may_be_called_train(tmp_path):
    items = items_at(tmp_path, "Train/test/a.off", "Train/train/b.off", "Car/train/c.off")
    assert read_labels("folders", items).of == {"1": "Train", "2": "Train", "3": "Car"}
