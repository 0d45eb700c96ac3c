"""Detecting a file's format from its content, and dispatching to that format's reader."""

import os

from rocfront.errors import RocfrontError
from rocfront.tables.formats.arff import is_arff, read_arff
from rocfront.tables.formats.delimited import read_delimited
from rocfront.tables.formats.encoding import decode
from rocfront.tables.formats.files import read_file
from rocfront.tables.formats.libsvm import is_libsvm, read_libsvm
from rocfront.tables.formats.parquet import read_parquet
from rocfront.tables.formats.workbook import read_workbook
from rocfront.tables.layout.hints import LayoutHints
from rocfront.tables.options import ReadOptions
from rocfront.tables.raw_table import RawTable


def read_raw_table(
    path: str | os.PathLike[str], options: ReadOptions, hints: LayoutHints
) -> RawTable:
    """Read a file in any supported format. The result has at least one row and one column."""
    content = read_file(path)
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        raw = read_workbook(content, options, hints)
    elif content.startswith(b"PAR1") and b"\0" in content[:200] + content[-8:]:
        raw = read_parquet(content)
    else:
        notes: list[str] = []
        text = decode(content, options.encoding, notes)
        del content
        if is_arff(text):
            raw = read_arff(text)
        elif options.separator is None and is_libsvm(text):
            raw = read_libsvm(text)
        else:
            raw = read_delimited(text, options, hints)
        raw.notes[:0] = notes
    if not len(raw.line_numbers) or not raw.columns:
        raise RocfrontError("The file has a header but no rows. Give one row per example.")
    return raw
