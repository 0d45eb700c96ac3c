"""The decorator behind every numba kernel."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first call, and keep the machine code for later processes.

    numba judges its cache by the modification time of the function's own file, so it misses a
    changed callee in another file and an older file put back. Here the cache folder is named after
    the contents of the function's file and of every file whose kernels that file imports by name
    (``from module import some_kernel``). It lies outside the package, which may be
    read-only.
    """
    root = _cache_root()
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    try:
        if root is not None:
            numba.config.CACHE_DIR = str(root / _digest(function))  # type: ignore[attr-defined]
        compile_ = numba.njit(cache=root is not None, nogil=True, error_model="numpy")
        return cast(F, compile_(function))
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]


def _digest(function: Callable[..., Any]) -> str:
    files: dict[str, bytes] = {}
    pending = [function]
    while pending:
        current = pending.pop()
        if current.__module__ not in files:
            files[current.__module__] = _file_digest(current.__code__.co_filename)
            pending += [
                value.py_func
                for value in current.__globals__.values()
                if isinstance(value, numba.core.dispatcher.Dispatcher)
            ]
    parts = [_file_digest(__file__), *(files[name] for name in sorted(files))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


@cache
def _cache_root() -> Path | None:
    """Return a writable folder for compiled kernels, or None to compile in every process."""
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    try:
        root = Path(base or Path.home() / ".cache") / "rocfront" / f"numba-{numba.__version__}"
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except (OSError, RuntimeError):
        return None
    return root
