"""Read a file by a model's schema, with its labels and the columns that have a role."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.duplicates import counted_rows
from rocfront.core.operating_point import OperatingPoint, point_internals
from rocfront.core.predictor import Predictor
from rocfront.core.sample import checked_sample
from rocfront.errors import RocfrontError
from rocfront.io.formats.opening import errors_with_path
from rocfront.io.model_input import InputBatch, open_input
from rocfront.io.roles import RoleColumns, Roles, read_roles
from rocfront.io.target import read_groups, read_known_target
from rocfront.io.value_labels import apply_value_labels
from rocfront.messages import counted, quote_values
from rocfront.roc.counts import Sample
from rocfront.schema.cells import as_text, caseless_key
from rocfront.schema.file_layout import match_names
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable
from rocfront.schema.schema import Schema
from rocfront.validation.monitoring.promise import saved_hours, saved_roles, saved_stamp_days

_WITHOUT = {
    "group": "its rows count as no more independent than those of training",
    "time": "there are no rates by period or by day",
    "weight": "every row counts once",
    "amount": "money is not counted",
}
_NAME_THE_TARGET = (
    "Name the column of labels as --target, or give --no-labels to check only the alert rate and "
    "the drift."
)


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
    options, columns = dict(options), model.encoding.columns
    given = {role: options.pop(role, None) for role in ("target", "group")}
    given |= {role: getattr(roles, role) for role in ("time", "weight", "amount")}
    positive = options.pop("positive", None if given["target"] else saved.get("positive"))
    read_options = ReadOptions.check(options)
    predictor = Predictor(model, choice, every_column=True)
    if columns.layout is None and not columns.named:
        # The columns of an array are matched by position, among those that can be features.
        hidden = [given[role] for role in ("target", "group", "time", "weight") if given[role]]
        options["drop"] = [*options.get("drop", ()), *hidden]
    with open_input(predictor, path, **options) as table:
        with errors_with_path(path):
            names = {
                role: _resolve(table.head, columns, role, given[role], saved.get(role))
                if labels or role != "target"
                else None
                for role in given
            }
        matrix, absent, invalid = table.process(lambda batches: _encoded(batches, len(columns)))
        roles = roles._replace(time=names["time"], weight=names["weight"], amount=names["amount"])
        positions = _positions(table.head, [*filter(None, names.values()), *roles.by], roles)
        raw = table.read_whole(positions or [0])
    labelled = y = np.zeros(len(matrix), dtype=bool)
    with errors_with_path(path):
        target, group = (
            None if n is None else raw.names.index(n) for n in (names["target"], names["group"])
        )
        apply_value_labels(raw, -1 if target is None else target, read_options)
        if target is not None:
            classes = model.encoding.decode_labels(np.array([False, True])).tolist()
            labelled, y = read_known_target(
                raw, target, classes, columns.layout, positive, read_options
            )
        groups = None
        if group is not None:
            read_groups(raw, group, read_options)
            # By their names, training groups can be recognised.
            groups = as_text(raw.columns[group]).to_numpy(zero_copy_only=False)
        role_columns = read_roles(raw, roles, read_options, target=names["target"], positives=y)
    if invalid:
        raw.warnings.append(
            f"Cells of {quote_values([str(columns.names[j]) for j in sorted(invalid)])} do not fit "
            "the training data, and count as missing. The decisions do not depend on them."
        )
    if labelled.any() and not labelled.all():
        raw.notes.append(
            f"{names['target']!r} has no label in {counted((~labelled).sum(), 'row')}, which count "
            "only towards the alerts and the drift."
        )
    sample = replace(checked_sample(y, role_columns.weights, groups), amounts=role_columns.amounts)
    if sample.weights is not None:
        times = [] if role_columns.times is None else [role_columns.times]
        rows, expanded = counted_rows(np.column_stack([matrix, *times]), sample)
        if len(rows) > len(sample):
            raw.notes.append(
                f"{names['weight']!r} counts rows, so the file's {len(sample):,} rows are checked "
                f"as {len(rows):,}."
            )
        sample, matrix, labelled = expanded, matrix[rows], labelled[rows]
        role_columns = replace(
            role_columns.take(rows), weights=sample.weights, amounts=sample.amounts
        )
    return NewRows(
        matrix,
        absent,
        absent | invalid,
        names["target"] if labelled.any() else None,
        names["group"],
        positive,
        labelled,
        sample,
        role_columns,
        list(dict.fromkeys(raw.notes)),
        list(dict.fromkeys(raw.warnings)),
        saved_hours(point),
        saved_stamp_days(point),
    )


def _resolve(
    head: RawTable, columns: Schema, role: str, given: str | None, saved: str | None
) -> str | None:
    """Return the file's name for the column with this role, if it has one."""
    if given is not None:
        return head.names[head.column_index(given, f"the {role}")]
    if saved is None:
        if role == "target" and head.target is None:
            raise RocfrontError(f"The model does not know its target column. {_NAME_THE_TARGET}")
        return head.target if role == "target" else None
    present, known = head.names, {saved}
    if (layout := columns.layout) is not None:
        known.update(layout.names)
        if not head.has_header or not layout.named:
            present = list(layout.order_of(len(present), list(map(str, columns.names))) or ())
    if (found := match_names([saved], present, known).get(saved)) is None:
        if role == "target":
            _check_unlabelled(saved, present, known.union(map(str, columns.names)))
            return None
        head.warnings.append(
            f"The file lacks the {role} column {saved!r}, so {_WITHOUT[role]}. If it has another "
            f"name, give that as --{role}."
        )
        return None
    return head.names[found]


def _check_unlabelled(target: str, present: list[str], known: set[str]) -> None:
    """Raise if a file without the `target` has a new column, which could hold the labels."""
    matched = match_names(sorted(known), present, known).values()
    new = [name for j, name in enumerate(present) if j not in matched]
    if new:
        raise RocfrontError(
            f"The file lacks the target column {target!r}, and has {quote_values(new)}, which "
            f"training lacked. {_NAME_THE_TARGET}"
        )


def _positions(head: RawTable, names: list[str], roles: Roles) -> list[int]:
    """Return the positions of the columns `names`, and of all that a baseline may mention."""
    positions = [
        j
        for j, name in enumerate(head.names)
        if any(caseless_key(name) in caseless_key(text) for text in roles.baselines)
    ]
    for name in (*names, *roles.baselines):
        # `read_roles` reports a name that is wrong.
        with suppress(RocfrontError):
            positions.append(head.column_index(name, "a role"))
    return positions


def _encoded(
    batches: Iterator[InputBatch], width: int
) -> tuple[Floats, frozenset[int], frozenset[int]]:
    """Return the model's matrix, the columns that are absent, and those with an invalid cell."""
    blocks, absent, invalid = [], set(range(width)), set()
    for batch in batches:
        blocks.append(np.full((batch.rows, width), np.nan))
        for j, values in batch.values.items():
            blocks[-1][:, j] = np.ma.filled(values, np.nan)
            absent.discard(j)
            if np.ma.is_masked(values):
                invalid.add(j)
    return np.concatenate(blocks), frozenset(absent), frozenset(invalid)
