import json

import pytest
import typer
from synthetic import view_sets
from typer.testing import CliRunner

from shapeseek.cli import classifying


@pytest.fixture
def labels(tmp_path):
    (file := tmp_path / "labels.csv").write_text("id,label\nv0,nut\nv1,nut\nv10,hex bolt\nv11,hex bolt\n")
    return file


@pytest.fixture
def classify(index):
    index.add_vectors([f"v{number}" for number in range(40)], view_sets(classes=4, each=10)[0])
    app = typer.Typer(rich_markup_mode=None)
    app.command()(classifying.classify)
    return lambda *given: CliRunner().invoke(app, [*map(str, given), "--index", str(index.folder)])


def test_the_table_shows_given_suggested_and_none(classify, labels):
    done = classify("--labels", labels)
    rows = {line.split()[-1]: line for line in done.stdout.splitlines()}
    assert rows["v0"].split()[:2] == ["nut", "given"]
    assert rows["v12"].startswith("hex bolt")
    assert rows["v30"].startswith("(none of these)")
    assert "4 labelled items give 2 classes: hex bolt, nut" in done.stderr


def test_its_csv_can_be_read_back_as_labels(classify, labels):
    first = json.loads(classify("--labels", labels, "--json").stdout)
    assert {"id", "path", "label", "confidence", "runner_up", "given"} <= set(first[0])
    labels.write_text(classify("--labels", labels, "--csv").stdout)
    second = json.loads(classify("--labels", labels, "--json").stdout)
    given = {each["id"]: each["label"] for each in second if each["given"]}
    assert given == {each["id"]: each["label"] for each in first if each["label"]}


def test_a_filter_that_chooses_nothing_gives_an_empty_list(classify, labels):
    done = classify("--labels", labels, "--format", "stl", "--json")
    assert (json.loads(done.stdout), done.stderr.splitlines()[-1]) == ([], "No items to classify.")


@pytest.mark.parametrize("given", ["", "--classes a --labels folders", "--classes a --csv --json"])
def test_options_that_exclude_each_other(classify, given):
    done = classify(*given.split())
    assert done.exit_code == 2
    assert "choose one of" in done.stderr
