"""Names as people type them."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from meshes import stl
from packing import zipped

from shapeseek import Index
from shapeseek.describe.describer import Describer
from shapeseek.search import by_words, names
from shapeseek.search.spelling import BEGINNING, INSIDE, SLIP, WORDS, Lines, letters_of

FILES = [
    "mk3/Einsy-base.stl",
    "mk3/x-carriage.stl",
    "mk3/x-carriage-back.stl",
    "mk3/y-belt-tensioner.stl",
    "mk2/x-carriage.stl",
    "mk2/x_carriage.STL",
    "Stu\u0308hle/Bein.stl",
    "加藤さやかの台座.stl",
    "Кронштейн.stl",
    "model.stl",
    "++.stl",
    "40x40x10 fan.stl",
    "clip_v1.2.stl",
    "clip_v1.stl",
]


@pytest.fixture(scope="module")
def named(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("named")
    for number, name in enumerate(FILES):
        (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "files" / name).write_bytes(stl(number % 5))  # so most share their bytes with another name
    (folder / "files/Articulated_Dragon.zip").write_bytes(zipped({"files/body.stl": stl(9)}))
    with Index(folder / "index", encoder=tiny_encoder) as index:
        index.add(folder / "files")
        yield index


@pytest.mark.parametrize("name", FILES)
def test_a_pasted_name_or_path_finds_its_file_first(named, name):
    assert named.search(text=name.split("/")[-1])[0].name == name.split("/")[-1]
    for text in name, '"C:\\models\\' + name.replace("/", "\\") + '"':
        assert named.search(text=text)[0].path.endswith(name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("eins", "Einsy-base.stl"),
        ("xcarriageback", "x-carriage-back.stl"),
        ("back-carriage", "x-carriage-back.stl"),
        ("carriage mk3 back", "x-carriage-back.stl"),
        ("tensoiner", "y-belt-tensioner.stl"),
        ("y belt tensionr.stl", "y-belt-tensioner.stl"),
        ("tensioners", "y-belt-tensioner.stl"),
        ("Einsy-base (1).stl", "Einsy-base.stl"),
        ("1 tensioner", "y-belt-tensioner.stl"),
        ("nsion", "y-belt-tensioner.stl"),
        ("Stühle", "Bein.stl"),
        ("STUHLE bein", "Bein.stl"),
        ("さやか", "加藤さやかの台座.stl"),
        ("台", "加藤さやかの台座.stl"),
        ("кранштейн", "Кронштейн.stl"),
        ("articulateddragon", "body.stl"),
        ("Articulated_Dragon.zip", "body.stl"),
    ],
)
def test_a_name_as_it_is_typed(named, text, name):
    assert named.search(text=text)[0].name == name


@pytest.mark.parametrize("text", ["helicopter", "stl", '"', "%", "\udcff", "x" * 1000, "/"])
def test_other_text_finds_no_name(named, text):
    assert named.search(text=text) == []


def test_each_name_comes_once_before_any_comes_again(named):
    assert [hit.name for hit in named.search(text="carr", k=2)][1] == "x-carriage-back.stl"


def test_files_of_one_name_are_told_apart(named):
    hits = [hit for hit in named.search(text="x-carriage") if hit.name == "x-carriage.stl"]
    assert [hit.distinction.split(", ")[0] for hit in hits] == ["mk2", "mk3"]
    assert all("mm³" in hit.distinction for hit in hits)


@pytest.mark.parametrize(
    ("folder", "count"),
    [("MK3", 4), ("files/mk2/", 2), ("stühle", 1), ("Articulated_Dragon.zip/files", 1), ("mk", 0), ("m*", 0)],
)
def test_a_folder_by_its_plain_name(named, folder, count):
    assert len(named.items(folder=folder)) == count
    hits = named.search(named.search(text="model.stl")[0].id, folder=unicodedata.normalize("NFD", folder))
    assert (len(hits), any("No indexed folder" in note for note in hits.notes)) == (count, not count)


def test_a_folder_below_the_working_directory_is_that_one(tiny, write, files, monkeypatch):
    write("parts/a.stl", stl(1))
    write("other/parts/b.stl", stl(2))
    write("pack.zip", zipped({"parts/c.stl": stl(3), "d.stl": stl(4)}))
    tiny.add(files)
    assert len(tiny.items(folder="parts")) == 3
    monkeypatch.chdir(files)
    found = [[item.name for item in tiny.items(folder=folder)] for folder in ("parts", "pack.zip/parts")]
    assert found == [["a.stl"], ["c.stl"]]


def test_a_pasted_path_is_first_among_more_namesakes_than_are_ordered(named, monkeypatch):
    monkeypatch.setattr(by_words, "_MOST_ORDERED", 1)
    for folder in "mk2", "mk3":
        assert folder in named.search(text=f"{folder}/x-carriage.stl", k=1)[0].path


def test_saved_names_follow_the_index(tiny, write, files, monkeypatch):
    monkeypatch.setattr(names, "_SAVED_FROM", 0)
    tiny.add(write("gear.stl", stl(1)).parent)
    (files / "gear.stl").rename(files / "cog.stl")
    tiny.add(files)
    monkeypatch.setattr(names, "all_names", None)
    assert [len(Index(tiny.folder).search(text=text)) for text in ("cog", "gear")] == [1, 0]


def test_a_word_is_no_slip_and_no_fragment(shapes, write, files, tmp_path, monkeypatch):
    for number in range(1, 4):
        write(f"{number}.stl", (shapes / f"chair/chair_{number}.stl").read_bytes())
    for number, name in enumerate(["chain", "chairman", "Stu\u0308hle", "tensioner"]):
        write(f"{name}.stl", stl(number))
    with Index(tmp_path / "words") as index:
        index.add(files)
        found = [hit.name for hit in index.search(text="chair", k=4)]
        assert (sorted(found[:3]), found[3]) == (["1.stl", "2.stl", "3.stl"], "chairman.stl")
        assert [hit.name for hit in index.search(text="tensoiner")] == ["tensioner.stl"]
        for text, name in ("Stühle", "Stu\u0308hle"), ("tensioner", "tensioner"), ("chain", "chain"):
            hits = index.search(text=text)
            assert (hits[0].name, hits[0].weak, len(hits)) == (f"{name}.stl", False, 7)
            assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        (files / "chairman.stl").unlink()
        index.refresh()
        monkeypatch.setattr(Describer, "knows_words", lambda *_: False)  # as for a rare word
        assert [hit.name for hit in index.search(text="chair", k=4)] == [*found[:3], "chain.stl"]


def is_one_slip_from(term, text):
    swaps = {term[:at] + term[at + 1] + term[at] + term[at + 2 :] for at in range(len(term) - 1)}
    others = {
        term[:at] + letter + term[at + cut :]
        for at in range(len(term) + 1)
        for letter in ("", "a", "b", "c")
        for cut in (0, 1)
    }
    return text in swaps | others


WORD = st.text("abc", min_size=1, max_size=4)


@given(st.lists(st.lists(WORD, max_size=3), min_size=1, max_size=6), st.text("abc", min_size=3, max_size=5))
def test_matches_agree_with_a_plain_search(entries, term):
    lines = Lines().fit([" ".join(words) for words in entries])
    matches, slips = (each(letters_of(term))[lines.line_of_] for each in (lines.matches, lines.slips))
    for words, match, slip in zip(entries, matches, slips, strict=True):
        runs = {"".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
        if term in runs:
            assert match == WORDS
        elif any(run.startswith(term) for run in runs):
            assert match == BEGINNING
        else:
            assert match == (INSIDE if term in "".join(words) else 0)
            assert (slip == SLIP) == (len(term) > 3 and any(is_one_slip_from(term, run) for run in runs))
