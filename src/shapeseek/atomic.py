"""Writing a file so that a kill or a second writer never leaves half of it."""

import os
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    unfinished = path.with_suffix(f".{os.urandom(4).hex()}.part")
    with unfinished.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
