"""The schema of a training file, which makes a file for prediction parse in the same way.

A file schema is strict JSON and is saved with the model, so its keys cannot change:

``names``, ``named``
    The names of all the file's columns, and whether they came from a header.
``target``, ``labels``, ``group``
    The target column, its first 1,000 classes, and the group column or None.
``columns``
    Each feature's ``name`` and ``type``. A number also has ``percent``, and a category has its
    ``categories`` and its missing-value ``markers``.
``missing``
    The option of that name, or None.
``separator``, ``decimal``, ``dayfirst``
    The file's conventions, each None if it is unknown or does not apply.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from rocfront.errors import RocfrontError, suggest
from rocfront.tables.cells import as_text, caseless_key
from rocfront.tables.options import ReadOptions
from rocfront.tables.parsing.categories import canonical_label, match_spellings, to_categorical
from rocfront.tables.parsing.missing import mask_missing_numeric
from rocfront.tables.quoting import quote_values
from rocfront.tables.raw_table import RawTable, raise_cell_error
from rocfront.tables.schema.datetime_columns import infer_dayfirst, parse_datetime_column
from rocfront.tables.schema.inference import InferredFeatures
from rocfront.tables.schema.numeric_columns import (
    NumericColumn,
    infer_decimal_mark,
    parse_numeric_column,
    resolve_numbers,
)
from rocfront.tables.schema.target import BinaryTarget

_FIELD_TYPES = {
    "names": list,
    "named": bool,
    "target": str,
    "labels": list,
    "group": str | None,
    "columns": list,
    "missing": list | None,
    "separator": str | None,
    "decimal": str | None,
    "dayfirst": bool | None,
}


def build_file_schema(
    raw: RawTable,
    features: InferredFeatures,
    binary_target: BinaryTarget,
    target_index: int,
    group_index: int | None,
    options: ReadOptions,
) -> dict[str, Any]:
    """Return the schema of a training file that has been read."""
    return {
        "names": raw.names,
        "named": raw.has_header,
        "target": raw.names[target_index],
        "labels": binary_target.classes[:1000],
        "group": None if group_index is None else raw.names[group_index],
        "columns": [features.column_schemas[name] for name in features.values],
        "missing": None if options.missing is None else list(options.missing),
        "separator": raw.separator,
        "decimal": features.decimal,
        "dayfirst": features.dayfirst,
    }


def check_file_schema(file_schema: Any) -> None:
    """Raise an error unless `file_schema` has the structure that `build_file_schema` returns."""

    def is_string_list(items: Any) -> bool:
        return isinstance(items, list) and all(isinstance(item, str) for item in items)

    def is_valid_column(column: Any) -> bool:
        if not isinstance(column, dict) or not isinstance(column.get("name"), str):
            return False
        if column.get("type") == "category":
            return all(is_string_list(column.get(key)) for key in ("markers", "categories"))
        return column.get("type") in ("number", "date", "time")

    if not (
        isinstance(file_schema, dict)
        and all(isinstance(file_schema.get(k, ...), kind) for k, kind in _FIELD_TYPES.items())
        and is_string_list(
            file_schema["names"] + file_schema["labels"] + (file_schema["missing"] or [])
        )
        and all(map(is_valid_column, file_schema["columns"]))
    ):
        raise RocfrontError("The model's record of its columns is damaged. Fit the model again.")


def apply_file_schema(
    raw: RawTable, file_schema: dict[str, Any], options: ReadOptions
) -> dict[str, Any]:
    """Return the training features from `raw`, in their training order and with their types."""
    positions = _locate_columns(raw, file_schema)
    missing = (*(file_schema["missing"] or ()), *(options.missing or ()))
    values, numeric_columns, datetime_columns = {}, {}, {}
    for column in file_schema["columns"]:
        name, j = column["name"], positions[column["name"]]
        if column["type"] == "category":
            known = column["categories"]
            markers = [*column["markers"], *missing, *({"?", "<null>"} - set(known))]
            values[name] = match_spellings(to_categorical(raw.columns[j], markers), known)
        elif column["type"] == "number":
            numeric_columns[name] = _parse_as_trained(raw, j, missing, bool(column.get("percent")))
        else:
            datetime_columns[name] = (
                column["type"],
                mask_missing_numeric(as_text(raw.columns[j]), missing),
            )
    # The training file's conventions resolve an ambiguity only in a file with the same delimiter.
    same_separator = raw.separator == file_schema["separator"]
    mark = infer_decimal_mark(raw, list(numeric_columns.values()), options)
    mark = mark or (file_schema["decimal"] if same_separator else None)
    for name, numeric_column in numeric_columns.items():
        values[name] = resolve_numbers(raw, numeric_column, mark, options)
    dayfirst = infer_dayfirst([cells for _, cells in datetime_columns.values()], options)
    dayfirst = file_schema["dayfirst"] if dayfirst is None and same_separator else dayfirst
    for name, (kind, cells) in datetime_columns.items():
        values[name] = parse_datetime_column(raw, name, cells, kind, dayfirst)
    return {column["name"]: values[column["name"]] for column in file_schema["columns"]}


def _parse_as_trained(
    raw: RawTable, j: int, missing: tuple[str, ...], percent: bool
) -> NumericColumn:
    """Parse a numeric feature. Reject text, and percent signs that differ from training."""
    numeric_column = parse_numeric_column(raw, j, missing)
    name, cells, parsed = numeric_column.name, numeric_column.cells, numeric_column.parsed
    if numeric_column.non_numeric.any():
        problem = "but held numbers in training. Correct it, or list it in the option `missing`."
        raise_cell_error(raw, name, cells, numeric_column.non_numeric, problem)
    if parsed.percent is not None and not percent:
        problem = "but had no percent signs in training. Write its numbers as they were there."
        raise_cell_error(raw, name, cells, parsed.percent, problem)
    if percent and parsed.percent is None and numeric_column.stored_numbers is None:
        no_percent_sign = parsed.numeric & (
            np.fmax(*map(np.abs, parsed.values_by_mark.values())) > 0
        )
        if no_percent_sign.any():
            problem = "but held percentages in training. Write it with a percent sign."
            raise_cell_error(raw, name, cells, no_percent_sign, problem)
    return numeric_column


def _locate_columns(raw: RawTable, file_schema: dict[str, Any]) -> dict[str, int]:
    """Return the index in `raw` of each training feature, matched by name or else by position."""
    feature_names = [column["name"] for column in file_schema["columns"]]
    exact = {name: j for j, name in enumerate(raw.names)}
    if raw.format == "LIBSVM" and file_schema["target"] == "label":
        # The format omits zeros, so a few rows need not reach the last training index.
        omitted = [name for name in feature_names if name not in exact and name.startswith("col")]
        for name in omitted:
            exact[name] = len(raw.names)
            raw.names.append(name)
            raw.columns.append(pa.array(np.zeros(len(raw.line_numbers))))
    if raw.has_header:
        by_key: dict[str, list[int]] = {}
        for name in exact.keys() - set(file_schema["names"]):
            by_key.setdefault(caseless_key(name), []).append(exact[name])
        positions = {
            name: js[0]
            for name in feature_names
            if len(js := by_key.get(caseless_key(name), [])) == 1
        }
        positions |= exact
        lacking = [name for name in feature_names if name not in positions]
        training_names = set(file_schema["names"])
        if duplicated := [
            n for n in feature_names if f"{n} (2)" in exact and f"{n} (2)" not in training_names
        ]:
            raise RocfrontError(f"Several columns are named {duplicated[0]!r}. Rename all but one.")
        if not lacking:
            return positions
        if file_schema["named"] or len(lacking) < len(feature_names):
            others = [name for name in raw.names if name not in training_names]
            hint = suggest(lacking[0], others)
            raise RocfrontError(
                f"The file lacks the training column {quote_values(lacking)}. "
                + (hint if hint.startswith("Did") else "Give every column that the model uses.")
            )
    names, target = file_schema["names"], file_schema["target"]
    unlabelled = [name for name in names if name != target]
    for order in (names, unlabelled, feature_names):
        if len(order) == len(raw.names):
            if order is names and target in names[:-1]:
                _check_target_position(raw, names.index(target), file_schema["labels"])
            return {name: j for j, name in enumerate(order)}
    raise RocfrontError(
        f"The file has {len(raw.names)} columns to match by position, and the training file had "
        f"{len(names)} with the target. Give those in their order, with or without the target, or "
        "add a header with their names."
    )


def _check_target_position(raw: RawTable, j: int, labels: list[str]) -> None:
    """Reject a file that has the training file's width, but no label in the target's position."""
    cells = as_text(raw.columns[j])
    values = [
        canonical_label(cell)
        for cell in mask_missing_numeric(cells[:1000], None).drop_null().to_pylist()
    ]
    if values and not set(map(canonical_label, labels)).intersection(values):
        raise RocfrontError(
            f"Column {j + 1} held the target in training, but here holds "
            f"{quote_values(values, 3)}. Give the training columns in their order, with the target "
            "blank or left out."
        )
