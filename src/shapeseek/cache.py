"""Where things are kept that serve every index and can be made again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("SHAPESEEK_CACHE") or platformdirs.user_cache_path("shapeseek"))
