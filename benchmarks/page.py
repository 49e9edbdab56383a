"""The web app in Chromium, from a click or a key to the screen. WebGL is in software if there is no GPU.

uv run python benchmarks/page.py DATA WORK [results|viewer|crosses]...
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import trimesh
from measure import server
from playwright.sync_api import sync_playwright
from swell import swollen

from shapeseek import Index
from shapeseek.formats import read_shape
from shapeseek.formats.stl import stl_bytes
from shapeseek.labels.files import read_cla

# Does something, and waits until a new first card and all the pictures in view are painted.
TIMED_PAGE = """async (action) => {
    const frame = () => new Promise(requestAnimationFrame);
    const signature = () => document.querySelector("#results").textContent;
    const [before, started] = [signature(), performance.now()];
    const element = document.querySelector(action.at);
    if (action.value === undefined) element.click();
    else {
        element.value = action.value;
        if (element.name === "text") element.form.requestSubmit();
        else element.dispatchEvent(new Event("change", { bubbles: true }));
    }
    const isInView = (image) => image.getBoundingClientRect().top < innerHeight;
    const images = () => [...document.querySelectorAll(".grid img")].filter(isInView);
    const isPainted = () => images().every((image) => image.complete);
    while (signature() === before || !isPainted()) await frame();
    await frame();
    return performance.now() - started;
}"""


def visit(client, playwright, query=""):
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(f"{str(client.base_url).removesuffix('api/')}?{query}")
    page.wait_for_selector(".card")
    return page


def results(data, work, count=100_100):
    """Nothing is asked twice, so no answer is a remembered one."""
    if not (work / "swollen").exists():
        with Index(work / "printers") as seed:
            seed.add(data / "printers")
        swollen(work / "printers", work / "swollen", count)
    for remembered in (work / "swollen/derived").rglob("answers*"):
        remembered.unlink()
    with server(work / "swollen") as (client, _), sync_playwright() as playwright:
        page = visit(client, playwright)
        words = "bracket|fan duct|x-carriage|tensoiner|a gear|spool holder|hinge".split("|")
        rounds = {
            "another order": [("[data-key=order]", order) for order in ("newest", "largest", "smallest")],
            "show more": [(".more", None)] * 3,
            "to the end": [("[data-key='To the end']", None)],
            "a limit of size": [("[name=min_size]", value) for value in ("20", "30", "40", "")],
            "holes": [("[name=hole]", value) for value in ("3.2", "5", "8, 8", "")],
            "a folder's name": [("[name=folder]", value) for value in ("library", "MK3", "STLs", "")],
            "words": [("[name=text]", text) for text in words],
            "more like this": [(f".card:nth-child({place}) .row a", None) for place in range(10, 17)],
            "words with a limit of size": [("[name=text]", "clip"), ("[name=min_size]", "35")],
        }
        for name, actions in rounds.items():
            times = []
            for at, value in actions:
                times.append(
                    page.evaluate(TIMED_PAGE, {"at": at} | ({} if value is None else {"value": value}))
                )
                time.sleep(0.7)
            print(f"{name}: median {statistics.median(times):.0f} ms, at most {max(times):.0f} ms")
            if name == "more like this":
                page.click(".brand")
                time.sleep(1)


def viewer(data, work):
    """A real scan, cut finer until it has a million triangles."""
    if not (work / "large").exists():
        (work / "large").mkdir(parents=True)
        shape = read_shape(next((data / "ycb").rglob("*.obj")))
        mesh = trimesh.Trimesh(1000 * shape.vertices, shape.faces)
        while len(mesh.faces) < 1_000_000:
            mesh = mesh.subdivide()
        (work / "large/scan.stl").write_bytes(stl_bytes(mesh.triangles))
        mesh.export(work / "large/scan.obj")
        print(f"{len(mesh.faces):,} triangles")
    with Index(work / "large-index") as index:
        index.add(work / "large")
    with server(work / "large-index") as (client, _), sync_playwright() as playwright:
        page = visit(client, playwright)
        for name in "scan.stl", "scan.obj":
            started = time.perf_counter()
            page.click(f".opener:has-text('{name}')")
            page.wait_for_selector(".view:is([data-shows=rough], [data-shows=models])")
            page.keyboard.press("ArrowRight")
            page.wait_for_selector(".view[data-camera^='-70']")
            turns = time.perf_counter() - started
            page.wait_for_selector(".view[data-shows=models]")
            print(f"{name}: turns after {turns:.2f} s; in full after {time.perf_counter() - started:.2f} s")
            page.keyboard.press("Escape")
            time.sleep(2)


def crosses(data, work):
    """Photos of toy cars search the PSB. Each of the ten gets its first car crossed, or its first miss."""
    labels = dict(read_cla(data / "psb-train/train.cla"))
    cars = {"sedan", "sports_car", "antique_car", "pickup_truck"}
    with Index(work / "psb") as index:
        index.add(data / "psb-train")
        is_a_car = {item.id: labels[Path(item.path).stem[1:]] in cars for item in index.items()}
        shares = {"no cross": [], "the first car crossed": [], "the first miss crossed": []}
        for folder in sorted((data / "eth80/car").iterdir()):
            query = index.prepare(sorted(folder.glob("*.jpg"))[25])
            hits = index.search(query, k=100)
            firsts = [[next(hit.id for hit in hits if is_a_car[hit.id] == kind)] for kind in (True, False)]
            for each, unlike in zip(shares.values(), [[], *firsts], strict=True):
                each.append(np.mean([is_a_car[hit.id] for hit in index.search(query, unlike=unlike)]))
    for name, each in shares.items():
        print(f"{name}: {np.mean(each):.2f} of the first ten are cars")


if __name__ == "__main__":
    data, work, *chosen = sys.argv[1:]
    for name in chosen or ["results", "viewer", "crosses"]:
        globals()[name](Path(data).absolute(), Path(work).absolute())
