"""From the arguments of `fit` to encoded rows and their sample."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.core.inputs import check_same_rows
from rocfront.core.labels import fit_labels
from rocfront.core.sample import checked_sample
from rocfront.errors import RocfrontError
from rocfront.messages import warn_caller
from rocfront.roc.counts import Sample
from rocfront.schema.dtype_inference import in_memory_categories
from rocfront.schema.parsing.categories import UNSEEN
from rocfront.schema.schema import Schema
from rocfront.schema.validation import as_2d


class EncodedTraining(NamedTuple):
    """The training rows whose weight is not zero, their columns, and the two labels.

    `trends` are the positions of the dates along which the risk rises or falls.
    """

    columns: Schema
    matrix: Floats
    sample: Sample
    classes: NDArray[Any]
    pos_label: Any
    trends: tuple[int, ...] = ()


def encode_training(
    X: Any, y: Any, pos_label: Any, extras: Sample | tuple[Any, Any], *, scores: bool = False
) -> EncodedTraining:
    """Validate and encode. `extras` is a valid sample, or the user's weights and groups."""
    columns = Schema.fit(X, scores=scores)
    matrix = columns.transform(X)
    labels, classes, positive = fit_labels(y, pos_label)
    check_same_rows(matrix, labels)
    sample = (
        replace(extras, y=labels) if isinstance(extras, Sample) else checked_sample(labels, *extras)
    )
    if sample.weights is not None and not (kept := sample.weights > 0).all():
        for label in classes.tolist():
            if not kept[labels == (label == positive)].any():
                raise RocfrontError(
                    f"sample_weight is zero for every row of the class {label!r}. "
                    "Give some rows of each class a weight above zero."
                )
        matrix, sample = matrix[kept], sample[kept]
        if any(columns.categories):
            # A category that only those rows have is one that training never saw.
            table = as_2d(X)
            table = table.loc[kept] if isinstance(table, pd.DataFrame) else table[kept]
            columns = Schema.fit(table, scores=scores)
            matrix = columns.transform(table, warn=False)
    if not sample.weighted:
        sample = replace(sample, weights=None)
    training = EncodedTraining(columns, matrix, sample, classes, positive)
    return training if isinstance(extras, Sample) else _without_leaks(training)


def _without_leaks(training: EncodedTraining) -> EncodedTraining:
    """Infer the groups if none are given, and leave out the columns that new rows do not share."""
    # These load SciPy, which a prediction does not need.
    from rocfront.core.periods import date_effects
    from rocfront.core.units import find_units, identifier_columns

    columns, matrix, sample = training.columns, training.matrix, training.sample
    names = [source.name for source in columns.sources]
    if sample.groups is not None and not sample.clustered:
        # A group for each row declares that the rows are independent.
        return training
    if sample.groups is not None:
        # The identifier of the groups says nothing about new ones.
        for j in identifier_columns(matrix, columns.sources, sample.groups):
            training = _without_column(training, j)
    elif (units := find_units(matrix, columns.sources, sample.y)) is not None:
        sample = replace(sample, groups=units.groups)
        if units.identifier is not None:
            warn_caller(
                f"Taking {units.identifier!r} for the groups, and not for a feature: "
                f"{units.evidence}. If the rows are independent, pass groups=range(len(y))."
            )
            training = _without_column(training, names.index(units.identifier))
    trends = []
    for j, is_trend in date_effects(matrix, columns.sources, sample):
        if is_trend:
            trends.append(j)
        else:
            cause = "its effect changes by period, which says nothing about later rows"
            training = _without_date(training, j, cause)
    return training._replace(sample=sample, trends=tuple(trends))


def without_trends(training: EncodedTraining) -> EncodedTraining:
    """Leave out the dates with a trend, since later rows would all score as the last ones do."""
    cause = "the risk has a trend in it, so rates that rest on it would not hold for later rows"
    for j in training.trends:
        training = _without_date(training, j, cause)
    return training._replace(trends=())


def _without_date(training: EncodedTraining, j: int, cause: str) -> EncodedTraining:
    warn_caller(
        f"Leaving out {training.columns.sources[j].name!r}: {cause}. If new rows will have dates "
        "in the same range, pass groups=range(len(y))."
    )
    return _without_column(training, j)


def _without_column(training: EncodedTraining, j: int) -> EncodedTraining:
    """Make a column one without categories, so that every value is encoded alike."""
    sources, matrix = list(training.columns.sources), training.matrix.copy()
    sources[j] = in_memory_categories(sources[j].name, ())
    matrix[~np.isnan(matrix[:, j]), j] = UNSEEN
    return training._replace(
        columns=replace(training.columns, sources=tuple(sources)), matrix=matrix
    )
