"""Give the group, the time and the weight to their columns, where the user named none.

Throughout, `keep` has the columns that the user declared to be features.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.core.duplicates import row_hashes
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.periods import date_effects, row_dates, shifting_dates
from rocfront.core.units import find_units
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.messages import Message, note, warning
from rocfront.roc.counts import Sample
from rocfront.validation.timeline import day_warnings

Keep = Collection[str | int]

# A table of counts has few columns, and lists this share of its combinations for both classes.
_MAX_TABULATED_COLUMNS = 12
_MIN_PAIRED_SHARE = 0.6
# A count is named for what it counts, as in "patients", or by one of these words.
_COUNT_NAME = re.compile(r"s$|^(?:n|w|wt|people)$|^n_|count|cnt|freq|num|total|weight", re.I)


def with_inferred_design(dataset: Dataset, model: str, keep: Keep, *, independent: bool) -> Dataset:
    """Return `dataset` with the features that `model` takes, and with its groups and its time."""
    if model == "combiner":
        dataset = _without_categories(dataset)
    _check_counts_are_weights(dataset, keep)
    if not independent:
        dataset = with_inferred_groups(dataset, keep)
    if dataset.roles.times is None:
        dataset = _with_inferred_time(dataset, keep, is_rule=model != "ensemble")
    roles = dataset.roles
    if roles.times is not None and roles.dated:
        dataset = dataset.with_notices(*day_warnings(roles.times, roles.names.time))
    return dataset


def _without_categories(dataset: Dataset) -> Dataset:
    names = [column.name for column in dataset.schema.sources if column.kind == "category"]
    if not names:
        return dataset
    if len(names) == len(dataset.schema):
        message = Message(
            "The combiner needs columns of numeric scores, and the table has none. "
            "Use {model:option} rule, which takes categories too."
        )
        raise RocfrontError(message)
    for name in names:
        dataset = dataset.without_feature(name, Message("it holds categories"))
    notice = warning(
        "categories_dropped",
        "The combiner takes only numbers, so it drops {count:# column} of categories, such as "
        "{column:name}. {model:option} rule can use them.",
        count=len(names),
        column=names[0],
    )
    return dataset.with_notices(notice)


def _check_counts_are_weights(dataset: Dataset, keep: Keep) -> None:
    """Raise if one column of whole numbers seems to count the rows that the others describe."""
    if dataset.roles.weights is not None or not 1 < len(dataset.schema) <= _MAX_TABULATED_COLUMNS:
        return
    kept = dataset.names_of(keep)
    for j, column in enumerate(dataset.schema.sources):
        values = dataset.matrix[:, j]
        if column.kind != "number" or column.name in kept or not _COUNT_NAME.search(column.name):
            continue
        if not ((values >= 0) & (values % 1 == 0)).all():
            continue
        pattern = pd.factorize(row_hashes(np.delete(dataset.matrix, j, axis=1)))[0]
        is_listed_once = len(pd.unique(2 * pattern + dataset.y)) == len(dataset)
        if is_listed_once and np.mean(np.bincount(pattern) == 2) >= _MIN_PAIRED_SHARE:
            message = Message(
                "The table lists each combination once for each class, so {column:name} seems to "
                "count rows. Name it in {weight:option}, or in {keep:option} if it is a feature.",
                column=column.name,
            )
            raise RocfrontError(message)


def with_inferred_groups(dataset: Dataset, keep: Keep = ()) -> Dataset:
    """Return `dataset` with the groups that a repeated identifier or near-copies give it."""
    if dataset.roles.groups is not None:
        return dataset
    units = find_units(
        dataset.matrix,
        dataset.schema.sources,
        dataset.y,
        unused={column.name: _codes(dataset, column.name) for column in dataset.dropped},
        keep=dataset.names_of(keep),
        # Later rows bring back the same customers as often as the rows in deployment will.
        by_name=dataset.roles.times is None,
    )
    if units is None:
        return dataset
    name = units.identifier
    values = {"column": name, "evidence": units.evidence, "count": units.groups.max() + 1}
    if name is None:
        template = "Some {evidence}, so they share a fold. That makes {count:# group}."
    else:
        template = (
            "The rates are for new values of {column:name}, which makes {count:# group}: "
            "{evidence}."
        )
    if name is not None and name in dataset.schema.names:
        if not units.certain:
            template = (
                "The {evidence}, and the data cannot tell why. If {column:name} identifies a "
                "person or another unit, and the model will meet new ones, name it in "
                "{group:option}. If new rows will have the same values, name it in {keep:option}."
            )
            raise RocfrontError(Message(template, **values))
        why = Message("it is the group, unless {keep:option} names it")
        dataset = dataset.without_feature(name, why)
    dataset = dataset.with_notices(note("groups_inferred", template, **values))
    return dataset.with_groups(units.groups, name)


def _codes(dataset: Dataset, name: str) -> Floats:
    codes = pd.factorize(dataset.texts(name))[0]
    return np.where(codes < 0, np.nan, codes)


def _with_inferred_time(dataset: Dataset, keep: Keep, *, is_rule: bool) -> Dataset:
    """Return `dataset` with a time, if the label depends on a date."""
    columns = dataset.schema.sources
    matrix = dataset.matrix
    kept = dataset.names_of(keep)
    sample = Sample(dataset.y, dataset.roles.weights, dataset.roles.groups)
    effects = date_effects(matrix, columns, sample)
    is_trend = {j: trend for j, trend in effects if columns[j].name not in kept}
    if not is_trend:
        return dataset
    dates = [
        j
        for j in row_dates(matrix, columns)
        if columns[j].kind == "date" and columns[j].name not in kept
    ]
    complete = [
        j
        for j in (*dates, *is_trend)
        if columns[j].kind != "category" and not np.isnan(matrix[:, j]).any()
    ]
    trends = [j for j in is_trend if is_trend[j]]
    time = None
    if complete:
        # An earlier date, such as that of a contract, is the past of the row.
        time = max(complete, key=lambda j: (j in dates, np.median(matrix[:, j])))
        notice = note(
            "time_inferred",
            "The label depends on {column:name}, so the folds go forward in time. If new rows "
            "will have dates in the same range, name it in {keep:option}.",
            column=columns[next(iter(is_trend))].name,
        )
        dataset = dataset.with_time(columns[time].name).with_notices(notice)
        # A rule's cut-off on a trend treats all later rows alike. An ensemble would extrapolate.
        if not (is_rule and time in trends):
            dataset = dataset.without_feature(columns[time].name, Message("it is the time"))
    elif trends:
        message = Message(
            "The label depends on the date {column:name}, so random folds would not show the "
            "rates on later rows, and some rows lack that date. Name the date on which each row "
            "arose in {time:option}, or this one in {drop:option}. If new rows will have dates in "
            "the same range, name it in {keep:option}.",
            column=columns[trends[0]].name,
        )
        raise RocfrontError(message)
    for j in is_trend:
        if j not in trends and j != time:
            why = Message("its effect changes by period, which says nothing about later rows")
            dataset = dataset.without_feature(columns[j].name, why)
    return dataset


def spurious_dates(dataset: Dataset, point: OperatingPoint, keep: Keep) -> list[str]:
    """Return the dates that change a point's alerts on later rows, unseen by random folds."""
    if dataset.roles.times is not None:
        return []
    model = fitted_model(point.model)

    def count_alerts(matrix: Floats) -> int:
        return int(model.fires(model.encoding.recode(matrix, dataset.schema), point.choice).sum())

    columns = dataset.schema.sources
    names = [columns[j].name for j in shifting_dates(dataset.matrix, columns, count_alerts)]
    return [name for name in names if name not in dataset.names_of(keep)]
