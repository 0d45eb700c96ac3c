"""Applying a fitted model to just the columns that it reads."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.blank_columns import blank_columns
from rocfront.core.model import CrispModel, FittedModel
from rocfront.core.reasons import Explainer
from rocfront.messages import warn_caller
from rocfront.rules.export import Exportable
from rocfront.schema.cells import Cells
from rocfront.schema.column import Column, InvalidCellError

# The most cells of a matrix that is given to a rule. Only the columns in use are ever written to.
_BLOCK_CELLS = 1 << 24


def decide_table(model: FittedModel, X: Any, choice: Any) -> Booleans:
    """Return where the operating point `choice` fires on a data frame or an array."""
    return _apply(model, X, model.used_columns([choice]), lambda rows: model.fires(rows, choice))


def score_table(model: FittedModel, X: Any) -> Floats:
    """Return the model's scores of a data frame or an array."""
    return _apply(model, X, model.scored_columns, model.scores)


def explain_table(model: FittedModel, X: Any, choice: Any, limit: int | None) -> list[list[str]]:
    """Return the reasons for each row of a data frame or an array: none unless `choice` fires."""
    predictor, owner = Predictor(model, choice), model.encoding.estimator_name
    values, rows = predictor.columns.encode(X, predictor.required, owner)
    fired = np.concatenate([model.fires(m, choice) for _, m in _matrices(model, values, rows)])
    found = iter(predictor.reasons(values, fired, limit))
    return [next(found) if is_alert else [] for is_alert in fired.tolist()]


class Predictor:
    """One operating point, as a function of the raw columns of a file.

    Attributes
    ----------
    model : FittedModel
    columns : Schema
    prevalence : float or None
        The share of positives that was stated for the point, at which probabilities are given.
    required : tuple of int
        The positions in `columns` that the decision depends on.
    optional : tuple of int
        Those that only the score depends on, because other rules of the model test them. With
        `every_column`, all that are not required.
    """

    def __init__(
        self,
        model: FittedModel,
        choice: Any,
        prevalence: float | None = None,
        *,
        every_column: bool = False,
    ) -> None:
        self.prevalence = prevalence
        self.model, self.columns, self._choice = model, model.encoding.columns, choice
        self.required = model.used_columns([choice])
        wanted = range(len(self.columns)) if every_column else model.scored_columns
        self.optional = tuple(sorted(set(wanted) - set(self.required)))
        self._explainers: dict[int | None, Explainer] = {}

    def rule(self) -> Exportable:
        """Return the operating point as a rule, or raise if the model has no short form."""
        return self.model.rule(self._choice)

    def parse(
        self, j: int, cells: Cells, source: Column | None = None, stored: Floats | None = None
    ) -> Floats:
        """Return the values of column `j`, parsed by `source` or else as in training.

        An invalid cell raises `InvalidCellError`. In an optional column it is masked instead.
        """
        source = source or self.columns.sources[j]
        if j in self.optional:
            values, invalid = source.convert(cells, stored=stored)
            invalid = invalid if self.columns.scores else invalid | np.isinf(values)
            return np.ma.masked_array(values, invalid) if invalid.any() else values
        values = source.parse(cells, stored=stored)
        if not self.columns.scores and (infinite := np.isinf(values)).any():
            error = InvalidCellError(f"Column {source.name!r} has an infinite value.")
            error.row = int(np.argmax(infinite))
            error.problem = "which is infinite. Replace it, or list it in the option `missing`."
            raise error
        return values

    def decide(self, values: Mapping[int, Floats], rows: int) -> tuple[Booleans, Floats]:
        """Return the decisions and the scores, from what `parse` returned for each column.

        Unless the model is crisp, the score is a probability. It is NaN where an optional column
        is absent or invalid.
        """
        positive, scores = np.empty(rows, dtype=bool), np.full(rows, np.nan)
        can_score = all(j in values for j in self.optional)
        for block, matrix in _matrices(self.model, values, rows):
            if can_score:
                positive[block], scores[block] = self.model.fires_and_scores(matrix, self._choice)
                if not isinstance(self.model, CrispModel):
                    scores[block] = self.model.probabilities(matrix, scores[block], self.prevalence)
            else:
                positive[block] = self.model.fires(matrix, self._choice)
        for column in values.values():
            if np.ma.is_masked(column):
                scores[np.ma.getmaskarray(column)] = np.nan
        return positive, scores

    def reasons(
        self, values: Mapping[int, Floats], alerts: Booleans, limit: int | None
    ) -> list[list[str]]:
        """Return up to `limit` reasons for each of the rows `alerts`, on which the point fires."""
        if not alerts.any():
            return []
        if limit not in self._explainers:
            self._explainers[limit] = self.model.explainer(self._choice, limit)
        selected = {j: values[j][alerts] for j in self.required}
        blocks = _matrices(self.model, selected, int(alerts.sum()))
        return [found for _, matrix in blocks for found in self._explainers[limit](matrix)]


def _apply(
    model: FittedModel, X: Any, used: tuple[int, ...], function: Callable[[Floats], Any]
) -> Any:
    columns, owner = model.encoding.columns, model.encoding.estimator_name
    if len(used) == len(columns):
        matrix = columns.transform(X, owner)
        _warn_of_blanks(model, dict(enumerate(np.isnan(matrix).sum(axis=0).tolist())), len(matrix))
        return function(matrix)
    values, rows = columns.encode(X, used, owner)
    _warn_of_blanks(model, {j: int(np.isnan(values[j]).sum()) for j in used}, rows)
    return np.concatenate([function(matrix) for _, matrix in _matrices(model, values, rows)])


def _warn_of_blanks(model: FittedModel, blanks: Mapping[int, int], rows: int) -> None:
    for column in blank_columns(model.encoding, blanks, rows):
        warn_caller(f"{column.describe()} Check its source.")


def _matrices(
    model: FittedModel, values: Mapping[int, Floats], rows: int
) -> Iterator[tuple[slice, Floats]]:
    """Yield one or more blocks of rows, each as a matrix with zeros in the other columns."""
    width = len(model.encoding.columns)
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, max(rows, 1), step):
        block = slice(start, min(start + step, rows))
        shape = block.stop - start, width
        matrix = np.zeros(shape, order="F") if isinstance(model, CrispModel) else np.zeros(shape)
        for j, column in values.items():
            matrix[:, j] = column[block]
        yield block, matrix
