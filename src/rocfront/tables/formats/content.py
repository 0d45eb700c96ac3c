"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import os
import re
import unicodedata
import zlib
from pathlib import Path
from typing import IO, Any

from rocfront.errors import RocfrontError, suggest
from rocfront.tables import limits

_BLOCK = 2**24
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    rb"%PDF-": "a PDF",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive other than gzip",
    rb"SQLite format 3": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to data that was not fetched",
}
SAVE_AS = "Save the table as CSV, xlsx, Parquet, ARFF, KEEL or LIBSVM."


def load(path: str | os.PathLike[str]) -> bytes:
    """Return a file's content, unpacked if it is gzip."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - leaves an unknown ~name as it is
    try:
        if file.is_dir():
            raise RocfrontError("This is a folder. Give the path of one table in it.")
        limits.check_bytes(file.stat().st_size, limits.BYTES)
        with file.open("rb") as stream:
            content = _bounded(stream)
    except FileNotFoundError:
        hint = suggest(file.name, _neighbours(file))
        remedy = hint if hint.startswith("Did") else "Give the path of a file on this computer."
        raise RocfrontError(f"There is no such file. {remedy}") from None
    except OSError as error:
        raise RocfrontError(f"{error.strerror}. Check the path and its permissions.") from None
    if content.startswith(b"\x1f\x8b"):
        content = _unpack(content)
    for pattern, kind in _FOREIGN.items():
        if re.match(pattern, content[:1000].removeprefix(codecs.BOM_UTF8)):
            raise RocfrontError(f"This is {kind}. {SAVE_AS}")
    return content


def _neighbours(file: Path) -> list[str]:
    try:
        return [other.name for other in file.parent.iterdir()]
    except OSError:
        return []


def _bounded(stream: IO[bytes]) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        limits.check_bytes(whole.tell() + len(block), limits.BYTES)
        whole.write(block)
    return whole.getvalue()


def _unpack(content: bytes) -> bytes:
    """Unpack gzip. A first pass only measures, so that a refusal takes no memory."""
    try:
        stream: Any = gzip.GzipFile(fileobj=io.BytesIO(content))
        while stream.read(_BLOCK):
            limits.check_bytes(stream.tell(), limits.BYTES)
        stream.rewind()
        return _bounded(stream)
    except (EOFError, OSError, zlib.error):
        raise RocfrontError("The gzip file is cut off or damaged. Get it again.") from None


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    """Return text with Unix line ends and composed accents."""
    chosen = encoding or _marked(content)
    try:
        text = content.decode(chosen or "utf-8")
    except UnicodeError as error:
        _refuse_binary("" if chosen else content[:10_000].decode("latin-1"))
        # Whole UTF-8 characters next to broken ones mean damage, not another encoding.
        whole = re.search(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]", content)
        if chosen or whole or re.search(rb"[\x81\x8d\x8f\x90\x9d]", content):
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise RocfrontError(
                f"Line {line} is not valid {(chosen or 'utf-8').upper()}. Set the option "
                "`encoding` to the file's encoding, or save the file as UTF-8."
            ) from None
        text = content.decode("cp1252")
        notes.append(
            "The text is not UTF-8 and was read as Windows-1252. If letters look wrong, set the "
            "option `encoding`."
        )
    text = text.lstrip("\ufeff").rstrip("\x1a")
    _refuse_binary(text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise RocfrontError("The file is empty. Give a table with one row per example.")
    return unicodedata.normalize("NFC", text)


def _marked(content: bytes) -> str | None:
    for mark, name in _MARKS:
        if content.startswith(mark):
            return name
    even, odd = content[0:2000:2], content[1:2000:2]
    for high, low, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 20:
            return name
    return None


def _refuse_binary(text: str) -> None:
    head = text[:10_000]
    if "\0" in text or len(re.findall("[\x02-\x08\x0e-\x19]", head)) > 2 + len(head) / 50:
        raise RocfrontError(
            f"This is a binary or damaged file, not text. {SAVE_AS} If it is text, set the option "
            "`encoding`."
        )
