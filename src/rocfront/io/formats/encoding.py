"""Decoding a text file: byte order marks, the Windows-1252 fallback, and newlines."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.formats.files import SAVE_AS_ADVICE
from rocfront.schema.raw_table import EMPTY_MESSAGE

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_SEQUENCE = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]")


class TextBlock(NamedTuple):
    """Whole lines in NFC-normalised UTF-8, each of which ends with a line feed.

    `offset` is the number of the file's lines that come before them, and `lines` their number.
    """

    data: bytes
    offset: int
    lines: int


def count_lines(data: bytes) -> int:
    """Count line feeds, several times faster than `bytes.count`."""
    return _count(np.frombuffer(data, np.uint8), ord("\n"))


def count_pairs(data: bytes, pair: bytes) -> int:
    """Count the occurrences of two bytes, several times faster than `bytes.count`."""
    value = int.from_bytes(pair, "little")
    return sum(
        _count(np.frombuffer(data, "<u2", (len(data) - start) // 2, start), value)
        for start in (0, 1)
    )


def _count(codes: NDArray[Any], value: int) -> int:
    # Each step's result stays in the processor's cache.
    steps = (codes[start : start + 2**18] for start in range(0, len(codes), 2**18))
    return sum(int(np.count_nonzero(step == value)) for step in steps)


def decode(content: bytes, encoding: str | None, notes: list[str]) -> TextBlock:
    """Decode a whole file, as `decode_blocks` does."""
    data, _, lines = zip(*decode_blocks([content], encoding, notes), strict=True)
    return TextBlock(b"".join(data), 0, sum(lines))


def decode_blocks(
    blocks: Iterable[bytes], encoding: str | None, notes: list[str], fallback: str | None = None
) -> Iterator[TextBlock]:
    """Decode a file's consecutive blocks, which may be cut anywhere.

    Without an `encoding` or a byte order mark, text that is not UTF-8 is taken to be in `fallback`,
    or else in Windows-1252. That guess is added to `notes`.
    """
    blocks = iter(blocks)
    first = next(blocks, b"")
    chosen = encoding or _detect_unicode_encoding(first)
    blocks = chain([first], blocks)
    if chosen is None:
        _check_not_binary(first[:10_000].decode("latin-1"))
    elif chosen in ("utf-16", "utf-32") and _detect_unicode_encoding(first) != chosen:
        # Without a byte order mark, the incremental decoders need the order.
        blocks = _transcode(blocks, f"{chosen}-le")
    elif chosen != "utf-8":
        blocks = _transcode(blocks, chosen)
    decoder = _LineDecoder(chosen is not None, fallback, notes)
    offset, is_empty = 0, True
    for data in _whole_lines(blocks):
        if not data.isascii():
            data = _normalise(decoder.to_utf8(data, offset), is_start=not offset)
        if b"\0" in data or not offset:
            _check_not_binary("\0" if b"\0" in data else data[:10_000].decode("latin-1"))
        is_empty = is_empty and data.isspace()
        yield (block := TextBlock(data, offset, count_lines(data)))
        offset += block.lines
    if is_empty:
        raise RocfrontError(EMPTY_MESSAGE)


class _LineDecoder:
    """Decodes all blocks in the encoding that the first one with more than ASCII settles."""

    def __init__(self, is_utf8: bool, fallback: str | None, notes: list[str]) -> None:
        self._encoding = "utf-8" if is_utf8 else None
        self._fallback = None if (fallback or "").startswith("utf") else fallback
        self._notes = notes
        self._first_invalid_line = 0

    def to_utf8(self, data: bytes, offset: int) -> bytes:
        if self._encoding in (None, "utf-8"):
            try:
                data.decode()
            except UnicodeDecodeError as error:
                self._first_invalid_line = offset + data.count(b"\n", 0, error.start) + 1
            else:
                self._encoding = "utf-8"
                return data
            if self._encoding:
                _raise_invalid(self._first_invalid_line, "utf-8")
            self._encoding = self._fallback or "cp1252"
            self._notes.append(
                f"The text is not UTF-8 and was read as {self._fallback or 'Windows-1252'}. If "
                "letters look wrong, set the option `encoding`."
            )
        # Valid multi-byte sequences next to invalid ones mean corrupt UTF-8, not another encoding.
        if not self._fallback and _UTF8_SEQUENCE.search(data):
            _raise_invalid(self._first_invalid_line, "utf-8")
        try:
            return data.decode(self._encoding or "utf-8").encode()
        except UnicodeError:
            _raise_invalid(self._first_invalid_line, "utf-8")


def _normalise(data: bytes, *, is_start: bool) -> bytes:
    """Return UTF-8 in NFC, and without a byte order mark at the start of the file."""
    while is_start and data.startswith(codecs.BOM_UTF8):
        data = data.removeprefix(codecs.BOM_UTF8)
    # Normalisation changes nothing below U+0300, which is the first character with this byte.
    if np.frombuffer(data, np.uint8).max() < 0xCC:
        return data
    normalised = unicodedata.normalize("NFC", text := data.decode())
    return data if normalised == text else normalised.encode()


def _transcode(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Convert blocks to UTF-8."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    for block in chain(blocks, [b""]):
        try:
            data = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            _raise_invalid(line + block.count(b"\n", 0, getattr(error, "start", 0)), encoding)
        line += count_lines(data)
        yield data


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Cut blocks again after line ends, and turn those into line feeds."""
    pending: list[bytes | memoryview] = []
    for block in blocks:
        # A carriage return at the very end may be the first half of a line end.
        if end := block.rfind(b"\n") + 1 or block.rstrip(b"\r").rfind(b"\r") + 1:
            is_whole = end == len(block) and not pending
            yield _unix_newlines(
                block if is_whole else b"".join([*pending, memoryview(block)[:end]])
            )
            pending = []
        pending.append(block[end:])
    if rest := _unix_newlines(b"".join(pending).rstrip(b"\x1a")):
        yield rest if rest.endswith(b"\n") else rest + b"\n"


def _unix_newlines(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    stripped = data.replace(b"\r", b"")
    if len(data) - len(stripped) == count_pairs(data, b"\r\n"):
        return stripped
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _raise_invalid(line: int, encoding: str) -> NoReturn:
    raise RocfrontError(
        f"Line {line} is not valid {encoding.upper()}. Set the option `encoding` to the file's "
        "encoding, or save the file as UTF-8."
    ) from None


def _detect_unicode_encoding(content: bytes) -> str | None:
    """Return the encoding that a byte order mark, or the zero bytes of UTF-16, indicate."""
    for bom, name in _BYTE_ORDER_MARKS:
        if content.startswith(bom):
            return name
    even, odd = content[0:2000:2], content[1:2000:2]
    for high, low, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 20:
            return name
    return None


def _check_not_binary(text: str) -> None:
    head = text[:10_000]
    if "\0" in text or len(re.findall("[\x02-\x08\x0e-\x19]", head)) > 2 + len(head) / 50:
        raise RocfrontError(
            f"This is a binary or damaged file, not text. {SAVE_AS_ADVICE} If it is text, set the "
            "option `encoding`."
        )
