"""LIBSVM's sparse text format."""

import io
import re

import numpy as np
import pyarrow as pa

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.messages import quote_value
from rocfront.schema.raw_table import RawTable

_NUMBER = r"[+-]?(?:[\d.]++(?:[eE][+-]?\d++)?|nan|inf)"
_ROW = re.compile(rf"(?:{_NUMBER}(?:\s++|$))?(?:qid:\d++\s*+)?(?:\d++:{_NUMBER}(?:\s++|$))*+")


def is_libsvm(text: str) -> bool:
    """Return whether most of the first lines are a label and index:value pairs."""
    head = [line.partition("#")[0].strip() for line in text[:2_000_000].split("\n", 50)[:50]]
    head = [line for line in head if line]
    matching = [line for line in head if _ROW.fullmatch(line)]
    return (
        bool(head)
        and head[0] in matching
        and 2 * len(matching) >= len(head)
        and ":" in "".join(matching)
    )


def read_libsvm(text: str) -> RawTable:
    """Read the columns "label", "col1", "col2" and so on by index, and "qid" if there is one."""
    from sklearn.datasets import load_svmlight_file

    limits.check_shape(text.count("\n"), 1)
    line_numbers, lines = [], []
    for line_number, line in enumerate(text.split("\n"), 1):
        if line := line.partition("#")[0].strip():
            line_numbers.append(line_number)
            lines.append(f"nan {line}" if ":" in line.split(None, 1)[0] else line)
            if large_index := re.search(r"\s(\d{6,18})\d*:", lines[-1]):
                limits.check_shape(len(lines), int(large_index[1]))
    try:
        matrix, labels, query_ids = load_svmlight_file(
            io.BytesIO("\n".join(lines).encode()), zero_based=True, query_id=True
        )
    except (ValueError, OverflowError):
        row = next((i for i, line in enumerate(lines) if not _is_valid_row(line)), 0)
        raise RocfrontError(
            f"Line {line_numbers[row]} is not a LIBSVM row: {quote_value(lines[row])}. Write one "
            "label, then index:value pairs with rising indices, and check that the file is not cut "
            "off."
        ) from None
    limits.check_shape(*matrix.shape)
    indices = range(0 if (matrix.indices == 0).any() else 1, matrix.shape[1])
    dense = matrix.toarray(order="F")
    raw = RawTable(
        "LIBSVM",
        ["label", *(f"col{j}" for j in indices)],
        [pa.array(labels), *(pa.array(dense[:, j]) for j in indices)],
        np.array(line_numbers),
        target="label",
    )
    if len(query_ids) == len(labels):
        raw.names.append("qid")
        raw.columns.append(pa.array(query_ids))
        raw.excluded["qid"] = "it numbers the queries"
    raw.declared_types = dict.fromkeys(raw.names, "number")
    return raw


def _is_valid_row(line: str) -> bool:
    if not _ROW.fullmatch(line) or re.search(r"\.\d*\.|[:\s]\.(?!\d)", line):
        return False
    return bool((np.diff([int(index) for index in re.findall(r"\s(\d+):", line)]) > 0).all())
