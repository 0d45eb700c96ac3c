"""The output of ``rocfront predict``: each batch's decisions, as CSV, Parquet or JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Floats
from rocfront.core.model import CrispModel
from rocfront.core.predictor import BlankColumn, Predictor, blank_columns
from rocfront.errors import RocfrontError
from rocfront.escaping import csv_text, escape_formula
from rocfront.io.model_input import ModelInput
from rocfront.messages import Notice, suggest, warning
from rocfront.schema.cells import TEXT, Cells, as_text, contains_byte, to_mask
from rocfront.schema.raw_table import RawTable

OutputFormat = Literal["csv", "parquet", "json"]

# Most cells match this, and need not go through `escape_formula` one by one.
_NO_FORMULA = r"^(?:[\pL0-9]|$|[+-][0-9]+[.,]?[0-9]*$)"


class Predictions:
    """A model's decisions on the rows of a file. The totals are complete after `write`.

    Parameters
    ----------
    predictor : Predictor
    table : ModelInput
        A file that was opened for `predictor`.
    carry : sequence of str
        The input columns to copy to the output. One that has the name of an output column gets
        the prefix ``input_``.
    reasons : int
        The number of columns of reasons. They are null in the rows that are no alerts.

    Attributes
    ----------
    rows, alerts : int
    """

    def __init__(
        self, predictor: Predictor, table: ModelInput, carry: Sequence[str], reasons: int
    ) -> None:
        for name in carry:
            if name not in table.head.names:
                hint = suggest(name, table.head.names)
                raise RocfrontError(f"{table.path} has no column {name!r} to carry. {hint}")
        self.rows = 0
        self.alerts = 0
        self._predictor = predictor
        self._table = table
        self._carry = carry
        self._reasons = reasons
        labels = predictor.model.encoding.decode_labels(np.array([False, True])).tolist()
        self._labels = pa.array(labels, TEXT if isinstance(labels[0], str) else None)
        self._blanks: Counter[int] = Counter()

    def write(self, stream: IO[bytes], output_format: OutputFormat) -> None:
        """Write one row for each row of the file. JSON is an array's items, without brackets."""
        write = {"csv": _write_csv, "parquet": _write_parquet, "json": _write_json}[output_format]
        with closing(self._table.batches(self._carry)) as batches:
            write(stream, (self._output(raw, values, output_format) for raw, values in batches))

    def blank_columns(self) -> list[BlankColumn]:
        """Return the columns of the decisions that are blank more often than in training."""
        return blank_columns(self._predictor.model.encoding, self._blanks, self.rows)

    def notices(self) -> list[Notice]:
        """Return what was assumed about the file, and what the user should check."""
        table = self._table
        names = self._predictor.columns.names
        notices = list(table.head.notices)
        for j, (cell, place) in table.invalid.items():
            template = (
                "Column {column:name} has {cell:cell} in {place:words}, which does not fit the "
                "training data. Only the model's other rules test it, so such rows get a "
                "prediction but no score."
            )
            column = table.names[j]
            notices.append(
                warning("invalid_cells", template, column=column, cell=cell, place=place)
            )
        absent = [names[j] for j in self._predictor.optional if j not in table.names]
        if absent:
            template = (
                "The scores are blank, because the file lacks {names:names}, which the model's "
                "other rules test. The predictions are not affected."
            )
            notices.append(warning("absent_columns", template, names=absent))
        for j, count in table.unseen.items():
            template = (
                "Column {column:name} has categories that training never saw in {count:# row}, "
                "such as {cell:cell}. They count as none of the known ones."
            )
            cell = table.unseen_examples[j]
            notices.append(warning("unseen", template, column=names[j], count=count, cell=cell))
        return notices

    def _output(
        self, raw: RawTable, values: dict[int, Floats], output_format: OutputFormat
    ) -> pa.Table:
        predictor = self._predictor
        alerts, scores = predictor.decide(values, len(raw.line_numbers))
        self.rows += len(alerts)
        self.alerts += int(alerts.sum())
        self._blanks.update({j: int(np.isnan(values[j]).sum()) for j in predictor.required})
        score_name = "score" if isinstance(predictor.model, CrispModel) else "probability"
        labels = pa.DictionaryArray.from_arrays(alerts.astype(np.int8), self._labels)
        outputs = {
            "prediction": labels.dictionary_decode() if output_format == "parquet" else labels,
            score_name: pa.array(scores, mask=np.isnan(scores)),
        }
        if self._reasons:
            found = predictor.reasons(values, alerts, self._reasons)
            outputs |= _reason_columns(found, alerts, self._reasons)
        carried = {}
        for name in self._carry:
            new_name = name
            while new_name in outputs or (new_name != name and new_name in self._carry):
                new_name = f"input_{new_name}"
            carried[new_name] = _carried(raw, name, output_format)
        return pa.table(carried | outputs)


def _reason_columns(found: list[list[str]], alerts: Booleans, count: int) -> dict[str, Cells]:
    """Spread the reasons of the alerts over all rows."""
    positions = pa.array(np.cumsum(alerts) - 1, mask=~alerts)
    columns = {}
    for k in range(count):
        reasons = pa.array([row[k] if k < len(row) else None for row in found], TEXT)
        columns[f"reason_{k + 1}"] = reasons.take(positions)
    return columns


def _carried(raw: RawTable, name: str, output_format: OutputFormat) -> Cells:
    """Return a column as text. Parquet keeps the input's type, and has null for a blank."""
    cells = raw.columns[raw.names.index(name)]
    if output_format != "parquet":
        return _with_all_digits(cells) if pa.types.is_float64(cells.type) else as_text(cells)
    if name in raw.originals:
        return raw.originals[name]
    return pc.if_else(pc.equal(cells, ""), None, cells) if cells.type == TEXT else cells


def _with_all_digits(cells: Cells) -> Cells:
    """Return floats as text. Arrow would write the identifier 12345678901 as 1.2345678901e+10."""
    is_whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less_equal(pc.abs(cells), 2.0**53))
    digits = pc.if_else(is_whole, cells, None).cast(pa.int64()).cast(TEXT)
    return pc.coalesce(digits, as_text(cells))


def _write_parquet(stream: IO[bytes], tables: Iterator[pa.Table]) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    with pq.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_json(stream: IO[bytes], tables: Iterator[pa.Table]) -> None:
    """Write an object for each row, as the items of an array at the second level of indentation."""
    separator = ""
    for table in tables:
        text = json.dumps([table.to_pylist()], indent=2, allow_nan=False)
        items = text.removeprefix("[\n  [\n").removesuffix("\n  ]\n]")
        stream.write(f"{separator}{items}".encode())
        separator = ",\n"


def _write_csv(stream: IO[bytes], tables: Iterator[pa.Table]) -> None:
    """Write what `csv_text` would, but faster. Arrow's own writer quotes all text or none."""
    first = next(tables)
    stream.write(csv_text(first.column_names, []).encode())
    for table in chain([first], tables):
        cells = [_csv_cells(column.combine_chunks()) for column in table.columns]
        lines = pc.binary_join_element_wise(*cells, pa.scalar(",", TEXT))
        all_lines = pa.LargeListArray.from_arrays([0, len(lines)], lines)
        stream.write(pc.binary_join(all_lines, pa.scalar("\n", TEXT))[0].as_buffer())
        stream.write(b"\n")


def _csv_cells(column: Any) -> Cells:
    """Return each value as the text of a CSV cell, with a blank for null."""
    if pa.types.is_dictionary(column.type):
        return _csv_cells(column.dictionary).take(column.indices)
    if column.type != TEXT:
        # Python and Arrow print floats and Booleans differently. A rule has few distinct scores.
        encoded = column.dictionary_encode()
        texts = pa.array(map(str, encoded.dictionary.to_pylist()), TEXT)
        return texts.take(encoded.indices).fill_null("")
    cells = column.fill_null("")
    suspect = ~to_mask(pc.match_substring_regex(cells, _NO_FORMULA))
    if suspect.any():
        escaped = pa.array(map(escape_formula, cells.filter(suspect).to_pylist()), TEXT)
        cells = pc.replace_with_mask(cells, pa.array(suspect), escaped)
    if not any(contains_byte(cells, character) for character in ',"\r\n'):
        return cells
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.replace_substring_regex(doubled, r'(?s)^(.*[,"\r\n].*)$', r'"\1"')
