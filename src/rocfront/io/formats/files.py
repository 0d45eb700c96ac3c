"""A file's content: as bytes, gzipped or not, and as blocks of lines in UTF-8."""

import codecs
import gzip
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.files import expanded
from rocfront.messages import Message, Notice, note
from rocfront.schema.cells import Cells, text_offsets
from rocfront.schema.raw_table import BATCH_ROWS, EMPTY_MESSAGE

BLOCK_BYTES = 2**23
SAVE_AS_ADVICE = "Save the table as CSV, xlsx, Parquet or another supported format."
# Among all the encodings that chardet knows, it often mistakes short Western texts.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_UTF8_SEQUENCE = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]")
_NOT_TEXT = Message(
    "This is a binary or damaged file, not text. {advice:words} If it is text, set "
    "{encoding:option}.",
    advice=SAVE_AS_ADVICE,
)


@dataclass
class InputFile:
    """A file that can be read any number of times.

    Attributes
    ----------
    path : Path
    encoding : str or None
        The encoding that the user declared.
    trained_encoding : str or None
        The one declared in training, which stands in for Windows-1252.
    notices : list of Notice
        What was assumed about the file.
    """

    path: Path
    encoding: str | None = None
    trained_encoding: str | None = None
    notices: list[Notice] = field(default_factory=list)

    def start(self) -> bytes:
        """Return the first bytes, from which the format is detected."""
        with self._unpacked() as stream:
            return stream.read(100_000)

    def content(self) -> bytes:
        """Return all bytes, within the size limit."""
        self.check_size()
        with self._unpacked() as stream:
            return stream.read()

    def is_gzipped(self) -> bool:
        """Return whether the file is compressed."""
        with _open(self.path) as stream:
            return stream.read(2) == b"\x1f\x8b"

    def check_size(self) -> None:
        """Refuse a file that is too large, without holding it in memory."""
        limits.check_bytes(self.path.stat().st_size, limits.BYTES)
        if self.is_gzipped():
            with self._unpacked() as stream:
                while stream.read(BLOCK_BYTES):
                    limits.check_bytes(stream.tell(), limits.BYTES)

    def text_blocks(self) -> Iterator[Cells]:
        """Yield all lines with the line ends that the file has, in at least one block."""
        offset = 0
        rest = b""
        try:
            for piece in self._utf8_pieces():
                if b"\0" in piece:
                    raise RocfrontError(_NOT_TEXT)
                data = rest + piece
                # A carriage return at the very end may be the first half of a line end.
                end = data.rfind(b"\n") + 1 or data.rstrip(b"\r").rfind(b"\r") + 1
                rest = data[end:]
                block = _split_lines(data[:end])
                offset += len(block)
                limits.check_line(len(rest), offset + 1)
                for start in range(0, len(block), 2 * BATCH_ROWS):
                    yield block[start : start + 2 * BATCH_ROWS]
        except UnicodeError as error:
            raise _decoding_error(error, offset) from None
        # DOS ends a file with Ctrl-Z.
        rest = rest.rstrip(b"\x1a")
        if rest:
            yield _split_lines(rest + b"\n")
        elif not offset:
            raise RocfrontError(EMPTY_MESSAGE)

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the trimmed lines that are not empty, with their numbers, within the size limit."""
        self.check_size()
        for number, line in enumerate(map(str.strip, each_line(self.text_blocks())), 1):
            if line:
                limits.check_shape(number, 1)
                yield number, line

    def _utf8_pieces(self) -> Iterator[bytes]:
        """Yield the text in pieces. The first that is not plain ASCII settles the encoding."""
        encoding = self.encoding
        decoder = None
        with self._unpacked() as stream:
            pieces = iter(lambda: stream.read(BLOCK_BYTES) + stream.readline(2**16), b"")
            for index, piece in enumerate(chain(pieces, [b""])):
                if encoding is None and piece.isascii() and b"\0" not in piece:
                    yield piece
                    continue
                encoding = encoding or self._detect_encoding(piece)
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                if encoding == "cp1252" and not self.encoding and _UTF8_SEQUENCE.search(piece):
                    # Any bytes pass as Windows-1252, so UTF-8 with a stray byte would be garbled.
                    text = piece.decode()
                else:
                    text = decoder.decode(piece, final=not piece)
                yield (text if index else text.lstrip("\ufeff")).encode()

    def _detect_encoding(self, piece: bytes) -> str:
        import chardet

        # chardet looks at the first bytes only, so these must include some that are not ASCII.
        first = 0 if b"\0" in piece else int(np.argmax(np.frombuffer(piece, np.uint8) > 127))
        sample = piece[max(0, first - 1000) :].rstrip(b"\x1a")
        detected = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        if detected is None:
            raise RocfrontError(_NOT_TEXT)
        if detected.lower().startswith("utf"):
            return detected
        encoding = self.trained_encoding or "cp1252"
        encoding = "cp1252" if encoding.startswith("utf") else encoding
        if not any(notice.code == "encoding" for notice in self.notices):
            template = (
                "The text is not UTF-8 and was read as {name:words}. If letters look wrong, set "
                "{encoding:option}."
            )
            name = encoding.replace("cp1252", "Windows-1252")
            self.notices.append(note("encoding", template, name=name))
        return encoding

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
        is_gzipped = self.is_gzipped()
        with _open(self.path) as file:
            stream: Any = gzip.GzipFile(fileobj=file) if is_gzipped else file
            try:
                yield stream
            except (EOFError, gzip.BadGzipFile, zlib.error):
                raise RocfrontError("The gzip file is cut off or damaged. Get it again.") from None


def _split_lines(data: bytes) -> Cells:
    """Return the lines of a text that ends with a line end."""
    has_returns = b"\r" in data
    # A program that writes CRLF to a text stream on Windows doubles the carriage return.
    data = data.replace(b"\r\r\n", b"\r\n") if has_returns else data
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    if has_returns:
        is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
        is_end[-1] = True
    return _from_offsets(np.append(0, np.flatnonzero(is_end) + 1), pa.py_buffer(data))


def _from_offsets(offsets: NDArray[np.int64], data: pa.Buffer) -> Cells:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), data)


def join_lines(lines: Cells, starts: NDArray[np.int64]) -> Cells:
    """Join the lines from each of `starts` up to the next, without copying them."""
    return _from_offsets(text_offsets(lines)[starts], lines.buffers()[2])


def bytes_of(lines: Cells) -> pa.Buffer:
    """Return the text of all lines, without copying it."""
    offsets = text_offsets(lines)
    return lines.buffers()[2][offsets[0] : offsets[-1]]


def each_line(blocks: Iterable[Cells]) -> Iterator[str]:
    """Yield the lines of blocks one by one."""
    return (line.as_py() for block in blocks for line in block)


def _decoding_error(error: UnicodeError, offset: int) -> RocfrontError:
    line = offset + 1
    name = "text"
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
        name = "text" if error.encoding == "charmap" else error.encoding.upper()
    template = (
        "Line {line} is not valid {name:words}. Set {encoding:option} to the file's "
        "encoding, or save the file as UTF-8."
    )
    return RocfrontError(Message(template, line=line, name=name))


@contextmanager
def rereadable(path: str | os.PathLike[str], is_limited: bool) -> Iterator[Path]:
    """Give a path at which the content can be read again: that of a temporary copy, for a pipe."""
    file = expanded(path)
    if os.path.isfile(file):  # noqa: PTH113 - false for any path that cannot be examined
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with _open(file) as stream, copy.open("wb") as target:
            for piece in iter(lambda: stream.read(BLOCK_BYTES), b""):
                target.write(piece)
                if is_limited:
                    limits.check_bytes(target.tell(), limits.BYTES)
        yield copy


@contextmanager
def _open(file: Path) -> Iterator[IO[bytes]]:
    try:
        if file.is_dir():
            raise RocfrontError("This is a folder. Give the path of one table in it.")
        with file.open("rb") as stream:
            yield stream
    except FileNotFoundError:
        close = get_close_matches(file.name, [other.name for other in file.parent.glob("*")], 1)
        remedy = f"Did you mean {close[0]!r}?" if close else "Give a path on this computer."
        raise RocfrontError(f"There is no such file. {remedy}") from None
    except OSError as error:
        raise RocfrontError(f"{error.strerror}. Check the path and its permissions.") from None
