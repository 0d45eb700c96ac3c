"""Reading a file to evaluate a model on: its features, its labels and the columns with a role."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.predictor import Predictor
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.io.formats.opening import errors_with_path
from rocfront.io.model_input import ModelInput, open_input
from rocfront.io.roles import Roles, read_roles
from rocfront.io.target import read_known_target
from rocfront.io.value_labels import apply_value_labels
from rocfront.messages import Message, note, warning
from rocfront.schema.categories import UNSEEN
from rocfront.schema.column_lookup import match_names
from rocfront.schema.inference import Parsed
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable
from rocfront.schema.schema import Schema

# What the evaluation lacks without the column of each role.
_WITHOUT = {
    "group": "its rows count as no more independent than those of training",
    "time": "there are no rates by period or by day",
    "weight": "every row counts once",
    "amount": "money is not counted",
}
_NAME_THE_TARGET = Message(
    "Name the column of labels as {target:option}, or give {no_labels:option} to check only the "
    "alert rate and the drift."
)


def read_new_rows(
    predictor: Predictor,
    path: str,
    target: str | None = None,
    positive: object = None,
    *,
    roles: Roles,
    saved: Mapping[str, Any],
    labels: bool = True,
    **options: Any,
) -> Dataset:
    """Read a file by a model's schema.

    Parameters
    ----------
    predictor : Predictor
        The file must have its required columns.
    path, target, positive, **options
        As in `read_table`.
    roles : Roles
        The columns that the user named. The file must have them.
    saved : dict
        The defaults for "target", "positive", "group", "time", "weight" and "amount". The file may
        lack these columns, unless it is the target that may have been renamed.
    labels : bool, default=True
        Whether to read the target.
    """
    schema = predictor.columns
    if positive is None and target is None:
        positive = saved.get("positive")
    if schema.layout is None and not schema.named:
        # The columns of an array are matched by position, among those that can be features.
        hidden = filter(None, (target, roles.group, roles.time, roles.weight))
        options["drop"] = [*(options.get("drop") or ()), *hidden]
    checked = ReadOptions.check(options)
    with open_input(predictor, path, checked) as table:
        with errors_with_path(path):
            target = (
                _find_target(table.head, schema, target, saved.get("target")) if labels else None
            )
            roles = _with_saved_roles(table.head, schema, roles, saved)
            with_role = roles.mentioned_columns(table.head, target)
        raw, values = table.whole(with_role)
    found = None
    y = labelled = np.zeros(len(raw.line_numbers), dtype=bool)
    with errors_with_path(path):
        j = None if target is None else raw.names.index(target)
        apply_value_labels(raw, with_role, j, checked)
        if j is not None:
            classes = predictor.model.encoding.decode_labels(np.array([False, True])).tolist()
            found, labelled, y = read_known_target(
                raw, j, tuple(classes), schema.layout, positive, checked
            )
        role_columns = read_roles(raw, roles, checked, _reusable(table, values), target, y)
    if table.invalid:
        template = (
            "Cells of {names:names} do not fit the training data, and count as missing. The "
            "decisions do not depend on them."
        )
        names = [schema.names[j] for j in sorted(table.invalid)]
        raw.notices.append(warning("invalid_cells", template, names=names))
    if labelled.any() and not labelled.all():
        template = (
            "{column:name} has no label in {count:# row}, which count only towards the alerts and "
            "the drift."
        )
        raw.notices.append(
            note("unlabelled_rows", template, column=target, count=(~labelled).sum())
        )
    values |= {j: np.full(len(y), float(UNSEEN)) for j in schema.left_out}
    blank = np.full(len(y), np.nan)
    return Dataset(
        format=raw.format,
        schema=schema,
        values=tuple(np.ma.filled(values.get(j, blank), np.nan) for j in range(len(schema))),
        target=found if labelled.any() else None,
        y=y,
        labelled=labelled,
        roles=role_columns,
        notices=raw.notices,
        absent=frozenset(range(len(schema))) - values.keys(),
        invalid=frozenset(table.invalid),
    )


def _find_target(
    head: RawTable, schema: Schema, given: str | None, saved: str | None
) -> str | None:
    """Return the file's name for the target, or None if it evidently has no labels."""
    if given is not None:
        return head.names[head.column_index(given, "the target")]
    if saved is None:
        if head.target is None:
            template = "The model does not know its target column. {remedy}"
            raise RocfrontError(Message(template, remedy=_NAME_THE_TARGET))
        return head.target
    found, new = _find_saved(head, schema, saved)
    if found is None and new:
        template = (
            "The file lacks the target column {column:name}, and has {new:names}, which training "
            "lacked. {remedy}"
        )
        raise RocfrontError(Message(template, column=saved, new=new, remedy=_NAME_THE_TARGET))
    return found


def _with_saved_roles(
    head: RawTable, schema: Schema, roles: Roles, saved: Mapping[str, Any]
) -> Roles:
    """Give each role that the user left open to its saved column, if the file has that."""
    for role, loss in _WITHOUT.items():
        name = saved.get(role)
        if name is None or getattr(roles, role) is not None:
            continue
        found: dict[str, Any] = {role: _find_saved(head, schema, name)[0]}
        roles = roles._replace(**found)
        if found[role] is None:
            template = (
                "The file lacks the {role:words} column {column:name}, so {loss:words}. If it has "
                "another name, give that as {role:option}."
            )
            head.notices.append(warning("absent_role", template, role=role, column=name, loss=loss))
    return roles


def _find_saved(head: RawTable, schema: Schema, name: str) -> tuple[str | None, list[str]]:
    """Return the file's name for a training column, if any, and the columns that are new in it."""
    features = [str(feature) for feature in schema.names]
    present = head.names
    known = {name, *features}
    if schema.layout is not None:
        known.update(schema.layout.names)
        if not head.has_header or not schema.layout.named:
            present = list(schema.layout.order_of(len(present), features) or ())
    positions = match_names(sorted(known), present, known)
    matched = set(positions.values())
    new = [other for j, other in enumerate(present) if j not in matched]
    return (head.names[positions[name]] if name in positions else None), new


def _reusable(table: ModelInput, values: dict[int, Floats]) -> Parsed:
    """Return the features that a role can take as the model parsed them.

    Categories are read afresh, since the model may lack their names, unless it knows their order.
    """
    found = {}
    for j, name in table.names.items():
        column = table.column(j)
        knows_levels = column.ordered and j not in table.unseen and not column.withheld
        if j not in table.invalid and (column.kind != "category" or knows_levels):
            found[name] = column, values[j]
    return found
