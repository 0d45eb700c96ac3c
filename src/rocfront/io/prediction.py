"""The output of ``rocfront predict``: a model's decisions on the batches of `model_input`."""

from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Booleans
from rocfront.core.blank_columns import BlankColumn, blank_columns
from rocfront.core.model import CrispModel
from rocfront.core.predictor import Predictor
from rocfront.errors import RocfrontError
from rocfront.io.batch_writers import write_csv, write_json_items, write_parquet
from rocfront.io.model_input import InputBatch, ModelInput
from rocfront.messages import suggest
from rocfront.schema.cells import TEXT, Cells, as_text

OutputFormat = Literal["csv", "parquet", "json"]


class Totals(NamedTuple):
    """The number of rows, that of the alerts, and the used columns that have gone blank."""

    rows: int
    predicted_positive: int
    blank: list[BlankColumn]


def write_predictions(
    predictor: Predictor,
    table: ModelInput,
    stream: IO[bytes],
    output_format: OutputFormat,
    carry: Sequence[str] = (),
    reasons: int = 0,
) -> Totals:
    """Write one row for each row of `table`.

    The columns are those of `carry`, ``prediction``, and ``probability`` or, if the model has no
    probabilities, ``score``. Then come ``reason_1`` and so on.

    Parameters
    ----------
    predictor : Predictor
    table : ModelInput
        A file that was opened for `predictor`.
    stream : binary file
        It must be empty and seekable, since the output may have to start again.
    output_format : {"csv", "parquet", "json"}
        JSON is the items of an array, without its brackets.
    carry : sequence of str
        The input columns to copy to the output. One that has the name of an output column gets
        the prefix ``input_``.
    reasons : int
        The number of columns of reasons. They are null in the rows that are no alerts.

    Raises
    ------
    RocfrontError
        If the table lacks a column in `carry`, or has an invalid row.
    """
    for name in carry:
        if name not in table.names:
            raise RocfrontError(
                f"{table.path} has no column {name!r} to carry. {suggest(name, table.names)}"
            )
    write: Any = {"csv": write_csv, "parquet": write_parquet, "json": write_json_items}

    def write_all(batches: Iterator[InputBatch]) -> Totals:
        rows = positives = 0
        blanks = dict.fromkeys(predictor.required, 0)

        def outputs() -> Iterator[dict[str, Any]]:
            nonlocal rows, positives
            for batch in batches:
                positive, scores = predictor.decide(batch.values, batch.rows)
                rows, positives = rows + batch.rows, positives + int(positive.sum())
                for j in blanks:
                    blanks[j] += int(np.isnan(batch.values[j]).sum())
                decided = _decision_columns(predictor, positive, scores, output_format)
                if reasons:
                    found = predictor.reasons(batch.values, positive, reasons)
                    decided |= _reason_columns(found, positive, reasons, output_format)
                carried = {n: _carried(cells, output_format) for n, cells in batch.cells.items()}
                if output_format == "parquet":
                    carried |= batch.originals
                yield _rename_clashes(carried, decided) | decided

        stream.seek(0)
        stream.truncate()
        write[output_format](stream, outputs())
        return Totals(rows, positives, blank_columns(predictor.model.encoding, blanks, rows))

    return table.process(write_all, carry)


def _decision_columns(
    predictor: Predictor, positive: Any, scores: Any, output_format: OutputFormat
) -> dict[str, Any]:
    encoding = predictor.model.encoding
    name = "score" if isinstance(predictor.model, CrispModel) else "probability"
    numbers = pa.array(scores, mask=np.isnan(scores))
    if output_format == "json":
        return {"prediction": encoding.decode_labels(positive).tolist(), name: numbers.to_pylist()}
    labels = encoding.decode_labels(np.array([False, True])).tolist()
    fits_one_type = type(labels[0]) is type(labels[1]) and all(
        not isinstance(label, str) and abs(label) < 2**63 for label in labels
    )
    dictionary = pa.array(labels) if fits_one_type else pa.array(map(str, labels), TEXT)
    prediction = pa.DictionaryArray.from_arrays(positive.astype(np.int8), dictionary)
    return {"prediction": prediction, name: numbers}


def _reason_columns(
    found: list[list[str]], alerts: Booleans, count: int, output_format: OutputFormat
) -> dict[str, Any]:
    """Spread the reasons of the alerts over all rows."""
    positions, columns = pa.array(np.cumsum(alerts) - 1, mask=~alerts), {}
    for k in range(count):
        cells = pa.array([row[k] if k < len(row) else None for row in found], TEXT).take(positions)
        columns[f"reason_{k + 1}"] = cells.to_pylist() if output_format == "json" else cells
    return columns


def _carried(cells: Cells, output_format: OutputFormat) -> Any:
    """Return a column as text. Parquet keeps the input's type, and has null for blank."""
    if output_format == "parquet":
        return pc.if_else(pc.equal(cells, ""), None, cells) if cells.type == TEXT else cells
    return as_text(cells).to_pylist() if output_format == "json" else as_text(cells)


def _rename_clashes(carried: dict[str, Any], outputs: dict[str, Any]) -> dict[str, Any]:
    """Prefix each carried column that is named like an output, until its name is unique."""
    renamed = {}
    for name, values in carried.items():
        if name in outputs:
            while name in outputs or name in carried:
                name = f"input_{name}"
        renamed[name] = values
    return renamed
