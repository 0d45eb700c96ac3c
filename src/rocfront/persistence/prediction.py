"""Apply a saved model to the rows of a file, as ``rocfront predict`` does.

Call `load_operating_point`, `read_input` and `predict_input`, in that order.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from rocfront.arrays import Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.operating_point import OperatingPoint, point_internals
from rocfront.errors import RocfrontError, suggest
from rocfront.persistence.saving import load
from rocfront.tables.reader import read_rows
from rocfront.tables.schema.columns import Columns
from rocfront.tables.schema.matching import match_columns
from rocfront.tables.schema.ordinal_encoding import UNSEEN


class InputTable(NamedTuple):
    """A file that was read for prediction.

    Attributes
    ----------
    path : str
    features : DataFrame
        The parsed columns.
    cells : DataFrame
        Every column of the file, as text.
    """

    path: str
    features: pd.DataFrame
    cells: pd.DataFrame


class UnseenCategories(NamedTuple):
    """The cells whose category did not occur in the training data.

    Attributes
    ----------
    rows : int
        The number of rows with at least one such cell.
    counts : dict
        The number of such cells in each column that has any, in the model's order of columns.
    examples : dict
        The first such value in each of those columns.
    """

    rows: int
    counts: dict[Any, int]
    examples: dict[Any, Any]


class Predictions(NamedTuple):
    """A model's output for a file.

    Attributes
    ----------
    columns : dict of list
        The output table, with one value per input row: the carried columns, ``prediction``, and
        ``probability`` or, if the model has no probabilities, ``score``.
    pos_label : label
        The positive class.
    predicted_positive : int
        The number of rows that are predicted to be positive.
    unseen : UnseenCategories
    """

    columns: dict[str, list[Any]]
    pos_label: Any
    predicted_positive: int
    unseen: UnseenCategories

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.columns["prediction"])


def load_operating_point(path: str) -> OperatingPoint:
    """Load a saved operating point, or the default operating point of a saved estimator."""
    saved = load(path)
    if not isinstance(saved, OperatingPoint | ROCClassifier):
        raise RocfrontError(
            f"{path} is a pool of scorers, which makes no predictions. "
            "Give a model from 'rocfront fit', or a saved estimator or operating point."
        )
    return saved if isinstance(saved, OperatingPoint) else saved.operating_point()


def read_input(point: OperatingPoint, path: str, **options: Any) -> InputTable:
    """Read a file, parsing each column as in the training file if `point` records one.

    `options` are passed to `read_rows`.
    """
    return InputTable(path, *read_rows(path, point_internals(point).source, **options))


def predict_input(
    point: OperatingPoint, table: InputTable, carry: Sequence[str] = ()
) -> Predictions:
    """Predict every row of `table`.

    Parameters
    ----------
    point : OperatingPoint
    table : InputTable
        What `read_input` returned for `point`.
    carry : sequence of str
        The input columns to copy to the output. One that has the name of an output column gets
        the prefix ``input_``.

    Raises
    ------
    RocfrontError
        If the table lacks one of the model's columns, or one in `carry`.
    """
    model, choice, source = point_internals(point)
    encoding, X = model.encoding, table.features
    if source is None:
        # The model was fitted in Python, so the reader knew neither its columns nor their dtypes.
        X = match_columns(encoding.columns, X, table.cells, table.path)
    carried = _carried_columns(table, carry)
    matrix = encoding.encode(X)
    positive, scores = model.fires_and_scores(matrix, choice)
    outputs = {"prediction": encoding.decode_labels(positive).tolist()}
    if hasattr(point.model, "predict_proba"):
        outputs["probability"] = expit(scores).tolist()
    else:
        outputs["score"] = scores.tolist()
    return Predictions(
        _rename_clashes(carried, outputs) | outputs,
        encoding.pos_label,
        int(positive.sum()),
        _unseen_categories(encoding.columns, matrix, X),
    )


def _carried_columns(table: InputTable, names: Sequence[str]) -> dict[str, list[Any]]:
    present = table.cells.columns
    for name in names:
        if name not in present:
            raise RocfrontError(
                f"{table.path} has no column {name!r} to carry. {suggest(name, present)}"
            )
    return {name: table.cells[name].fillna("").tolist() for name in names}


def _rename_clashes(carried: dict[str, Any], outputs: dict[str, Any]) -> dict[str, Any]:
    """Prefix each carried column that is named like an output, until its name is unique."""
    renamed = {}
    for name, values in carried.items():
        if name in outputs:
            while name in outputs or name in carried:
                name = f"input_{name}"
        renamed[name] = values
    return renamed


def _unseen_categories(columns: Columns, matrix: Floats, X: pd.DataFrame) -> UnseenCategories:
    categorical = [j for j, known in enumerate(columns.categories) if known is not None]
    is_unseen = matrix[:, categorical] == UNSEEN
    counts, examples = {}, {}
    for k in np.flatnonzero(is_unseen.any(axis=0)):
        name = columns.names[categorical[k]]
        counts[name] = int(is_unseen[:, k].sum())
        examples[name] = X[name].iloc[is_unseen[:, k].argmax()]
    return UnseenCategories(int(is_unseen.any(axis=1).sum()), counts, examples)
