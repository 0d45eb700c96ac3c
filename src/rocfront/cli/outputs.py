"""Checking an output's path before the work that fills it."""

from contextlib import suppress
from pathlib import Path

from rocfront.errors import RocfrontError
from rocfront.io.files import atomic


class _Abandoned(Exception):
    """Ends a trial write, which then leaves nothing behind."""


def check_output(path: str, *inputs: str) -> None:
    """Refuse a path that cannot be written, or that is one of `inputs`."""
    if not path or path.endswith("/") or Path(path).is_dir():
        raise RocfrontError(f"Cannot write {path!r}: it names a folder. Give -o a file's name.")
    if Path(path).exists() and not Path(path).is_file():
        return
    for source in inputs:
        with suppress(OSError):
            if Path(path).samefile(source):
                raise RocfrontError(f"Writing {path} would replace an input. Give -o another name.")
    with suppress(_Abandoned), atomic(path):
        raise _Abandoned
