import pytest
from PIL import Image

from shapeseek import UsageError


def test_results_as_a_sheet_and_in_a_notebook(cli, with_words, tmp_path):
    for _ in range(2):
        cli(
            "search",
            "--text",
            "chair",
            "-k",
            7,
            "--sheet",
            tmp_path / "out.png",
            "--index",
            with_words.folder,
        )
    assert Image.open(tmp_path / "out.png").size == (1216, 620)
    hits = with_words.search(text="chair", k=4)
    assert hits._repr_html_().count("<img") == 4
    Image.new("RGB", (2, 2)).save(tmp_path / "mine.png")
    with pytest.raises(UsageError, match="never overwrites"):
        hits.save_sheet(tmp_path / "mine.png")
