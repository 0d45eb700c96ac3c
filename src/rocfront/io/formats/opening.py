"""Opening a file of any format, which is detected from its content, as a stream of batches."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from rocfront.errors import RocfrontError
from rocfront.io.formats.arff_libsvm import is_arff, is_libsvm, read_arff, read_libsvm
from rocfront.io.formats.delimited import open_delimited
from rocfront.io.formats.files import SAVE_AS_ADVICE, InputFile, rereadable
from rocfront.io.formats.parquet import is_parquet, open_parquet
from rocfront.io.formats.statistical import detect_package, read_statistical
from rocfront.io.formats.workbook import is_workbook, read_workbook
from rocfront.messages import Message
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import TableStream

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


@contextmanager
def open_table(
    path: str | os.PathLike[str], options: ReadOptions, hints: LayoutHints
) -> Iterator[TableStream]:
    """Open a file. For prediction, delimited text and plain Parquet are never in memory whole."""
    with rereadable(path, is_limited=not hints.keep_all_rows) as location:
        yield _open_format(InputFile(location, options.encoding, hints.encoding), options, hints)


def _open_format(file: InputFile, options: ReadOptions, hints: LayoutHints) -> TableStream:
    start = file.start()
    for pattern, kind in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, start[:1000].removeprefix(codecs.BOM_UTF8)):
            raise RocfrontError(f"This is {kind}. {SAVE_AS_ADVICE}")
    if is_parquet(start):
        return open_parquet(file, hints)
    if is_workbook(start):
        return TableStream(read_workbook(file.content(), options, hints))
    extension = detect_package(start)
    if extension is not None:
        return TableStream(read_statistical(file.content(), extension, options.encoding))
    first_lines = next(file.text_blocks())
    if is_arff(first_lines):
        return TableStream(read_arff(file))
    if options.separator is None and is_libsvm(first_lines):
        return TableStream(read_libsvm(file, hints))
    return open_delimited(file, options, hints)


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
