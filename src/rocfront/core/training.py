"""From the arguments of `fit` to the rows that a model learns from.

`encode_training` gives `TrainingData`. `without_leaks` then finds its independent units, and leaves
out the columns that new rows do not share. `fitted_part` is the last step before a learner. A
caller that has a schema and groups of its own builds `TrainingData` itself, and needs only that
last step.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.core.arguments import checked_sample, fit_labels
from rocfront.core.inputs import check_same_rows
from rocfront.core.periods import date_effects
from rocfront.core.privacy import recoded, seen_schema, storable_schema
from rocfront.core.units import find_units, identifier_columns
from rocfront.errors import RocfrontError
from rocfront.messages import warn_caller
from rocfront.roc.counts import Sample
from rocfront.schema.schema import Schema


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Encoded rows with their labels.

    Attributes
    ----------
    schema : Schema
        What encoded the rows.
    matrix : ndarray of shape (rows, columns)
    sample : Sample
        Which rows are of the class `pos_label`, and their weights, groups and amounts.
    classes : ndarray of shape (2,)
        The labels, sorted.
    pos_label : label
    """

    schema: Schema
    matrix: Floats
    sample: Sample
    classes: NDArray[Any]
    pos_label: Any

    def rows(self, rows: Any) -> Self:
        """Return some of the rows, given as an index or a mask."""
        return replace(
            self, matrix=np.ascontiguousarray(self.matrix[rows]), sample=self.sample[rows]
        )

    def with_schema(self, schema: Schema) -> Self:
        """Return the rows as encoded by a schema that knows fewer of their categories."""
        return replace(self, schema=schema, matrix=recoded(self.matrix, self.schema, schema))


def encode_training(
    X: Any,
    y: Any,
    pos_label: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    scores: bool = False,
) -> TrainingData:
    """Validate and encode the arguments of `fit`. `scores` is as in `Schema`."""
    schema = Schema.fit(X, scores=scores)
    matrix = schema.transform(X)
    labels, classes, positive = fit_labels(y, pos_label)
    check_same_rows(matrix, labels)
    sample = checked_sample(labels, sample_weight, groups)
    return _weighted_part(TrainingData(schema, matrix, sample, classes, positive))


def without_leaks(data: TrainingData) -> tuple[TrainingData, list[int]]:
    """Infer the groups if none are given, and leave out the columns that new rows do not share.

    Also return the positions of the dates in which the risk has a trend, for `without_trends`.
    """
    if data.sample.declared_independent:
        return data, []
    matrix, sources = data.matrix, data.schema.sources
    if data.sample.groups is not None:
        # The identifier of the groups says nothing about new ones.
        for j in identifier_columns(matrix, sources, data.sample.groups):
            data = _without_column(data, j)
    else:
        data = _with_inferred_groups(data)
    trends = []
    for j, is_trend in date_effects(matrix, sources, data.sample):
        if is_trend:
            trends.append(j)
        else:
            cause = "its effect changes by period, which says nothing about later rows"
            data = _without_date(data, j, cause)
    return data, trends


def without_trends(data: TrainingData, trends: list[int]) -> TrainingData:
    """Leave out these dates, since later rows would all score as the last ones do."""
    cause = "the model leans on it, so the rates would not hold for later rows"
    for j in trends:
        data = _without_date(data, j, cause)
    return data


def fitted_part(data: TrainingData, *, hashes: bool = False) -> TrainingData:
    """Return the rows that have weight, without the text of rare or personal categories.

    `hashes` lets such categories stay apart under a hash, where that is safe.
    """
    data = _weighted_part(data)
    return data.with_schema(storable_schema(data.schema, data.matrix, data.sample, hashes=hashes))


def _weighted_part(data: TrainingData) -> TrainingData:
    """Return the rows whose weight is not zero, under a schema of only their categories."""
    has_weight = data.sample.row_weights > 0
    if not has_weight.all():
        for label in data.classes.tolist():
            if not has_weight[data.sample.y == (label == data.pos_label)].any():
                raise RocfrontError(
                    f"sample_weight is zero for every row of the class {label!r}. "
                    "Give some rows of each class a weight above zero."
                )
        data = data.rows(has_weight)
    if not data.sample.weighted:
        data = replace(data, sample=replace(data.sample, weights=None))
    return data.with_schema(seen_schema(data.schema, data.matrix))


def _with_inferred_groups(data: TrainingData) -> TrainingData:
    units = find_units(data.matrix, data.schema.sources, data.sample.y)
    if units is None:
        return data
    data = replace(data, sample=replace(data.sample, groups=units.groups))
    if units.identifier is None:
        return data
    warn_caller(
        f"Taking {units.identifier!r} for the groups, and not for a feature: "
        f"{units.evidence}. If the rows are independent, pass groups=range(len(y))."
    )
    names = [source.name for source in data.schema.sources]
    return _without_column(data, names.index(units.identifier))


def _without_date(data: TrainingData, j: int, cause: str) -> TrainingData:
    warn_caller(
        f"Leaving out {data.schema.sources[j].name!r}: {cause}. If new rows will have dates "
        "in the same range, pass groups=range(len(y))."
    )
    return _without_column(data, j)


def _without_column(data: TrainingData, j: int) -> TrainingData:
    """Leave a column out: the model sees one value in it, and never reads it in new rows."""
    return data.with_schema(data.schema.without(j))
