"""Reading a file's bytes, whole or in blocks, with gzip decompression."""

import codecs
import gzip
import io
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.messages import suggest

BLOCK_BYTES = 2**23
_GZIP = b"\x1f\x8b"
_UNSUPPORTED_SIGNATURES = {
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalogue of formats, which holds no rows",
    rb"\*\*COMPRESSED\*\*": "a SAS file from PROC CPORT, which only SAS can read",
    rb"\x1c\0{7}ENCRYPTED": "an encrypted SPSS file",
    rb"%PDF-": "a PDF",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive other than gzip",
    rb"SQLite format 3": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to data that was not fetched",
}
SAVE_AS_ADVICE = "Save the table as CSV, xlsx, Parquet or another supported format."


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Return a file's bytes, decompressed if gzipped. Reject known unsupported formats."""
    with _open(path) as stream:
        limits.check_bytes(size := os.fstat(stream.fileno()).st_size, limits.BYTES)
        content = stream.read(size) + _read_within_limit(stream)
    if content.startswith(_GZIP):
        content = _decompress(content)
    _check_supported(content)
    return content


def read_blocks(path: str | os.PathLike[str]) -> Generator[bytes, None, None]:
    """Yield the bytes of `read_file` in blocks, of a file of any size."""
    with _open(path) as file, _gzip_errors():
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
        _check_supported(block := stream.read(max(BLOCK_BYTES, 2000)))
        while block:
            yield block
            block = stream.read(BLOCK_BYTES)


def is_gzipped(path: str | os.PathLike[str]) -> bool:
    """Return whether a file is compressed."""
    with _open(path) as stream:
        return bool(stream.read(2) == _GZIP)


@contextmanager
def rereadable(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path at which the content can be read again: that of a temporary copy, for a pipe."""
    if (file := _expand(path)).is_file():
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        with _open(file) as stream, (copy := Path(folder, "table")).open("wb") as target:
            shutil.copyfileobj(stream, target)
        yield copy


def _expand(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - leaves an unknown ~name as it is


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    file = _expand(path)
    try:
        if file.is_dir():
            raise RocfrontError("This is a folder. Give the path of one table in it.")
        with file.open("rb") as stream:
            yield stream
    except FileNotFoundError:
        hint = suggest(file.name, _sibling_names(file))
        remedy = hint if hint.startswith("Did") else "Give the path of a file on this computer."
        raise RocfrontError(f"There is no such file. {remedy}") from None
    except OSError as error:
        raise RocfrontError(f"{error.strerror}. Check the path and its permissions.") from None


def _check_supported(content: bytes) -> None:
    for pattern, kind in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, content[:1000].removeprefix(codecs.BOM_UTF8)):
            raise RocfrontError(f"This is {kind}. {SAVE_AS_ADVICE}")


def _sibling_names(file: Path) -> list[str]:
    try:
        return [other.name for other in file.parent.iterdir()]
    except OSError:
        return []


def _read_within_limit(stream: IO[bytes]) -> bytes:
    buffer = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        limits.check_bytes(buffer.tell() + len(block), limits.BYTES)
        buffer.write(block)
    return buffer.getvalue()


def _decompress(content: bytes) -> bytes:
    """Decompress gzip. A first pass only measures, so an oversized file takes no memory."""
    with _gzip_errors():
        stream: Any = gzip.GzipFile(fileobj=io.BytesIO(content))
        while stream.read(BLOCK_BYTES):
            limits.check_bytes(stream.tell(), limits.BYTES)
        stream.rewind()
        return _read_within_limit(stream)


@contextmanager
def _gzip_errors() -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise RocfrontError("The gzip file is cut off or damaged. Get it again.") from None
