"""Where things are kept that serve every index and can be made again."""

import os
from pathlib import Path

import platformdirs

from shapeseek.paths import absolute


def cache_folder() -> Path:
    return Path(absolute(os.environ.get("SHAPESEEK_CACHE") or platformdirs.user_cache_path("shapeseek")))
