import subprocess
import sys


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
