"""Photos, sketches, words, and marks of right and wrong."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from shapeseek import Index
from shapeseek.demo import generate
from shapeseek.demo.sketches import as_sketch, smooth_noise
from shapeseek.formats import read_shape
from shapeseek.formats.sketch import framed_sketch, is_sketch
from shapeseek.render import render
from shapeseek.render.cameras import at_angles


def seen(shapes, name):
    return render(read_shape(shapes / name / f"{name}_1.stl"), at_angles([(-70, 15)]))


def kind_of(hit):
    return hit.path.split("/")[-2]


@pytest.mark.parametrize(
    ("text", "kind"), [("a coffee cup", "mug"), ("jet plane", "airplane"), ("cogwheel", "gear")]
)
def test_words_find_shapes_whose_names_say_otherwise(with_words, text, kind):
    hits = with_words.search(text=text, k=3)
    assert [(kind_of(hit), hit.weak) for hit in hits] == [(kind, False)] * 3


def test_it_says_when_nothing_matches(with_words, shapes):
    assert with_words.search(text="violin")[0].weak
    assert with_words.search((smooth_noise(np.random.default_rng(0), 9, 224) * 255).astype(np.uint8))[0].weak
    assert not with_words.search(seen(shapes, "car").images[0])[0].weak


def test_names_count_and_their_syntax_is_only_text(with_words, shapes, tmp_path):
    with Index(shutil.copytree(with_words.folder, tmp_path / "index")) as index:
        (tmp_path / "mine/Time Machine").mkdir(parents=True)
        shutil.copy(shapes / "bolt/bolt_2.stl", tmp_path / "mine/Time Machine/FluxCapacitors_v2.stl")
        index.add(tmp_path / "mine", collection="mine")
        for text in "flux capacitor", "time machine", 'flux" OR * NEAR( capacitor:':
            assert "FluxCapacitors_v2.stl" in [hit.name for hit in index.search(text=text, k=2)]
        index.remove(collection="mine")
        assert "FluxCapacitors_v2.stl" not in [hit.name for hit in index.search(text="flux capacitor")]


def test_words_and_marks_refine_a_search(with_words):
    chair = with_words.search(text="chair")[0]
    plain = [kind_of(hit) for hit in with_words.search(chair.id, k=5)]
    assert "lamp" not in plain[:2]
    assert "lamp" in [kind_of(hit) for hit in with_words.search(chair.id, k=5, text="lamp")]
    tree, table = (with_words.search(text=name)[0] for name in ("tree", "table"))
    marked = with_words.search(chair.id, k=5, like=[tree.id], unlike=[table.id])
    assert {kind_of(hit) for hit in marked} == {"chair", "tree"}


def test_the_fast_preset_says_how_to_get_text_search(indexed):
    assert "--preset default" in indexed.search(text="something to sit down upon").notes[0]
    assert (indexed.search(text="chair")[0].name[:5], indexed.search(text="chair").notes) == ("chair", [])


@pytest.mark.parametrize("name", ["chair", "mug", "dog"])
def test_a_photo_and_a_sketch_find_their_kind(with_words, shapes, tmp_path, name):
    views, random = seen(shapes, name), np.random.default_rng(0)
    photo = np.where(
        views.mask[0, ..., None], views.images[0] * [1.2, 0.6, 0.3], smooth_noise(random, 6, 224) * 255
    )
    sketch = as_sketch(views.images[0], views.depth[0], random)
    transparent = np.dstack([np.zeros_like(sketch), 255 - sketch[..., 0]])
    assert [is_sketch(each) for each in (photo.astype(np.uint8), views.images[0], sketch, 255 - sketch)] == [
        False,
        False,
        True,
        True,
    ]
    for picture in photo.astype(np.uint8), sketch, transparent:
        Image.fromarray(picture).save(tmp_path / "query.png")
        assert kind_of(with_words.search(tmp_path / "query.png")[0]) == name


@pytest.mark.parametrize("kind", ["photo", "words", "model"])
def test_one_wrong_car_does_not_speak_against_cars(with_words, shapes, kind):
    car = next(item for item in with_words.items() if item.name == "car_1.stl")
    photo = Image.open(io.BytesIO(with_words.thumbnail(car.id))).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    asked = {
        "photo": {"query": photo, "sketch": False},
        "words": {"text": "a sedan"},
        "model": {"query": car.path},
    }
    first = with_words.search(**asked[kind])[0]
    hits = with_words.search(**asked[kind], unlike=[first.id], k=2)
    assert [hit.name[:4] for hit in [first, *hits]] == ["car_"] * 3 and first.id not in {
        hit.id for hit in hits
    }


def test_a_cross_lowers_what_is_like_it_more_than_the_leaders_are(index):
    random, axes = np.random.default_rng(0), np.eye(32)
    centres = {"right": (axes[0] + 0.9 * axes[1], 8), "wrong": (axes[0] + 0.9 * axes[2], 4)}
    centres |= {f"other{n}": (axes[n], 4) for n in range(3, 20)}
    vectors = {
        f"{name}-{n}": at + random.normal(0, 0.03, 32)
        for name, (at, many) in centres.items()
        for n in range(many)
    }
    index.add_vectors(vectors, np.array(list(vectors.values())))

    def scores(**marks):
        return {
            hit.id: hit.score for hit in index.search(axes[0] + 0.1 * axes[1], 20, method="cosine", **marks)
        }

    before, after = scores(), scores(unlike=["wrong-0"])
    assert after["wrong-1"] < 0.75 * before["wrong-1"] and after["right-1"] > 0.95 * before["right-1"]


@pytest.mark.parametrize("pen", [1, 3, 7])
def test_a_sketch_is_redrawn_in_one_pen_whatever_its_own(pen):
    paper = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(paper).rectangle([100, 100, 500, 300], outline="gray", width=pen)
    across = framed_sketch(np.asarray(paper))[224, :224, 0]
    assert 7 <= (across < 128).sum() <= 9
    assert across.max() < 255


def test_a_model_of_a_kind_that_the_index_lacks_is_no_good_match(with_words, shapes):
    assert not with_words.search(shapes / "mug/mug_1.stl")[0].weak
    assert with_words.search(shapes / "mug/mug_1.stl", folder="airplane")[0].weak


def test_in_a_library_of_one_kind_only_a_stranger_has_no_good_match(index, shapes, tmp_path):
    generate(tmp_path / "many", each=24)
    index.add(tmp_path / "many/chair")
    assert np.mean([index.search(item.id)[0].weak for item in index.items() if not item.part]) < 0.1
    assert index.search(shapes / "mug/mug_1.stl")[0].weak


def test_a_white_sketch_on_nothing_is_a_sketch_and_a_blank_picture_is_called_so(with_words, shapes):
    views = seen(shapes, "chair")
    sketch = as_sketch(views.images[0], views.depth[0], np.random.default_rng(0))
    white = with_words.prepare(np.dstack([np.full_like(sketch, 255), 255 - sketch[..., 0]]))
    assert (white.kind, kind_of(with_words.search(white)[0])) == ("sketch", "chair")
    assert "blank" in with_words.search(np.full_like(sketch, 255)).notes[0]
