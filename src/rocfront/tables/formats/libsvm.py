"""LIBSVM's sparse text format."""

import io
import re

import numpy as np
import pyarrow as pa

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.grid import Grid, shown

_NUMBER = r"[+-]?(?:[\d.]++(?:[eE][+-]?\d++)?|nan|inf)"
_ROW = re.compile(rf"(?:{_NUMBER}(?:\s++|$))?(?:qid:\d++\s*+)?(?:\d++:{_NUMBER}(?:\s++|$))*+")


def is_libsvm(text: str) -> bool:
    """Return whether most of the first lines are a label and index:value pairs."""
    head = [line.partition("#")[0].strip() for line in text[:2_000_000].split("\n", 50)[:50]]
    head = [line for line in head if line]
    fitting = [line for line in head if _ROW.fullmatch(line)]
    return (
        bool(head)
        and head[0] in fitting
        and 2 * len(fitting) >= len(head)
        and ":" in "".join(fitting)
    )


def read_libsvm(text: str) -> Grid:
    """Read the columns "label", "col1", "col2" and so on by index, and "qid" if there is one."""
    from sklearn.datasets import load_svmlight_file

    limits.check_shape(text.count("\n"), 1)
    numbers, lines = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.partition("#")[0].strip():
            numbers.append(number)
            lines.append(f"nan {line}" if ":" in line.split(None, 1)[0] else line)
            if large := re.search(r"\s(\d{6,18})\d*:", lines[-1]):
                limits.check_shape(len(lines), int(large[1]))
    try:
        matrix, labels, queries = load_svmlight_file(
            io.BytesIO("\n".join(lines).encode()), zero_based=True, query_id=True
        )
    except (ValueError, OverflowError):
        row = next((i for i, line in enumerate(lines) if not _sound(line)), 0)
        raise RocfrontError(
            f"Line {numbers[row]} is not a LIBSVM row: {shown(lines[row])}. Write one label, then "
            "index:value pairs with rising indices, and check that the file is not cut off."
        ) from None
    limits.check_shape(*matrix.shape)
    indices = range(0 if (matrix.indices == 0).any() else 1, matrix.shape[1])
    dense = matrix.toarray(order="F")
    grid = Grid(
        "LIBSVM",
        ["label", *(f"col{j}" for j in indices)],
        [pa.array(labels), *(pa.array(dense[:, j]) for j in indices)],
        np.array(numbers),
        target="label",
    )
    if len(queries) == len(labels):
        grid.names.append("qid")
        grid.columns.append(pa.array(queries))
        grid.excluded["qid"] = "it numbers the queries"
    grid.declared = dict.fromkeys(grid.names, "number")
    return grid


def _sound(line: str) -> bool:
    if not _ROW.fullmatch(line) or re.search(r"\.\d*\.|[:\s]\.(?!\d)", line):
        return False
    return bool((np.diff([int(index) for index in re.findall(r"\s(\d+):", line)]) > 0).all())
