"""Read a file by a model's schema, with its labels and the columns that have a role."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import checked_sample
from rocfront.core.duplicates import counted_rows
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.predictor import Predictor
from rocfront.core.transitional import point_internals
from rocfront.io import new_rows
from rocfront.io.roles import RoleColumns, Roles
from rocfront.roc.counts import Sample
from rocfront.validation.monitoring.promise import saved_hours, saved_roles, saved_stamp_days


@dataclass(frozen=True)
class NewRows:
    """The rows of a file, as a model sees them.

    Attributes
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        NaN in the `absent` columns, and for an invalid cell of a column that the point ignores.
    absent : frozenset of int
        The model's columns that the file lacks.
    unusable : frozenset of int
        Those, and the columns with an invalid cell.
    target, group : str or None
        The names of those columns, if the file has them.
    positive : str, list of str or None
        The labels of the positive class, if the user named it.
    labelled : ndarray of bool
        Which rows have a label.
    sample : Sample
        All the rows, in which an unlabelled one stands as a negative.
    roles : RoleColumns
    notes, warnings : list of str
    hourly : ndarray or None
        The share of a day's rows that the point expects in each hour.
    stamp_days : float
        The days that a date is known to stand for, such as 7 if training had weekly stamps.
    """

    matrix: Floats
    absent: frozenset[int]
    unusable: frozenset[int]
    target: str | None
    group: str | None
    positive: str | list[str] | None
    labelled: Booleans
    sample: Sample
    roles: RoleColumns
    notes: list[str]
    warnings: list[str]
    hourly: Floats | None
    stamp_days: float

    @property
    def dates(self) -> Floats | None:
        """The rows' times, if they are dates."""
        return self.roles.times if self.roles.dated else None


def read_new_rows(
    point: OperatingPoint, path: str, roles: Roles, options: dict[str, Any], *, labels: bool
) -> NewRows:
    """Read a file for `point`.

    Without `labels` the target is not read. The file may lack the columns that had a role when the
    point was chosen, unless it is the target that may have been renamed. `roles` and the `options`
    "target" and "group" override them, and those must exist.
    """
    (model, choice), saved = point_internals(point), saved_roles(point)
    options = dict(options)
    roles = roles._replace(group=options.pop("group", None))
    predictor = Predictor(model, choice, every_column=True)
    data = new_rows.read_new_rows(
        predictor, path, roles=roles, saved=saved, labels=labels, **options
    )
    notes = [str(one) for one in data.notices if not one.is_warning]
    found = data.roles
    sample = replace(
        checked_sample(data.y, found.weights, found.group_names), amounts=found.amounts
    )
    if sample.weights is not None:
        times = [] if found.times is None else [found.times]
        rows, expanded = counted_rows(np.column_stack([data.matrix, *times]), sample)
        if len(rows) > len(sample):
            notes.append(
                f"{found.names.weight!r} counts rows, so the file's {len(sample):,} rows "
                f"are checked as {len(rows):,}."
            )
        sample, data = expanded, data.take(rows)
        found = replace(data.roles, weights=sample.weights, amounts=sample.amounts)
    return NewRows(
        data.matrix,
        data.absent,
        data.absent | data.invalid,
        data.target and data.target.name,
        found.names.group,
        (data.target and list(data.target.positives)) or None,
        data.labelled,
        sample,
        found,
        notes,
        [str(one) for one in data.notices if one.is_warning],
        saved_hours(point),
        saved_stamp_days(point),
    )
