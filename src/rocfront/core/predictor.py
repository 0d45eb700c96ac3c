"""Applying a fitted model to just the columns that it reads."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.core.contributions import contributions_of
from rocfront.core.model import CrispModel, Encoding, FittedModel
from rocfront.core.reasons import Explainer
from rocfront.messages import warn_caller
from rocfront.rules.export import Exportable
from rocfront.schema.categories import UNSEEN

# The most cells of a matrix that is given to a rule. Only the columns in use are ever written to.
_BLOCK_CELLS = 1 << 24
# The critical value of the G-test at a level of about 0.0001.
_CRITICAL_G = 15
# To be named, a column has this many blanks, and has lost this share of its usual values.
_MIN_BLANKS, _MIN_LOST = 3, 0.1
# To be an outage, it has this many, has lost this share, and that is this share of the rows.
_OUTAGE_BLANKS, _OUTAGE_LOST, _OUTAGE_RISE = 20, 0.5, 0.2


def decide_table(model: FittedModel, X: Any, choice: Any) -> Booleans:
    """Return where the operating point `choice` fires on a data frame or an array."""
    return _apply(model, X, model.used_columns([choice]), lambda rows: model.fires(rows, choice))


def score_table(model: FittedModel, X: Any) -> Floats:
    """Return the model's scores of a data frame or an array."""
    return _apply(model, X, model.scored_columns, model.scores)


def score_contributions(model: FittedModel, X: Any) -> pd.DataFrame:
    """Return the columns' contributions to the model's scores of a data frame or an array."""
    values = _apply(model, X, model.scored_columns, model.contributions)
    baseline = model.scores(model.encoding.typical_row[None])[0]
    return contribution_frame(values, X, model.encoding.columns.names, baseline)


def rule_contributions(model: CrispModel, X: Any, choice: int) -> pd.DataFrame:
    """Return the columns' contributions to the decision of one rule, which is 1 or 0."""
    typical = model.encoding.typical_row
    contributions = partial(contributions_of, [model.rule_part(choice)], baseline=typical)
    values = _apply(model, X, model.used_columns([choice]), contributions)
    baseline = model.fires(typical[None], choice)[0]
    return contribution_frame(values, X, model.encoding.columns.names, baseline)


def contribution_frame(
    values: Floats, X: Any, names: Sequence[Any], baseline: float
) -> pd.DataFrame:
    """Return the contributions to the rows of `X` in their public form."""
    index = X.index if isinstance(X, pd.DataFrame) else None
    frame = pd.DataFrame(values, index=index, columns=list(names))
    frame.attrs["baseline"] = float(baseline)
    return frame


def explain_table(model: FittedModel, X: Any, choice: Any, limit: int | None) -> list[list[str]]:
    """Return the reasons for each row of a data frame or an array: none unless `choice` fires."""
    explain = model.explainer(choice, limit)
    used = model.used_columns([choice])
    values, rows = model.encoding.columns.encode(X, used, model.encoding.estimator_name)
    reasons: list[list[str]] = []
    for _, matrix in _matrices(model, values, rows):
        fired = model.fires(matrix, choice)
        found = iter(explain(matrix[fired]) if fired.any() else [])
        reasons += [next(found) if is_alert else [] for is_alert in fired.tolist()]
    return reasons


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
        self.model = model
        self.columns = model.encoding.columns
        self.prevalence = prevalence
        self._choice = choice
        self.required = model.used_columns([choice])
        wanted = range(len(self.columns)) if every_column else model.scored_columns
        self.optional = tuple(sorted(set(wanted) - set(self.required) - self.columns.left_out))
        self._explainers: dict[int | None, Explainer] = {}

    def rule(self) -> Exportable:
        """Return the operating point as a rule, or raise if the model has no short form."""
        return self.model.rule(self._choice).at_prevalence(self.prevalence)

    def decide(self, values: Mapping[int, Floats], rows: int) -> tuple[Booleans, Floats]:
        """Return the decisions and the scores, from the model's values of each column.

        Unless the model is crisp, the score is a probability. It is NaN where an optional column
        is absent or invalid.
        """
        positive = np.empty(rows, dtype=bool)
        scores = np.full(rows, np.nan)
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


class BlankColumn(NamedTuple):
    """A column that is blank more often than in training.

    An outage is one in which most of its values are gone, in more than a small batch.
    """

    name: str
    blanks: int
    rows: int
    share_before: float | None
    is_outage: bool

    def describe(self) -> str:
        """Return a sentence with the counts."""
        text = f"Column {self.name!r} is blank in {self.blanks:,} of {self.rows:,} rows"
        if self.share_before is not None:
            text += f", against {self.share_before:.1%} in training"
        return f"{text}, and the decisions depend on it."


def blank_columns(encoding: Encoding, blanks: Mapping[int, int], rows: int) -> list[BlankColumn]:
    """Return the columns whose number of `blanks` among `rows` training does not explain.

    A model without a profile names only those that are wholly blank.
    """
    found = []
    for j, count in blanks.items():
        if count < _MIN_BLANKS:
            continue
        name = str(encoding.columns.names[j])
        if encoding.profile is None:
            if count == rows:
                found.append(BlankColumn(name, count, rows, None, False))
            continue
        before = encoding.profile[j].missing
        earlier_rows = encoding.profile[j].histogram.effective_rows
        rise = count / rows - before
        if rise <= _MIN_LOST * (1 - before):
            continue
        if _g_statistic(count, rows, before * earlier_rows, earlier_rows) > _CRITICAL_G:
            is_large = rise >= max(_OUTAGE_LOST * (1 - before), _OUTAGE_RISE)
            is_outage = is_large and count >= _OUTAGE_BLANKS
            found.append(BlankColumn(name, count, rows, before, is_outage))
    return found


def _g_statistic(count: float, rows: float, other_count: float, other_rows: float) -> float:
    """Return the likelihood-ratio statistic of two shares being equal."""

    def log_likelihood(events: float, trials: float) -> float:
        return sum(k * math.log(k / trials) for k in (events, trials - events) if k > 0)

    apart = log_likelihood(count, rows) + log_likelihood(other_count, other_rows)
    return 2 * (apart - log_likelihood(count + other_count, rows + other_rows))


def _apply(
    model: FittedModel, X: Any, used: tuple[int, ...], function: Callable[[Floats], Any]
) -> Any:
    columns, owner = model.encoding.columns, model.encoding.estimator_name
    X = model.features(X)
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
        for j in model.encoding.columns.left_out:
            matrix[:, j] = UNSEEN
        for j, column in values.items():
            matrix[:, j] = column[block]
        yield block, matrix
