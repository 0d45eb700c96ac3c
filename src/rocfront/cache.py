"""Where rocfront keeps what it can compute again: compiled kernels, and the hashes of modules."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """Return a folder outside the package, which may be read-only. It may not exist."""
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(base or os.path.expanduser("~/.cache")) / "rocfront"  # noqa: PTH111 (never raises)
