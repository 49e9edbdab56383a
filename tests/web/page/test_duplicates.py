import json
import re

from meshes import stl
from playwright.sync_api import expect

from .visiting import SMALL, Held, button, come_back_to_the_window, fact, go_to, is_chromium, until, viewer

# Firefox tells of no download from a blob, so the page's blobs are read in its place.
KEEP_BLOBS = """() => {
  const original = URL.createObjectURL;
  URL.createObjectURL = (blob) => original(window.lastBlob = blob);
}"""


def row(page, name):
    return page.locator(".group li").filter(has=page.get_by_text(name, exact=True))


def summary(page):
    return page.locator("#duplicates-page [role=status]")


def spare_list(page):
    start = button(page, "Download the spare list").click
    if is_chromium(page):
        with page.expect_download() as download:
            start()
        assert download.value.suggested_filename == "spare.txt"
        return download.value.path().read_text().splitlines()
    page.evaluate(KEEP_BLOBS)
    start()
    return until(page, lambda: page.evaluate("window.lastBlob?.text()")).splitlines()


def test_kinds_reasons_the_comparison_and_the_spare_list(open_page, workshop):
    page = open_page(workshop.at(view="duplicates"), **SMALL)
    expect(summary(page)).to_contain_text("3 groups")
    expect(summary(page)).to_contain_text("1 spare file, 984 bytes")
    expect(page.get_by_text("2 files could not be indexed")).to_be_visible()
    for name, words in {
        "bracket.stl": ["984 bytes · 4 Mar 2020", "Keep: the best of its shape"],
        "bracket copy.stl": ["984 bytes · 6 May 2021", "Spare: the same bytes as its keeper"],
        "bracket_large.stl": ["Keep: another size", "scaled by 2"],
        "other_left.stl": ["Keep: a mirror image"],
    }.items():
        for each in words:
            expect(row(page, name)).to_contain_text(each)

    button(page, "Mirrored").click()
    expect(page.locator(".group .name")).to_have_text(["other.stl", "other_left.stl"])
    expect(button(page, "Download the spare list")).to_have_count(0)
    page.get_by_label("Compare other_left.stl").click()
    expect(viewer(page, "changes").locator(".captions p")).to_have_text(
        ["Keeper: other.stl", "other_left.stl"]
    )
    expect(page.locator(".verdict .relation")).to_have_text("mirrored")
    page.keyboard.press("Escape")

    button(page, "Scaled").click()
    expect(row(page, "bracket_large.stl")).to_be_visible()
    expect(page.locator(".group")).to_have_count(2)
    button(page, "All kinds").click()
    expect(summary(page)).to_contain_text("1 spare file")
    assert spare_list(page) == [str(workshop.files / "old/backup/bracket copy.stl")]


def test_a_long_job_shows_its_progress(open_page, workshop):
    def under_way(route):
        route.fulfill(
            status=202, content_type="application/json", body=json.dumps({"done": 3, "total": 1200})
        )

    page = open_page(workshop.at())
    held = Held(page, "api/duplicates")
    page.route(re.compile("api/duplicates"), under_way, times=1)
    go_to(page, "duplicates")
    expect(page.locator(".working")).to_contain_text("3 of 1,200")
    held.release()
    expect(summary(page)).to_contain_text("3 groups")
    expect(page.locator(".working")).to_be_empty()


def test_a_slow_refresh_keeps_the_lists_place_and_withholds_its_advice(open_page, workshop):
    page = open_page(workshop.at(view="duplicates"), **SMALL)
    expect(summary(page)).to_contain_text("3 groups")
    page.evaluate("scrollTo(0, 200)")
    held = Held(page, "api/duplicates")
    under_way = {"status": 202, "json": {"done": 0, "total": 0}}
    page.route(re.compile("api/duplicates"), lambda route: route.fulfill(**under_way), times=1)
    come_back_to_the_window(page)
    expect(page.locator(".working .panel")).to_be_in_viewport()
    expect(page.locator(".why").first).to_be_hidden()
    held.release()
    expect(page.locator(".why").first).to_be_visible()
    assert page.evaluate("scrollY") == 200


def test_files_that_cannot_be_checked_are_named_and_not_remembered(open_page, changing):
    page = open_page(changing.at(view="duplicates"), **SMALL)
    expect(summary(page)).to_contain_text("2 groups")
    changed, deleted = changing.files / "a copy.stl", changing.files / "b copy.stl"
    away = [path.rename(changing.files.parent / path.name) for path in (changed, deleted)]
    changed.write_bytes(stl(2) + b"more")
    come_back_to_the_window(page)
    expect(summary(page)).to_have_text("No duplicates among the files that could be checked.")
    notice = page.locator("details.notice")
    expect(notice).to_contain_text("2 files could not be checked")
    expect(notice.locator("dt")).to_have_text([str(changed), str(deleted)])
    expect(notice.locator("dd").first).to_contain_text("changed")

    go_to(page, "search")
    page.click(f"[data-item='{changing.id('b copy.stl')}']")
    expect(page.locator(".about")).to_contain_text("Its file cannot be downloaded")
    expect(page.locator("#detail a[download]")).to_have_count(0)
    expect(fact(page, "Where")).to_contain_text("b copy.stl")
    page.keyboard.press("Escape")

    for path in away:
        path.replace(changing.files / path.name)
    go_to(page, "duplicates")
    expect(summary(page)).to_contain_text("2 groups")
    expect(notice).to_have_count(0)


def test_advice_is_checked_again_when_the_user_comes_back(open_page, changing):
    page = open_page(changing.at(view="duplicates"))
    expect(page.locator(".spare")).to_have_count(2)
    (changing.files / "a.stl").unlink()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".spare .name")).to_have_text(["b copy.stl"])
