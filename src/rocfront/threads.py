"""Changes to settings of the whole process that are safe when threads overlap.

The usual contexts restore what they found on entry. If two threads leave in the order in which they
came, the second restores the change of the first, for good.
"""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any


def thread_pools() -> Any:
    """Return threadpoolctl's controller of the libraries that are loaded."""
    return _find_thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _find_thread_pools(n_modules: int) -> Any:
    """The search takes longer than a small fit, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """The first thread to enter sets the limit, and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(thread_pools().limit(limits=1, user_api="blas"))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._undo.close()


_BLAS_LIMIT = _BlasLimit()


def single_threaded_blas() -> _BlasLimit:
    """Return a context that limits BLAS to one thread, since its rounding depends on the number."""
    return _BLAS_LIMIT


class _InThisThread:
    """Stands in for the pattern of a warning filter, and matches in the thread that made it."""

    # scikit-learn copies filters to its workers by this text, which matches nothing.
    pattern = "(?!)"

    def __init__(self) -> None:
        self.thread: int | None = threading.get_ident()

    def match(self, _: str) -> bool:
        return threading.get_ident() == self.thread


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    """Ignore the warnings of this thread only, and leave the filters of others as they are."""
    pattern = _InThisThread()
    filters: Any = warnings.filters
    entry = "ignore", None, category, pattern, 0
    filters.insert(0, entry)
    try:
        yield
    finally:
        # Another thread's `catch_warnings` may hold a copy of the filters.
        pattern.thread = None
        with suppress(ValueError):
            filters.remove(entry)
