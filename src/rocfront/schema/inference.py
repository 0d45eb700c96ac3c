"""Dtype inference: describing each column of a training file, and dropping non-feature columns."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rocfront.errors import RocfrontError
from rocfront.schema import identifiers
from rocfront.schema.category_inference import (
    category_markers,
    count_spellings,
    infer_categories,
    infer_levels,
)
from rocfront.schema.column import Column
from rocfront.schema.datetime_inference import resolve_temporal, try_temporal
from rocfront.schema.number_inference import (
    infer_decimal_mark,
    report_number_formats,
    resolve_numbers,
    try_numbers,
)
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.missing import TEXT_MARKERS, text_markers
from rocfront.schema.raw_table import RawTable
from rocfront.schema.training_column import TrainingColumn


@dataclass
class InferredFeatures:
    """The result of dtype inference.

    Attributes
    ----------
    values : dict
        Each feature's values, as a float array or a `pandas.Categorical`, in the file's order.
    sources : dict
        Each feature's `Column`, which gave those values, in the same order.
    dropped : dict
        The reason for which each other column was dropped.
    """

    values: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, Column] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)

    def add(self, source: Column, values: Any) -> None:
        """Record a feature."""
        self.values[source.name], self.sources[source.name] = values, source


def infer_features(raw: RawTable, reserved: set[int], options: ReadOptions) -> InferredFeatures:
    """Describe every column but the `reserved` ones (such as the target), and parse it accordingly.

    A column is categorical if declared so. Otherwise dates, times and durations are tried first,
    then numbers, and what remains is categorical. Numbers and dates are parsed last, because the
    decimal mark and the order of day and month are inferred from all columns together.
    """
    drop, keep, categorical = (
        raw.option_indices(options, option) for option in ("drop", "keep", "categorical")
    )
    ordered = raw.ordered_levels(options)
    if both := sorted(ordered.keys() & (drop | reserved)):
        raise RocfrontError(
            f"Column {raw.names[both[0]]!r} is in the option `ordered`, but is also the target, "
            "group, time or weight, or in `drop`. Name it in one place only."
        )
    if both := sorted(drop & (keep | categorical | reserved)):
        raise RocfrontError(
            f"Column {raw.names[both[0]]!r} is in the option `drop`, but is also the target, "
            "group, time or weight, or in `keep` or `categorical`. Name it in one place only."
        )
    keep |= categorical | ordered.keys()
    features = InferredFeatures()
    numeric_columns, temporal_columns = [], []
    for j, (name, cells) in enumerate(zip(raw.names, raw.columns, strict=True)):
        if j in reserved:
            continue
        column = TrainingColumn(raw, name, cells, options, j in keep)
        reason = "the option `drop` names it" if j in drop else None
        if not column.kept:
            reason = reason or raw.excluded.get(name) or identifiers.detect_by_name(name, cells)
        if reason:
            features.dropped[name] = reason
        elif j in ordered:
            defaults = [marker for marker in TEXT_MARKERS if marker not in ordered[j]]
            markers = defaults if options.missing is None else options.missing
            features.add(*infer_levels(column, ordered[j], markers))
        elif name in raw.declared_levels:
            markers = text_markers(column.distinct, options.missing)
            features.add(*infer_levels(column, raw.declared_levels[name], markers))
        elif (
            j in categorical
            or column.declared_type == "category"
            or pa.types.is_boolean(cells.type)
        ):
            _add_categorical(features, column)
        elif temporal := try_temporal(column):
            temporal_columns.append(temporal)
        elif column.declared_type != "text" and (numbers := try_numbers(column)):
            numeric_columns.append(numbers)
        else:
            _add_categorical(features, column)
    decimal = infer_decimal_mark(raw, numeric_columns, options)
    single_feature = len(numeric_columns) + len(temporal_columns) + len(features.values) == 1
    for numbers in numeric_columns:
        source, values = resolve_numbers(numbers, decimal)
        is_exempt = numbers.column.kept or single_feature or source.number.symbol
        if not is_exempt and (reason := identifiers.detect_numeric(raw, source.name, values)):
            features.dropped[source.name] = reason
        else:
            features.add(source, values)
    dates = [temporal for temporal in temporal_columns if temporal.marks]
    for temporal in temporal_columns:
        features.add(*resolve_temporal(temporal, dates))
    features.values, features.sources, features.dropped = (
        _in_order(raw, features.values),
        _in_order(raw, features.sources),
        _in_order(raw, features.dropped),
    )
    report_number_formats(raw, list(features.sources.values()), decimal)
    return features


def _add_categorical(features: InferredFeatures, column: TrainingColumn) -> None:
    """Add a categorical feature, unless it is an identifier or free text."""
    markers = category_markers(column)
    counts = count_spellings(column, markers)
    if not column.kept and (reason := identifiers.detect_text(column.raw, column.name, counts)):
        features.dropped[column.name] = reason
    else:
        features.add(*infer_categories(column, markers, counts))


def _in_order(raw: RawTable, by_name: dict[str, Any]) -> dict[str, Any]:
    return {name: by_name[name] for name in raw.names if name in by_name}
