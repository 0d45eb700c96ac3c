"""Decoding a text file: byte order marks, the Windows-1252 fallback, and newlines."""

import codecs
import re
import unicodedata

from rocfront.errors import RocfrontError
from rocfront.tables.formats.files import SAVE_AS_ADVICE

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    """Return NFC-normalised text with Unix newlines. A guessed encoding is added to `notes`."""
    chosen = encoding or _detect_unicode_encoding(content)
    try:
        text = content.decode(chosen or "utf-8")
    except UnicodeError as error:
        _check_not_binary("" if chosen else content[:10_000].decode("latin-1"))
        # Valid multi-byte sequences next to invalid ones mean corrupt UTF-8, not another encoding.
        valid_utf8 = re.search(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]", content)
        if chosen or valid_utf8 or re.search(rb"[\x81\x8d\x8f\x90\x9d]", content):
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
    _check_not_binary(text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise RocfrontError("The file is empty. Give a table with one row per example.")
    return unicodedata.normalize("NFC", text)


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
