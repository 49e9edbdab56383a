from shapeseek.formats import kinds
from shapeseek.sources import scan


def test_without_the_extra_cad_files_are_counted(tmp_path, monkeypatch):
    (tmp_path / "a.STEP").touch()
    monkeypatch.setattr(kinds, "is_installed", lambda module: False)
    kinds.readable_suffixes.cache_clear()
    try:
        assert scan(str(tmp_path)).unsupported == {".step": 1}
    finally:
        kinds.readable_suffixes.cache_clear()


def found_in(folder, *names, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    start = len(str(folder)) + 1
    return {f.path[start:]: [p[start:] for p in f.pictures] for f in scan(str(folder), **options).found}


def test_a_folder_of_pictures_is_one_object_in_natural_order(tmp_path):
    found = found_in(tmp_path, "a/v10.jpg", "a/v2.JPG", "a/Thumbs.db", "a/._v2.jpg", "b/only.png")
    assert found == {"a": ["a/v2.JPG", "a/v10.jpg"], "b": ["b/only.png"]}


def test_renders_in_one_folder_are_grouped_by_stem(tmp_path):
    found = found_in(tmp_path, *(f"c/chair_{n}_v{v:03}.png" for n in (7, 8) for v in (1, 2, 3)))
    assert {path: len(views) for path, views in found.items()} == {"c/chair_7": 3, "c/chair_8": 3}


def test_pictures_beside_models_are_items_only_on_request(tmp_path):
    names = "a/part.stl", "a/part_thumb.jpg", "textures/wood.png"
    assert list(found_in(tmp_path, *names)) == ["a/part.stl"]
    assert sorted(found_in(tmp_path, *names, photos=True)) == ["a", "textures"]


def test_sidecars_and_link_loops_are_passed_over(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    found = found_in(tmp_path, "a.stl", "._a.stl", "__MACOSX/a.stl", "@eaDir/a.stl")
    assert list(found) == ["a.stl"]
