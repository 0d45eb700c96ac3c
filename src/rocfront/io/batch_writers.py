"""Writing a table batch by batch, as CSV, Parquet or a JSON array.

A batch maps each column's name to an Arrow array. All batches have the same names and types.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.escaping import csv_text, escape_formula

Batch = Mapping[str, Any]

_TEXT = pa.large_string()
# The first bytes of a formula, of white space before one, and of any character beyond ASCII.
_MAY_START_FORMULA = np.isin(np.arange(256), [*b"=+-@", *range(33), *range(128, 256)])
_PLAIN_TEXT_OR_NUMBER = r"^(?:\pL|[+-](?:[0-9]+[.,]?[0-9]*(?:[eE][+-]?[0-9]+)?)?$)"


def write_csv(stream: IO[bytes], batches: Iterable[Batch]) -> None:
    """Write what `csv_text` would return for two or more columns, with a blank for null."""
    comma, line_feed, blank = (pa.scalar(text, _TEXT) for text in (",", "\n", ""))
    for number, batch in enumerate(batches):
        if not number:
            stream.write(csv_text(list(batch), []).encode())
        cells = [_csv_cells(column) for column in batch.values()]
        cells[-1] = pc.binary_join_element_wise(cells[-1], blank, line_feed)
        offsets, data = _buffers(pc.binary_join_element_wise(*cells, comma))
        stream.write(data[offsets[0] : offsets[-1]].data)


def write_parquet(stream: IO[bytes], batches: Iterable[Batch]) -> None:
    """Write one row group for each batch."""
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for batch in batches:
            table = pa.table({name: _decoded(column) for name, column in batch.items()})
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, table.schema))
            writer.write_table(table)


def write_json_items(stream: IO[bytes], batches: Iterable[Mapping[str, list[Any]]]) -> None:
    """Write an object for each row, as the items of an array at the second level of indentation.

    The columns are lists here, since the values of one may be of several types.
    """
    for number, batch in enumerate(batches):
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        text = json.dumps([rows], indent=2, allow_nan=False)
        items = text.removeprefix("[\n  [\n").removesuffix("\n  ]\n]")
        stream.write((",\n" * bool(number) + items).encode())


def _decoded(column: Any) -> Any:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _csv_cells(column: Any) -> Any:
    """Return each value as the text of a CSV cell."""
    if pa.types.is_dictionary(column.type):
        return _csv_cells(column.dictionary).take(column.indices).fill_null("")
    if column.type != _TEXT:
        # Python and Arrow print floats and Booleans differently. A rule has few distinct scores.
        encoded = column.dictionary_encode()
        texts = pa.array(map(str, encoded.dictionary.to_pylist()), _TEXT)
        return _csv_cells(pa.DictionaryArray.from_arrays(encoded.indices, texts))
    return _quote(_escape_formulas(column.fill_null("")))


def _escape_formulas(cells: Any) -> Any:
    offsets, data = _buffers(cells)
    suspect = np.diff(offsets) > 0
    suspect[suspect] = _MAY_START_FORMULA[data[offsets[:-1][suspect]]]
    if suspect.any():
        harmless = pc.match_substring_regex(cells.filter(suspect), _PLAIN_TEXT_OR_NUMBER)
        suspect[suspect] = ~harmless.to_numpy(zero_copy_only=False)
    if not suspect.any():
        return cells
    escaped = pa.array(map(escape_formula, cells.filter(suspect).to_pylist()), _TEXT)
    return pc.replace_with_mask(cells, pa.array(suspect), escaped)


def _quote(cells: Any) -> Any:
    offsets, data = _buffers(cells)
    content = data[offsets[0] : offsets[-1]].tobytes()
    if not any(character in content for character in b',"\r\n'):
        return cells
    quote, blank = pa.scalar('"', _TEXT), pa.scalar("", _TEXT)
    quoted = pc.binary_join_element_wise(
        quote, pc.replace_substring(cells, '"', '""'), quote, blank
    )
    return pc.if_else(pc.match_substring_regex(cells, '[,"\r\n]'), quoted, cells)


def _buffers(cells: Any) -> tuple[Any, Any]:
    """Return where each cell of text starts, followed by where the last ends, and the bytes."""
    _, offsets, data = cells.buffers()
    positions = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return positions, np.frombuffer(data or b"", np.uint8)
