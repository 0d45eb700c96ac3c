"""Telling a file's format from its content."""

import os

from rocfront.errors import RocfrontError
from rocfront.tables.formats.arff import is_arff, read_arff
from rocfront.tables.formats.content import decode, load
from rocfront.tables.formats.delimited import read_delimited
from rocfront.tables.formats.libsvm import is_libsvm, read_libsvm
from rocfront.tables.formats.parquet import read_parquet
from rocfront.tables.formats.workbook import read_workbook
from rocfront.tables.grid import Grid
from rocfront.tables.layout.margins import Hints
from rocfront.tables.options import Options


def read_grid(path: str | os.PathLike[str], options: Options, hints: Hints) -> Grid:
    """Return the cells of a table that has at least one row."""
    content = load(path)
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        grid = read_workbook(content, options, hints)
    elif content.startswith(b"PAR1") and b"\0" in content[:200] + content[-8:]:
        grid = read_parquet(content)
    else:
        notes: list[str] = []
        text = decode(content, options.encoding, notes)
        del content
        if is_arff(text):
            grid = read_arff(text)
        elif options.separator is None and is_libsvm(text):
            grid = read_libsvm(text)
        else:
            grid = read_delimited(text, options, hints)
        grid.notes[:0] = notes
    if not len(grid.lines) or not grid.columns:
        raise RocfrontError("The file has a header but no rows. Give one row per example.")
    return grid
