import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient
from meshes import as_stl, bracket, mirrored, posed

from shapeseek.web.app import create_app


@pytest.fixture
def client(tiny, write, files):
    for name, mesh in {
        "a": bracket(1),
        "b": bracket(1),
        "c": posed(bracket(1)),
        "d": mirrored(bracket(1)),
    }.items():
        write(f"{name}.stl", as_stl(mesh))
    tiny.add(files)
    return TestClient(create_app(tiny), base_url="http://localhost")


def test_a_long_search_reports_progress_and_runs_once(client, tiny, monkeypatch):
    started, go_on, runs, search = threading.Event(), threading.Event(), [], tiny.duplicates

    def held(*arguments, progress, **options):
        runs.append(progress(3, 9))
        started.set()
        go_on.wait(60)
        return search(*arguments, **options)

    monkeypatch.setattr(tiny, "duplicates", held)
    assert client.get("/api/duplicates?wait=0").status_code == 202 and started.wait(60)
    assert client.get("/api/duplicates?wait=0").json() == {"done": 3, "total": 9}
    go_on.set()
    for _ in range(2):
        (group,) = client.get("/api/duplicates?most=2&kind=same-shape&kind=same-bytes").json()["groups"]
        assert (len(group["items"]), group["size"]) == (2, 3)
    assert len(runs) == 2


@pytest.mark.parametrize("address", ["duplicates", "duplicates/spare"])
def test_a_search_that_nobody_waits_for_yields_to_another(client, tiny, monkeypatch, address):
    search, started = tiny.duplicates, threading.Event()

    def endless_for_near(*arguments, kinds, progress, **options):
        while kinds == {"near"}:
            started.set()
            progress(1, 2)
            time.sleep(0.02)
        return search(*arguments, kinds=kinds, **options)

    monkeypatch.setattr(tiny, "duplicates", endless_for_near)
    server = uvicorn.Server(uvicorn.Config(create_app(tiny), log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as thread:
        thread.submit(server.run, [listener])
        get = partial(httpx.get, trust_env=False)
        api = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        try:
            with pytest.raises(httpx.ReadTimeout):
                get(f"{api}/{address}?kind=near", timeout=2)
            assert started.wait(60)
            assert get(f"{api}/duplicates?kind=same-bytes&wait=60", timeout=70).json()["spare"] == 1
        finally:
            server.should_exit = True


def test_files_that_could_not_be_checked_are_named_and_tried_again(client, files):
    files.rename(away := files.with_name("away"))
    found = client.get("/api/duplicates").json()
    assert (found["total"], found["unchecked"]) == (0, 4)
    assert [each["location"] for each in found["left_out"]] == [str(files / f"{name}.stl") for name in "abcd"]
    away.rename(files)
    found = client.get("/api/duplicates").json()
    assert (found["unchecked"], found["spare"]) == (0, 2)


def test_the_spare_list_follows_the_kinds_and_the_files_as_they_are_now(client, files):
    def spare(**parameters):
        return client.get("/api/duplicates/spare", params=parameters).text.splitlines()

    assert sorted(spare()) == [str(files / "b.stl"), str(files / "c.stl")]
    assert spare(kind="same bytes") == [str(files / "b.stl")]
    (files / "a.stl").unlink()
    assert spare() == [str(files / "c.stl")]


def test_an_unknown_kind_or_collection_is_refused(client):
    for question in "kind=alike", "collection=none":
        assert client.get(f"/api/duplicates?{question}").status_code == 400
