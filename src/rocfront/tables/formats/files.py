"""Reading a file's bytes, with gzip decompression and a size limit."""

import codecs
import gzip
import io
import os
import re
import zlib
from pathlib import Path
from typing import IO, Any

from rocfront.errors import RocfrontError, suggest
from rocfront.tables import limits

_BLOCK_BYTES = 2**24
_UNSUPPORTED_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    rb"%PDF-": "a PDF",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive other than gzip",
    rb"SQLite format 3": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to data that was not fetched",
}
SAVE_AS_ADVICE = "Save the table as CSV, xlsx, Parquet, ARFF, KEEL or LIBSVM."


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Return a file's bytes, decompressed if gzipped. Reject known unsupported formats."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - leaves an unknown ~name as it is
    try:
        if file.is_dir():
            raise RocfrontError("This is a folder. Give the path of one table in it.")
        limits.check_bytes(file.stat().st_size, limits.BYTES)
        with file.open("rb") as stream:
            content = _read_within_limit(stream)
    except FileNotFoundError:
        hint = suggest(file.name, _sibling_names(file))
        remedy = hint if hint.startswith("Did") else "Give the path of a file on this computer."
        raise RocfrontError(f"There is no such file. {remedy}") from None
    except OSError as error:
        raise RocfrontError(f"{error.strerror}. Check the path and its permissions.") from None
    if content.startswith(b"\x1f\x8b"):
        content = _decompress(content)
    for pattern, kind in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, content[:1000].removeprefix(codecs.BOM_UTF8)):
            raise RocfrontError(f"This is {kind}. {SAVE_AS_ADVICE}")
    return content


def _sibling_names(file: Path) -> list[str]:
    try:
        return [other.name for other in file.parent.iterdir()]
    except OSError:
        return []


def _read_within_limit(stream: IO[bytes]) -> bytes:
    buffer = io.BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        limits.check_bytes(buffer.tell() + len(block), limits.BYTES)
        buffer.write(block)
    return buffer.getvalue()


def _decompress(content: bytes) -> bytes:
    """Decompress gzip. A first pass only measures, so an oversized file takes no memory."""
    try:
        stream: Any = gzip.GzipFile(fileobj=io.BytesIO(content))
        while stream.read(_BLOCK_BYTES):
            limits.check_bytes(stream.tell(), limits.BYTES)
        stream.rewind()
        return _read_within_limit(stream)
    except (EOFError, OSError, zlib.error):
        raise RocfrontError("The gzip file is cut off or damaged. Get it again.") from None
