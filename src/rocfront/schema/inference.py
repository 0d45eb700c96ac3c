"""Describing each column of a training file, and dropping the columns that are no features."""

from collections.abc import Sequence

import pyarrow as pa

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, Notice, note
from rocfront.schema import identifiers
from rocfront.schema.categories import CategoryColumn, count_spellings
from rocfront.schema.column import Column, TrainingColumn
from rocfront.schema.datetimes import DateColumn, DurationColumn, TimeColumn
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable

_QUANTITIES: tuple[type[Column], ...] = (DateColumn, DurationColumn, TimeColumn, NumberColumn)

Parsed = dict[str, tuple[Column, Floats]]
"""Columns of a file by name, each with its description and its values."""


def infer_columns(
    raw: RawTable, reserved: set[int], options: ReadOptions
) -> tuple[Parsed, dict[str, Notice]]:
    """Return the features among all but the `reserved` columns, and why the others are none.

    Each kind of quantity in turn takes the columns that it recognises, unless they are declared to
    hold categories. The columns that remain hold categories. Identifiers are dropped on the way.
    The code of a reason is "dropped_by_option" or "dropped_column".
    """
    drop = raw.option_indices(options, "drop")
    categorical = raw.option_indices(options, "categorical")
    ordered = raw.ordered_levels(options)
    keep = raw.option_indices(options, "keep") | categorical | set(ordered)
    _check_no_conflict(raw, "ordered", set(ordered) & (drop | reserved))
    _check_no_conflict(raw, "drop", drop & (keep | reserved))
    unchosen = _unchosen(raw, options, keep, drop | reserved)

    columns = [
        TrainingColumn(raw, name, raw.columns[j], options, j in keep, ordered.get(j))
        for j, name in enumerate(raw.names)
        if j not in drop and j not in reserved and j not in unchosen
    ]
    reasons = {
        column.name: raw.excluded.get(column.name) or identifiers.detect_by_name(column)
        for column in columns
        if not column.kept
    }
    columns = [column for column in columns if not reasons.get(column.name)]

    named_categorical = {raw.names[j] for j in categorical}
    undecided = [c for c in columns if c.name not in named_categorical and not _is_categorical(c)]
    found: Parsed = {}
    for kind in _QUANTITIES:
        found |= _infer(kind, [column for column in undecided if column.name not in found])

    remaining = [column for column in columns if column.name not in found]
    for column in remaining:
        if not column.kept and column.levels is None:
            reasons[column.name] = identifiers.detect_text(column, count_spellings(column))
    found |= _infer(CategoryColumn, [one for one in remaining if not reasons.get(one.name)])

    # The only feature is never taken for an identifier, and neither is an amount with a unit.
    for column in columns:
        if column.kept or column.name not in found or len(found) == 1:
            continue
        source, values = found[column.name]
        if isinstance(source, NumberColumn) and not source.number.symbol:
            reasons[column.name] = identifiers.detect_numeric(column, values)

    features = {}
    dropped = {}
    for j, name in enumerate(raw.names):
        if j in drop:
            dropped[name] = note("dropped_by_option", "named in {drop:option}")
        elif j in unchosen:
            dropped[name] = note("dropped_by_option", "not named in {features:option}")
        elif reasons.get(name):
            dropped[name] = note("dropped_column", "{why:words}", why=reasons[name])
        elif name in found:
            features[name] = found[name]
    return features, dropped


def _unchosen(raw: RawTable, options: ReadOptions, keep: set[int], excluded: set[int]) -> set[int]:
    """Return the columns that the option `features` leaves out, besides the `excluded` ones."""
    if options.features is None:
        return set()
    chosen = raw.option_indices(options, "features")
    _check_no_conflict(raw, "features", chosen & excluded)
    unchosen = set(range(len(raw.names))) - chosen - excluded
    if unchosen & keep:
        template = (
            "Column {column:name} is in {keep:option}, {categorical:option} or {ordered:option}, "
            "which describe features. Name it in {features:option} too, or in none of them."
        )
        raise RocfrontError(Message(template, column=raw.names[min(unchosen & keep)]))
    return unchosen


def _check_no_conflict(raw: RawTable, option: str, positions: set[int]) -> None:
    if positions:
        raise RocfrontError(
            Message(
                "Column {column:name} is in {option:option}, but is also the target, group, time "
                "or weight, or in another option. Name it in one place only.",
                column=raw.names[min(positions)],
                option=option,
            )
        )


def _is_categorical(column: TrainingColumn) -> bool:
    """Return whether the column has levels, or a type that only categories have."""
    is_boolean = pa.types.is_boolean(column.cells.type)
    return is_boolean or column.declared_type == "category" or column.levels is not None


def _infer(kind: type[Column], columns: Sequence[TrainingColumn]) -> Parsed:
    return {source.name: (source, values) for source, values in kind.infer(columns)}
