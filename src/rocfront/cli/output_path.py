"""Check that an output can be written, before the computation that produces it."""

from contextlib import suppress
from pathlib import Path

from rocfront.errors import RocfrontError
from rocfront.io.files import atomic


class _AbortWrite(Exception):
    """Aborts a trial write, so that its temporary file is removed."""


def check_output_path(path: str, *inputs: str) -> None:
    """Raise a `RocfrontError` if `path` cannot be written, or is one of `inputs`."""
    if not path or path.endswith("/") or Path(path).is_dir():
        raise RocfrontError(f"Cannot write {path!r}: it names a folder. Give -o a file's name.")
    if Path(path).exists() and not Path(path).is_file():
        # A device or a named pipe, on which a trial write could block.
        return
    for source in inputs:
        with suppress(OSError):
            if Path(path).samefile(source):
                raise RocfrontError(f"Writing {path} would replace an input. Give -o another name.")
    with suppress(_AbortWrite), atomic(path):
        raise _AbortWrite
