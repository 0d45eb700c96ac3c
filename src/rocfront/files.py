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

_MAX_LINKS = 40


def expanded(path: str | os.PathLike[str]) -> Path:
    """Return `path` with a leading ``~`` replaced by the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown user)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` is written in place: a device, a pipe or an open file descriptor."""
    file = expanded(path)
    return _descriptor(file) is not None or (file.exists() and not file.is_file())


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only if the block raises no exception."""
    file = expanded(path)
    target = Path(os.path.realpath(file))
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        if is_stream(file):
            # Opening /dev/stdout anew would truncate a file that the shell opened for appending.
            descriptor = _descriptor(file)
            opened = file.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
            with opened as stream:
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


def _descriptor(path: Path) -> int | None:
    """Return the file descriptor that `path` names, as /dev/stdout and /dev/fd/1 do, if any."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
