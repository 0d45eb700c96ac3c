"""Give the group and the time to the columns that hold them, where the user named none."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.base.periods import date_effects
from rocfront.base.units import find_units
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Sample
from rocfront.tables.dataset import Dataset


def with_inferred_groups(dataset: Dataset, keep: Collection[str | int] = ()) -> Dataset:
    """Return `dataset` with the groups that a repeated identifier or near-copies give it.

    `keep` has the columns that the user declared to be features.
    """
    if dataset.groups is not None:
        return dataset
    dropped = dataset.description["dropped"]
    units = find_units(
        dataset.matrix(),
        dataset.sources.values(),
        dataset.y.to_numpy(),
        unused={column["name"]: _codes(dataset, column["name"]) for column in dropped},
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
        return replace(dataset.with_note(note), groups=groups)
    note = f"The rates are for new values of {name!r}, which makes {count}: {units.evidence}."
    if name in dataset.X:
        dataset = dataset.without_feature(name, "it is the group, unless `keep` names it")
    return dataset.with_note(note).with_group(name, groups)


def with_inferred_time(dataset: Dataset, keep: Collection[str | int] = ()) -> Dataset:
    """Return `dataset` with the time of the date on which the label depends, if there is one."""
    if dataset.roles.times is not None:
        return dataset
    matrix, names, kept = dataset.matrix(), list(dataset.X), dataset.names_of(keep)
    sample = Sample(dataset.y.to_numpy(), dataset.roles.weights, dataset.groups)
    effects = date_effects(matrix, dataset.sources.values(), sample)
    is_trend = {names[j]: trend for j, trend in effects if names[j] not in kept}
    if not is_trend:
        return dataset
    times: dict[str, Floats] = {name: dataset.X[name].to_numpy() for name in is_trend}
    complete = [name for name in times if not np.isnan(times[name]).any()]
    if not complete:
        raise RocfrontError(
            f"The label depends on the date {next(iter(times))!r}, so random folds would not show "
            "the rates on later rows, and some rows lack that date. Name the date on which each "
            "row arose in `time`, or this one in `drop`. If new rows will have dates in the same "
            "range, name it in `keep`."
        )
    # An earlier date, such as that of a contract, is the past of the row.
    time = max(complete, key=lambda name: np.median(times[name]))
    roles = replace(
        dataset.roles,
        names=dataset.roles.names._replace(time=time),
        times=times[time],
        dated=dataset.sources[time].kind == "date",
    )
    for name in is_trend:
        if not is_trend[name]:
            why = "its effect changes by period, which says nothing about later rows"
            dataset = dataset.without_feature(name, why)
    note = (
        f"The label depends on {time!r}, so the folds go forward in time. If new rows will have "
        "dates in the same range, name it in `keep`."
    )
    return replace(dataset.with_note(note), roles=roles)


def _codes(dataset: Dataset, name: str) -> Floats:
    codes = pd.factorize(dataset.texts(name))[0]
    return np.where(codes < 0, np.nan, codes)
