"""The decorator behind every numba kernel."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first call, and keep the machine code for later processes.

    numba judges its cache by the function's own file, so it misses a changed callee in another
    file. Here the cache folder is named after
    the contents of the function's file and of every file whose kernels that file imports by name
    (``from module import some_kernel``). It lies outside the package, which may be
    read-only.
    """
    config: Any = numba.config
    previous, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}._Locator"
    try:
        compile_ = numba.njit(cache=_cache_root() is not None, nogil=True, error_model="numpy")
        return cast(F, compile_(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = previous


class _Locator(UserProvidedCacheLocator):
    """Finds a kernel's folder by content alone, so that copies of the package share it."""

    def __init__(self, function: Callable[..., Any], path: str) -> None:
        self._py_file, self._lineno = path, function.__code__.co_firstlineno
        self._cache_path = f"{_cache_root()}/{_digest(function)}"

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "_Locator":
        return cls(function, path)

    def get_source_stamp(self) -> str:
        return ""


class _Notice(event.Listener):
    """Tells a person, once, why the first call is slow."""

    told = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("rocfront.")
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if ours and watched and not self.told:
            self.told = True
            print("rocfront: compiling for this machine (some seconds, once)", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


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
    parts = [
        function.__module__.encode(),
        _file_digest(__file__),
        *(files[name] for name in sorted(files)),
    ]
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
