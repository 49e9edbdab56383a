import trimesh


def test_search_filters_by_size_folder_and_format(index, tmp_path):
    for name, size in {"a/small.stl": 10, "a/large.obj": 200, "ab/other.stl": 50}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        trimesh.creation.box([size, 5, 4]).export(tmp_path / name)
    index.add(tmp_path / "a", tmp_path / "ab")

    def found(**filters):
        return sorted(hit.name[:5] for hit in index.search(tmp_path / "a/small.stl", **filters))

    assert found(min_size=20, max_size=100) == ["other"]
    assert found(folder=tmp_path / "a") == ["large", "small"]
    assert found(formats=".STL") == ["other", "small"]
    assert found(min_size=1000) == []
    assert index.items()[0].size_text == "200 x 5 x 4 mm?"
