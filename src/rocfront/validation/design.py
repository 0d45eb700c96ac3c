"""Give the group, the time and the weight to their columns, where the user named none."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.core.duplicates import row_hashes
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.periods import date_effects, row_dates
from rocfront.core.units import find_units
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.messages import Message, note, warning
from rocfront.roc.counts import Sample
from rocfront.threads import ignoring_warnings
from rocfront.validation.procedure import Procedure
from rocfront.validation.timeline import day_warnings

_MAX_PROBED_ROWS, _MAX_ALERT_RATIO = 20_000, 1.15
_MAX_TABULATED_COLUMNS, _MIN_PAIRED_SHARE = 12, 0.6
# A count is named for what it counts, as in "patients", or by one of these words.
_COUNT_NAME = re.compile(r"s$|^(?:n|w|wt|people)$|^n_|count|cnt|freq|num|total|weight", re.I)


def with_inferred_design(
    dataset: Dataset, procedure: Procedure, keep: Collection[str | int] = ()
) -> Dataset:
    """Return `dataset` with the groups and the time that its validation needs.

    `keep` has the columns that the user declared to be features.
    """
    _check_counts_are_weights(dataset, keep)
    if not procedure.independent:
        dataset = with_inferred_groups(dataset, keep)
    dataset = _with_inferred_time(dataset, keep, procedure.has_rule)
    roles = dataset.roles
    if roles.times is not None and roles.dated:
        texts = day_warnings(roles.times, roles.names.time)
        dataset = dataset.with_notices(*(warning("day", "{t}", t=t) for t in texts))
    return dataset


def with_inferred_groups(dataset: Dataset, keep: Collection[str | int] = ()) -> Dataset:
    """Return `dataset` with the groups that a repeated identifier or near-copies give it."""
    if dataset.roles.groups is not None:
        return dataset
    units = find_units(
        dataset.matrix,
        dataset.schema.sources,
        dataset.y,
        unused={name: _codes(dataset, name) for name, _ in dataset.dropped},
        keep=dataset.names_of(keep),
        # Later rows bring back the same customers as often as the rows in deployment will.
        by_name=dataset.roles.times is None,
    )
    if units is None:
        return dataset
    name, groups = units.identifier, units.groups
    if not units.certain and name in dataset.X:
        raise RocfrontError(
            f"The {units.evidence}, and the data cannot tell why. If {name!r} identifies a person "
            "or another unit, and the model will meet new ones, name it in `group`. If new rows "
            "will have the same values, name it in `keep`."
        )
    count = f"{groups.max() + 1:,} groups"
    if name is None:
        note = f"Some {units.evidence}, so they share a fold. That makes {count}."
        return _noted(dataset, note).with_groups(groups)
    note = f"The rates are for new values of {name!r}, which makes {count}: {units.evidence}."
    if name in dataset.X:
        dataset = dataset.without_feature(
            name, Message("it is the group, unless {keep:option} names it")
        )
    return _noted(dataset, note).with_groups(groups, name)


def _with_inferred_time(dataset: Dataset, keep: Collection[str | int], is_rule: bool) -> Dataset:
    """Return `dataset` with a time, if the label depends on a date."""
    if dataset.roles.times is not None:
        return dataset
    matrix, names, kept = dataset.matrix, list(dataset.X), dataset.names_of(keep)
    sample = Sample(dataset.y, dataset.roles.weights, dataset.roles.groups)
    effects = date_effects(matrix, dataset.schema.sources, sample)
    is_trend = {names[j]: trend for j, trend in effects if names[j] not in kept}
    if not is_trend:
        return dataset
    cause = next(iter(is_trend))
    dates = [name for name in _dates(dataset, keep) if dataset.schema.source(name).kind == "date"]
    complete = [name for name in dates + list(is_trend) if _is_complete(dataset, name)]
    if complete:
        # An earlier date, such as that of a contract, is the past of the row.
        time = max(complete, key=lambda name: (name in dates, dataset.X[name].median()))
        dataset = _noted(
            dataset.with_time(time),
            f"The label depends on {cause!r}, so the folds go forward in time. If new rows will "
            "have dates in the same range, name it in `keep`.",
        )
        # A rule's cut-off on a trend treats all later rows alike. An ensemble would extrapolate.
        if not (is_rule and is_trend.get(time)):
            dataset = dataset.without_feature(time, Message("it is the time"))
    elif trends := [name for name in is_trend if is_trend[name]]:
        raise RocfrontError(
            f"The label depends on the date {trends[0]!r}, so random folds would not show the "
            "rates on later rows, and some rows lack that date. Name the date on which each row "
            "arose in `time`, or this one in `drop`. If new rows will have dates in the same "
            "range, name it in `keep`."
        )
    for name in is_trend:
        if not is_trend[name] and name in dataset.X:
            why = "its effect changes by period, which says nothing about later rows"
            dataset = dataset.without_feature(name, Message(why))
    return dataset


def spurious_dates(
    dataset: Dataset, point: OperatingPoint, keep: Collection[str | int] = ()
) -> list[str]:
    """Return the dates that change a point's alerts on later rows, unseen by random folds."""
    if dataset.roles.times is not None:
        return []
    X = dataset.X.iloc[:: 1 + len(dataset.X) // _MAX_PROBED_ROWS]

    def count_alerts(rows: pd.DataFrame) -> int:
        with ignoring_warnings(UserWarning):
            return int(np.sum(point.predict(rows) == point.model.pos_label_))

    found = []
    for name in _dates(dataset, keep):
        later = X.copy()
        later[name] = X[name].where(X[name].isna(), X[name].max())
        counts = count_alerts(X), count_alerts(later)
        if max(counts) > _MAX_ALERT_RATIO * min(counts):
            found.append(name)
    return found


def _check_counts_are_weights(dataset: Dataset, keep: Collection[str | int] = ()) -> None:
    """Raise if one column of whole numbers seems to count the rows that the others describe."""
    if dataset.roles.weights is not None or not 1 < dataset.X.shape[1] <= _MAX_TABULATED_COLUMNS:
        return
    matrix, y, kept = dataset.matrix, dataset.y, dataset.names_of(keep)
    for j, (name, source) in enumerate(zip(dataset.X, dataset.schema.sources, strict=True)):
        values = matrix[:, j]
        if source.kind != "number" or name in kept or not _COUNT_NAME.search(name):
            continue
        if not ((values >= 0) & (values % 1 == 0)).all():
            continue
        pattern = pd.factorize(row_hashes(np.delete(matrix, j, axis=1)))[0]
        is_listed_once = len(pd.unique(2 * pattern + y)) == len(y)
        if is_listed_once and np.mean(np.bincount(pattern) == 2) >= _MIN_PAIRED_SHARE:
            raise RocfrontError(
                f"The table lists each combination once for each class, so {name!r} seems to "
                "count rows. Name it in `weight`, or in `keep` if it is a feature."
            )


def _dates(dataset: Dataset, keep: Collection[str | int]) -> list[str]:
    """Return the features that may say when each row arose, unless `keep` names them."""
    names, kept = list(dataset.X), dataset.names_of(keep)
    dates = [names[j] for j in row_dates(dataset.matrix, dataset.schema.sources)]
    return [
        name
        for name in dates
        if name not in kept and dataset.schema.source(name).kind != "category"
    ]


def _is_complete(dataset: Dataset, name: str) -> bool:
    return dataset.schema.source(name).kind != "category" and not dataset.X[name].isna().any()


def _noted(dataset: Dataset, text: str) -> Dataset:
    return dataset.with_notices(note("design", "{text}", text=text))


def _codes(dataset: Dataset, name: str) -> Floats:
    codes = pd.factorize(dataset.texts(name))[0]
    return np.where(codes < 0, np.nan, codes)
