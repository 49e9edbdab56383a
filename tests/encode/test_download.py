"""Downloads, from a hub on this machine whose files hold only their own names."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from shapeseek.encode.hub import Checkpoint
from shapeseek.encode.recipes import WEIGHTS

PRELUDE = """
import sys, threading, time
from shapeseek.encode import encoders
from shapeseek.encode.hub import tokenizer_file
from shapeseek.encode.recipes import PRESETS

siglip = encoders.NETWORKS["siglip"].checkpoint
encoders.TransformerEncoder = lambda *_: siglip.file()
open_encoder = lambda: encoders.open_encoder(PRESETS["default"], None)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append(name)
        self.send_response(503 if self.server.is_down else 200)
        self.send_header("X-Repo-Commit", WEIGHTS["siglip"])
        self.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        self.send_header("Content-Length", str(len(name)))
        self.end_headers()
        return name

    def do_GET(self):
        name = self.do_HEAD()
        if name == "model.safetensors" and self.server.stalls:
            self.server.has_stalled.set()
            self.rfile.read()  # until the client goes away
        else:
            self.wfile.write(name.encode())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.is_down, server.stalls, server.has_stalled = [], False, False, threading.Event()
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def only_weights(hub, tmp_path):
    snapshot = tmp_path / "hub/hub/models--google--siglip-base-patch16-224/snapshots" / WEIGHTS["siglip"]
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").touch()


def run(code):
    done = subprocess.run([sys.executable, "-c", PRELUDE + code], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_tokenizer_comes_with_the_weights(hub):
    run("siglip.file()")
    hub.asked.clear()
    assert (run("print(tokenizer_file(siglip).read_text())"), hub.asked) == ("tokenizer.json", [])


def test_a_missing_tokenizer_is_fetched_once_when_the_encoder_opens(hub, only_weights):
    run("open_encoder()")
    assert set(hub.asked) == {"tokenizer.json"}
    hub.asked.clear()
    assert run("tokenizer_file(siglip); print('huggingface_hub' in sys.modules)") == "False"
    assert not hub.asked


def test_without_the_hub_the_encoder_opens_after_one_try_for_the_tokenizer(hub, only_weights):
    hub.is_down = True
    run("open_encoder()")
    assert hub.asked == ["tokenizer.json"]


def test_the_offline_error_names_every_file_and_where_it_goes(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    said = run("try: open_encoder()\nexcept encoders.EncoderError as error: print(error)")
    assert "siglip-base-patch16-224 model.safetensors config.json tokenizer.json --revision" in said
    assert str(tmp_path / "hub/hub") in said


def test_ctrl_c_ends_a_download_in_a_thread_and_the_next_clears_up(hub, tmp_path):
    hub.stalls = True
    script = PRELUDE + "threading.Thread(target=open_encoder, daemon=True).start(); time.sleep(60)"
    # A shell starts background jobs with Ctrl-C ignored.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n" + script
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert hub.has_stalled.wait(30)
        started = time.monotonic()
        process.send_signal(signal.SIGINT)
    assert time.monotonic() - started < 5  # the hub's client would wait for 10
    assert list(tmp_path.rglob("*.incomplete"))
    hub.stalls = False
    run("open_encoder()")
    assert not list(tmp_path.rglob("*.incomplete"))


def test_weights_in_the_hubs_shared_store_are_not_taken_for_damaged(tmp_path, monkeypatch):
    """There they are named by Xet's hash, which looks like a SHA-256."""
    (shared := tmp_path / ("a" * 64)).write_bytes(b"right")
    (blob := tmp_path / hashlib.sha256(b"right").hexdigest()).symlink_to(shared)
    (link := tmp_path / "model.safetensors").symlink_to(blob)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(link))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert Checkpoint("some/model", "0").file() == link
