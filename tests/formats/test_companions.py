"""Finding the files that a model names, and no others."""

import pytest

from shapeseek import ReadError
from shapeseek.formats.companions import FolderCompanions
from shapeseek.formats.step_links import linked_files

PART = b"ISO-10303-21;\nEND-ISO-10303-21;\n"


@pytest.fixture
def cache(tmp_path):
    """A folder whose model and buffer are links into one store."""
    for name in "blobs/model", "blobs/buffer", "blobs/other", "private/key":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (folder := tmp_path / "snapshot").mkdir()
    for name, target in {"a.gltf": "blobs/model", "a.bin": "blobs/buffer", "key.bin": "private/key"}.items():
        (folder / name).symlink_to(f"../{target}")
    return folder


def test_a_linked_model_reaches_links_into_the_same_store_and_nothing_else(cache):
    companions = FolderCompanions(cache, cache, cache / "a.gltf")
    assert companions["a.bin"] == b"blobs/buffer"
    for name in "key.bin", "../blobs/other":
        with pytest.raises(ReadError, match="outside"):
            companions[name]


def test_an_ordinary_model_reaches_no_link_that_leads_outside(cache):
    (cache / "b.gltf").touch()
    with pytest.raises(ReadError, match="outside"):
        FolderCompanions(cache, cache, cache / "b.gltf")["a.bin"]


def test_a_model_in_a_linked_folder_reaches_its_neighbours(cache):
    (cache / "linked").symlink_to("../blobs")
    companions = FolderCompanions(cache / "linked", cache)
    assert companions["buffer"] == b"blobs/buffer"
    with pytest.raises(ReadError, match="outside"):
        companions["../private/key"]


def test_accents_match_composed_or_not(tmp_path):
    (tmp_path / "Gru\u0308n").mkdir()
    (tmp_path / "Gru\u0308n/a.bin").write_text("below")
    (tmp_path / "\xc4.bin").write_text("beside")
    companions = FolderCompanions(tmp_path)
    assert (companions["Gr%C3%BCn/a.bin"], companions["C:\\a\u0308.bin"]) == (b"below", b"beside")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (r"Geh\X2\00E4\X0\use.stp", "Gehäuse.stp"),
        (r"Geh\X\E4use.stp", "Gehäuse.stp"),
        (r"Geh\S\duse.stp", "Gehäuse.stp"),
        (r"\X4\0001F529\X0\.stp", "🔩.stp"),
        ("it''s.stp", "it's.stp"),
        (r".\\b.step", "b.step"),
    ],
)
def test_a_step_link_is_unescaped(tmp_path, written, name):
    (tmp_path / name).write_bytes(PART)
    files = linked_files(f"#1=DOCUMENT_FILE('{written}');".encode(), FolderCompanions(tmp_path), notes := [])
    assert (files["1.stp"], notes) == (PART, [])


@pytest.mark.parametrize(("data", "cause"), [(PART[:20], "truncated"), (b"<html>", "a web page")])
def test_a_linked_step_file_that_is_not_whole_is_noted(tmp_path, data, cause):
    (tmp_path / "b.stp").write_bytes(data)
    linked_files(b"#1=DOCUMENT_FILE('b.stp');", FolderCompanions(tmp_path), notes := [])
    assert cause in notes[0]
