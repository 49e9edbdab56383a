import numpy as np
import pytest
import trimesh

from shapeseek import Index
from shapeseek.describe.describer import Describer
from shapeseek.describe.workers import ReaderDied
from shapeseek.formats.stl import stl_bytes
from shapeseek.sources.location import Location


@pytest.mark.parametrize("colour", [False, True])
def test_colour_counts_only_on_request(tmp_path, colour):
    for name, rgb in {"red": [255, 0, 0], "blue": [0, 0, 255]}.items():
        ball = trimesh.creation.icosphere(2)
        ball.visual.vertex_colors = rgb
        ball.export(tmp_path / f"{name}.ply")
    with Index(tmp_path / "index", preset="fast", colour=colour) as index:
        index.add(tmp_path)
        assert np.array_equal(*(index.vectors(item.id) for item in index.items())) != colour


def test_an_assemblys_parts_are_searchable_with_their_parent_and_count(index, assembly):
    index.add(assembly)
    pin = index.search(trimesh.creation.cylinder(5, 12, sections=48))[0]
    assert (pin.count, pin.unit, index.item(pin.parent).part) == (3, "declared", 0)
    assert pin.size_mm == pytest.approx([10, 10, 12], abs=0.1)


def test_cad_gets_one_coarser_try_after_a_hang(index, assembly, monkeypatch):
    describer = Describer(index.recipe, index.folder)
    call = describer.workers.call

    def hang_unless_coarse(function, location, *rest, **options):
        if isinstance(location, Location) and not location.coarse:
            raise ReaderDied("took too long")
        return call(function, location, *rest, **options)

    monkeypatch.setattr(describer.workers, "call", hang_unless_coarse)
    assert "coarsely" in describer.measure(Location(str(assembly), str(assembly.parent)))[0].facts["notes"][0]


def test_the_up_axis_may_be_named_and_a_wrong_guess_is_survived(indexed, index, shapes, tmp_path):
    y_up = trimesh.load_mesh(shapes / "house/house_1.stl").apply_transform(np.eye(4)[[1, 2, 0, 3]])
    y_up.apply_scale([1, 1.1, 1]).export(tmp_path / "house.obj")
    assert indexed.search(tmp_path / "house.obj")[0].name.startswith("house")
    index.add(tmp_path / "house.obj", up="-X")
    assert index.items()[0].pose[6:] == (-1, 0, 0)


def test_nothing_blank_is_stored(index, tmp_path):
    specks = np.random.default_rng(0).random((9, 1, 3)) + 1e-6 * np.eye(3)
    (tmp_path / "specks.stl").write_bytes(stl_bytes(specks))
    (tmp_path / "line.stl").write_bytes(stl_bytes(np.arange(18.0).reshape(2, 3, 3)))
    causes = [failure.cause for failure in index.add(tmp_path).failed]
    assert len(index) == 0
    assert "no area" in causes[0] and "nothing is visible" in causes[1]
