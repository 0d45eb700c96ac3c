"""Atomic file writes, and file checksums."""

import glob
import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rocfront.errors import RocfrontError


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only if the block raises no exception."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe cannot be replaced, and a folder fails here with the right cause.
            with Path(path).open("wb") as stream:
                yield stream
            return
        with partial.open("xb") as stream:
            if target.exists():
                if not os.access(target, os.W_OK):
                    raise PermissionError(13, "The file is read-only")
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise RocfrontError(
            f"Cannot write {os.fspath(path)}: {error.strerror or error}. "
            "Check that its folder exists, is writable and has room."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_partial(path: Path) -> None:
    """Remove the temporary files that killed writers of `path` left behind."""
    for partial in path.parent.glob(f".{glob.escape(path.name[:100])}.*.partial"):
        partial.unlink(missing_ok=True)


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write UTF-8 text or bytes atomically."""
    with atomic(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def sha256(path: str | os.PathLike[str]) -> str:
    """Return the SHA-256 of a file's content."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
