import io
import zipfile

import numpy as np
import trimesh
from meshes import bracket
from playwright.sync_api import expect

from .visiting import card, first_is, upload, without_webgl


def download(page, text):
    with page.expect_download() as started:
        page.get_by_role("link", name=text, exact=True).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def test_a_part_alone_or_its_whole_file(open_page, workshop):
    page = open_page(workshop.at(format="3mf"), without_webgl)
    card(page, "kit.3mf [arm]").locator(".opener").click()
    name, data = download(page, "Download this part")
    assert "arm" in name
    assert name.endswith(".stl")
    part = trimesh.load_mesh(io.BytesIO(data), "stl")
    np.testing.assert_allclose(part.extents, bracket(4).extents, rtol=1e-4)
    assert download(page, "Download the whole") == ("kit.3mf", (workshop.files / "kit.3mf").read_bytes())


def test_a_linked_step_assembly_comes_with_its_geometry(open_page, linked):
    page = open_page(linked.at(item=linked.id("gearbox.step")), without_webgl)
    name, data = download(page, "Download")
    assert name.endswith(".zip")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    assert sorted(files.values()) == sorted(path.read_bytes() for path in linked.files.iterdir())
    assert sum(b"ADVANCED_FACE" in each for each in files.values()) == 2

    # What was downloaded is the model again.
    page.keyboard.press("Escape")
    upload(page, files)
    first_is(page, "gearbox.step")
    expect(page.locator(".card:first-child .relation")).to_contain_text("same")
