"""Detecting a file's format from its content, and dispatching to that format's reader."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from rocfront.errors import RocfrontError
from rocfront.io.formats.arff import is_arff, read_arff
from rocfront.io.formats.delimited import read_delimited
from rocfront.io.formats.delimited_stream import stream_delimited
from rocfront.io.formats.encoding import TextBlock, decode, decode_blocks
from rocfront.io.formats.files import is_gzipped, read_blocks, read_file, rereadable
from rocfront.io.formats.libsvm import is_libsvm, read_libsvm
from rocfront.io.formats.parquet import read_parquet, stream_parquet
from rocfront.io.formats.statistical import detect_package, read_statistical
from rocfront.io.formats.workbook import XLS_SIGNATURE, read_workbook
from rocfront.io.layout.hints import LayoutHints
from rocfront.messages import Message
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable, TableStream

NO_ROWS_MESSAGE = "The file has a header but no rows. Give one row per example."


def read_raw_table(
    path: str | os.PathLike[str], options: ReadOptions, hints: LayoutHints
) -> RawTable:
    """Read a file in any supported format. The result has at least one row and one column."""
    content = read_file(path)
    if _is_workbook(content):
        raw = read_workbook(content, options, hints)
    elif _is_parquet(content):
        raw = read_parquet(content)
    elif extension := detect_package(content):
        raw = read_statistical(content, extension, options.encoding)
    else:
        notes: list[str] = []
        block = decode(content, options.encoding, notes)
        del content
        if read_declared := _declared_text_format(block, options):
            raw = read_declared(block.data.decode())
        else:
            raw = read_delimited(block, options, hints)
        raw.notes = notes
    if not len(raw.line_numbers) or not raw.columns:
        raise RocfrontError(NO_ROWS_MESSAGE)
    return raw


@contextmanager
def open_table(
    path: str | os.PathLike[str], options: ReadOptions, hints: LayoutHints
) -> Iterator[TableStream]:
    """Open a file for prediction. Delimited text and Parquet are never in memory whole."""
    if not hints.keep_all_rows:
        yield TableStream.of(read_raw_table(path, options, hints))
        return
    with rereadable(path) as file:
        with closing(read_blocks(file)) as blocks:
            start = next(blocks, b"")
        notes: list[str] = []

        def read_text() -> Iterator[TextBlock]:
            return decode_blocks(read_blocks(file), options.encoding, notes, hints.encoding)

        if _is_parquet(start) and not is_gzipped(file):
            stream = stream_parquet(file)
        elif _is_binary_format(start) or _declared_text_format(next(read_text()), options):
            stream = TableStream.of(read_raw_table(file, options, hints))
        else:
            stream = stream_delimited(read_text, options, hints)
            stream.head.notes = notes
        del start
        yield stream


def _is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", XLS_SIGNATURE))


def _is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1") and b"\0" in start[:100_000] + start[-8:]


def _is_binary_format(start: bytes) -> bool:
    """Return whether a file's first bytes are those of a format that is not text."""
    return _is_workbook(start) or _is_parquet(start) or detect_package(start) is not None


def _declared_text_format(
    block: TextBlock, options: ReadOptions
) -> Callable[[str], RawTable] | None:
    """Return the reader of ARFF or LIBSVM if the text starts like one, and None if delimited."""
    start = block.data[:2_000_000].decode(errors="ignore")
    if is_arff(start):
        return read_arff
    return read_libsvm if options.separator is None and is_libsvm(start) else None


@contextmanager
def errors_with_path(path: str | os.PathLike[str]) -> Iterator[None]:
    """Prefix the file's path to the message of any `RocfrontError` raised inside."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise RocfrontError(f"This {type(path).__name__} names no file. Give a path.")
    name = os.fspath(path)
    name = name if name.isprintable() else repr(name)
    try:
        yield
    except RocfrontError as error:
        raise RocfrontError(Message("{path}: {error}", path=name, error=error.message)) from None
    except MemoryError:
        raise RocfrontError(
            f"{name}: The table does not fit in memory. Save a sample of its rows."
        ) from None
