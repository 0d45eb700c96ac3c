"""Where rocfront keeps what it can compute again: compiled kernels, and the hashes of modules."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return a folder outside the package, which may be read-only. It may not exist."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if chosen:
        return Path(chosen, "rocfront")
    return platformdirs.user_cache_path("rocfront")
