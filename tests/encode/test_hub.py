import hashlib
import subprocess
import sys

import huggingface_hub
import pytest

from shapeseek import Index
from shapeseek.encode.hub import Checkpoint


def test_offline_without_weights_says_what_to_do(cli, library, tmp_path):
    nothing_cached = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "SHAPESEEK_CACHE": str(tmp_path),
    }
    done = cli("index", library, "--index", tmp_path / "index", check=False, env=nothing_cached)
    assert "hf download google/siglip" in done.stderr
    assert cli("status", "--json", "--index", tmp_path / "index")["failures"] == []


def test_with_weights_cached_nothing_opens_a_socket_or_imports_torch(indexed, library, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path / "graphs"))
    script = f"""
import sys
used = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and used.append(event))
import shapeseek
assert shapeseek.Index({str(tmp_path / "index")!r}, preset="fast").add({str(library)!r}).added == 3
assert not used and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("kind", ["onnx", "weights"])
def test_a_damaged_graph_in_the_cache_is_built_again(library, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path / "cache"))

    def vectors(name):
        with Index(tmp_path / name, preset="fast") as index:
            index.add(library / "mug.stl")
            return index.vectors(index.items()[0].id)

    before = vectors("before")
    with next((tmp_path / "cache").glob(f"dinov2*.{kind}")).open("r+b") as graph:
        graph.seek(100_000)
        graph.write(bytes(20_000))
    assert (vectors("after") == before).all()


@pytest.mark.parametrize(
    "name", [hashlib.sha256(b"right").hexdigest(), hashlib.sha1(b"blob 5\0right").hexdigest()]
)
def test_damaged_weights_are_downloaded_again(tmp_path, monkeypatch, name):
    (blob := tmp_path / name).write_bytes(b"wrong")
    (link := tmp_path / "model.safetensors").symlink_to(blob)

    def download(*_, force_download=False, **__):
        assert force_download
        blob.write_bytes(b"right")
        return str(link)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(link))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert Checkpoint("some/model", "0").file().read_bytes() == b"right"
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert Checkpoint("some/model", "0").file() == link
