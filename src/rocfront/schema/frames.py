"""Tables in memory: checking a data frame or an array, describing its columns, and encoding them.

A cell may be raw, as a file has it, or already converted, as `read_table` returns it. A number in a
column of quantities is converted. Text is raw.
"""

import datetime as dt
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, quote_value, warn_caller
from rocfront.schema.categories import CategoryColumn, is_json_scalar, storage_of_values
from rocfront.schema.cells import Storage
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn, DurationColumn, TemporalColumn, TimeColumn
from rocfront.schema.numbers import NumberColumn, converted_form

Array = Any
"""The cells of one column: a NumPy array, or an extension array of pandas."""

# A datetime is also a date, so it comes first.
_TEMPORAL: dict[type, tuple[type[TemporalColumn], Storage]] = {
    dt.datetime: (DateColumn, "timestamp"),
    dt.date: (DateColumn, "date"),
    dt.time: (TimeColumn, "time"),
    dt.timedelta: (DurationColumn, "duration"),
}
_SCALAR_TYPES = (str, float, int, np.bool_, np.integer, pd.Timestamp)
_NO_BOUNDS = (np.inf, -np.inf)
_MAKE_NAN = Message("make it NaN if it is missing")
_MAX_NUMERIC_CATEGORIES = 10
_MAX_STRAY_WORDS = 5
# Numbers that mostly exceed this are percentages whose signs were stripped, rather than fractions.
_MAX_FRACTION = 2
_SAMPLE_ROWS = 1000
# Up to this many values, Python is quicker than starting Arrow's kernels.
_FEW_ROWS = 32


class CellError(RocfrontError, TypeError):
    """A cell of a type that no table holds. scikit-learn expects a TypeError for it."""


def as_2d(X: Any) -> Any:
    """Return `X` as a data frame or a two-dimensional array, with at least one column."""
    # A data frame would search its column names for an attribute that it lacks.
    is_frame = isinstance(X, pd.DataFrame)
    if not is_frame and hasattr(X, "toarray"):
        raise RocfrontError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    table = X.to_pandas() if not is_frame and hasattr(X, "to_pandas") else X
    if np.ma.isMaskedArray(table):
        dtype = np.float64 if table.dtype.kind in "iuf" else object
        table = np.ma.filled(table.astype(dtype), np.nan)
    elif isinstance(table, list | tuple):
        # As objects, the numbers in a row that also has text stay numbers.
        table = np.asarray(table, dtype=object)
    elif not isinstance(table, pd.DataFrame):
        table = np.asarray(table)
    if table.ndim != 2:
        raise RocfrontError(
            f"X has shape {table.shape}, not (rows, columns). Reshape your data, as with "
            "pandas.DataFrame([row]) for one row or reshape(-1, 1) for one column."
        )
    if table.shape[1] == 0:
        raise RocfrontError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def column_names(frame: pd.DataFrame) -> tuple[Any, ...]:
    """Return a data frame's column names in a form that JSON can hold."""
    return tuple(serialisable_name(name) for name in frame.columns.tolist())


def serialisable_name(name: Any) -> Any:
    """Return a column name as a JSON scalar, or as a tuple of them for a `pandas.MultiIndex`."""
    if isinstance(name, tuple | list):
        return tuple(serialisable_name(part) for part in name)
    name = name.item() if isinstance(name, np.generic) else name
    return name if is_json_scalar(name) else str(name)


def check_unique_names(names: list[str]) -> None:
    """Raise an error if a column name occurs twice."""
    if len(set(names)) < len(names):
        duplicate = Counter(names).most_common(1)[0][0]
        raise RocfrontError(f"X has several columns named {duplicate!r}. Give each its own name.")


def as_floats(column: Array) -> Floats:
    """Return a column of a numeric dtype as float64, with NaN where a value is missing."""
    if isinstance(column, np.ndarray):
        return np.asarray(column, dtype=np.float64)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def get_cells(table: Any, j: int) -> Array:
    """Return `get_column`, but faster and without pandas's dtype if a data frame has one row."""
    if not isinstance(table, pd.DataFrame) or len(table) != 1:
        return get_column(table, j)
    cell = table.iat[0, j]
    cells = np.empty(1, dtype=cell.dtype if isinstance(cell, np.floating | np.integer) else object)
    cells[0] = cell
    return cells


def get_column(table: Any, j: int) -> Array:
    """Return column `j` of the result of `as_2d`, in native byte order."""
    if isinstance(table, pd.DataFrame):
        column = table.iloc[:, j]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM":
            values = column.to_numpy()
        elif getattr(getattr(column.dtype, "pyarrow_dtype", None), "ordered", False):
            # An ordered Arrow dictionary becomes an ordered categorical.
            return column.array.__arrow_array__().to_pandas().array
        else:
            return column.array
    else:
        values = table[:, j]
    if values.dtype.kind in "SUT":
        return values.astype(object)
    values = values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))
    return pd.Series(values).array if values.dtype.kind in "mM" else values


def describe_column(column: Array, name: Any, *, scores: bool = False) -> Column:
    """Describe a result of `get_column` by its type. With `scores`, nothing is a category.

    Text, category, Boolean and mixed columns have categories, as plain `str`, `bool`, `int` or
    `float`. They are sorted, but a category column keeps its own order. An ordered one also keeps
    the levels that training lacks, so that its codes are ranks.
    """
    dtype = column.dtype
    if dtype.kind in "iu":
        return NumberColumn(str(name), "integer")
    if dtype.kind == "f":
        return NumberColumn(str(name), "float32" if getattr(dtype, "itemsize", 8) < 8 else "float")
    if dtype.kind == "m":
        return DurationColumn(str(name), "duration")
    if dtype.kind == "M":
        is_date = isinstance(dtype, pd.ArrowDtype) and pa.types.is_date(dtype.pyarrow_dtype)
        dates = DateColumn(str(name), "date" if is_date else "timestamp")
        return dates.with_century_of(dates.convert(pa.array(column))[0])

    is_declared = isinstance(dtype, pd.CategoricalDtype)
    ordered = is_declared and bool(dtype.ordered)
    if ordered:
        column = pd.Categorical(dtype.categories, dtype=dtype)
    values = list(dict.fromkeys(_factorize(column, name)[1]))
    if any(isinstance(value, tuple(_TEMPORAL)) for value in values):
        return _describe_temporal(values, name)
    has_words = any(isinstance(value, str | bool) for value in values)
    # A column of a text dtype may lack values in training, and still get text later.
    is_empty_text = not values and not pd.api.types.is_object_dtype(dtype)
    if scores or not (is_declared or has_words or is_empty_text):
        return NumberColumn(str(name), storage_of_values(values) if values else "float")
    if not all(map(is_json_scalar, values)):
        raise RocfrontError(f"Column {name!r} of X has an infinite category. Replace it.")
    if not is_declared:
        _check_not_numbers(values, name)
        values.sort(key=lambda value: (isinstance(value, str), value))
    return CategoryColumn.of(str(name), values, ordered)


def of_unknown_origin(source: Column, column: Array) -> Column:
    """Return `source` with `either_form` if it holds floats, which `read_table` may have made."""
    if not isinstance(source, NumberColumn) or source.storage not in ("float", "float32"):
        return source
    sizes = np.abs(as_floats(column[:: 1 + len(column) // _SAMPLE_ROWS]))
    fractions = np.count_nonzero(sizes > _MAX_FRACTION) <= np.count_nonzero(sizes <= _MAX_FRACTION)
    return replace(source, either_form=True, fractions=bool(fractions))


def _describe_temporal(values: list[Any], name: Any) -> Column:
    """Describe Python's dates, times or durations."""
    types = set()
    for own_type in set(map(type, values)):
        types.add(next((base for base in _TEMPORAL if issubclass(own_type, base)), own_type))
    if dt.datetime in types:
        types.discard(dt.date)
    if len(types) > 1:
        raise RocfrontError(
            f"Column {name!r} of X mixes dates or times with other values. Give it one type, as "
            "pandas.to_datetime does, or drop it."
        )
    kind, storage = _TEMPORAL[types.pop()]
    source = kind(str(name), storage)
    if isinstance(source, DateColumn):
        days = np.array([day.toordinal() for day in values]) - dt.date(1970, 1, 1).toordinal()
        return source.with_century_of(days)
    return source


def _check_not_numbers(values: list[Any], name: Any) -> None:
    """Raise if a column of text or mixed types holds many numbers that are not evidently codes."""
    texts = pd.Series(values, dtype=object).astype(str).str.strip()
    words = texts[pd.to_numeric(texts, errors="coerce").isna()]
    if len(texts) - len(words) <= max(_MAX_NUMERIC_CATEGORIES, len(words)):
        return
    if (
        texts.str.match(r"0\d").any()
        or words.str.contains(r"[A-Za-z].*\d").sum() > _MAX_STRAY_WORDS
    ):
        return
    cause = f"also holds {words.iloc[0]!r}" if len(words) else "holds them as text"
    message = (
        f"Column {name!r} of X looks like numbers but {cause}, so each is a category. Convert it "
        "with pandas.to_numeric(errors='coerce') if it is a quantity, or with astype('category') "
        "if it is not."
    )
    # Whole numbers are turned into text to declare them categories, as by `astype(str)`.
    if not texts.str.fullmatch(r"-?\d+(?:\.0)?|nan").all():
        raise RocfrontError(message)
    warn_caller(message)


def encode_column(
    source: Column, column: Array, *, from_file: bool, allow_infinite: bool, coerce: bool
) -> Floats:
    """Return the model's values of a result of `get_cells`.

    With `from_file`, training read a file, so a number among dates or times is a converted value.
    With `coerce`, an invalid cell is NaN, and not an error.
    """
    try:
        values, invalid = _convert(source, column, from_file)
    except RocfrontError:
        if coerce:
            return np.full(len(column), np.nan)
        raise
    if invalid is not None and pd.api.types.infer_dtype(column) == "string":
        # Text is raw, unless all of it is converted values that were written out as text.
        bare = converted_form(source, pa.array(column, from_pandas=True))
        if bare is not None:
            values, invalid = _convert(bare, column, from_file)
    if not allow_infinite and np.isinf(values).any():
        invalid = np.isinf(values) if invalid is None else invalid | np.isinf(values)
    if invalid is None:
        return values
    if coerce:
        return np.where(invalid, np.nan, values)
    row = int(np.argmax(invalid))
    raise RocfrontError(
        Message(
            "Column {column:name} of X has {cell} in row {row}, {why}",
            column=source.name,
            cell=show_cell(column[row]),
            row=row,
            why=source.explain(column[row], _MAKE_NAN),
        )
    )


def show_cell(cell: Any) -> str:
    """Return a cell for a message, in quotes if it is text."""
    return quote_value(cell) if isinstance(cell, str) else str(cell)


def _convert(source: Column, column: Array, from_file: bool) -> tuple[Floats, Booleans | None]:
    """Return the values, and a mask of the invalid cells if there are any."""
    kind = column.dtype.kind
    if kind in "biuf" and isinstance(source, NumberColumn):
        return source.without_sentinels(as_floats(column)), None
    low, high = source.bounds if from_file and isinstance(source, TemporalColumn) else _NO_BOUNDS
    if kind in "iuf" and low < high:
        values = as_floats(column)
        invalid = (values < low) | (values > high)
    elif len(column) > _FEW_ROWS and (kind in "mM" or isinstance(column.dtype, pd.StringDtype)):
        values, invalid = source.convert(pa.array(column))
    else:
        codes, cells = _factorize(column, source.name)
        found = []
        for cell in cells:
            is_converted = type(cell) in (int, float) and low <= cell <= high
            found.append(cell if is_converted else source.convert_value(cell))
        # The code -1 of a missing cell selects the last item.
        found.append(np.nan)
        values = np.array(found, dtype=np.float64)[codes]
        if None not in found:
            return values, None
        invalid = np.array([value is None for value in found])[codes]
    return values, invalid if invalid.any() else None


def _factorize(column: Array, name: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's index among the unique values, -1 where missing, and those values."""
    cell = column[0] if len(column) == 1 else None
    if isinstance(cell, _SCALAR_TYPES):
        # A single row is decided often, and pandas would take most of that time.
        present = [] if cell != cell else [_python_scalar(cell, name)]
        return np.array([len(present) - 1]), present
    try:
        codes, values = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    except (TypeError, NotImplementedError):
        raise CellError(
            f"Column {name!r} of X holds lists, dictionaries or the like. Each cell of this "
            "argument must be a string, a Boolean or a number."
        ) from None
    return codes, [_python_scalar(value, name) for value in values.tolist()]


def _python_scalar(value: Any, name: Any) -> Any:
    """Return a cell as a `str`, `bool`, `int`, `float`, or one of the types of `datetime`."""
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, np.timedelta64):
        return pd.Timedelta(value)
    if isinstance(value, pd.Period):
        return value.start_time
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, complex):
        raise RocfrontError(f"Complex data not supported: column {name!r} of X. Give real numbers.")
    if isinstance(value, (str, int, float, *_TEMPORAL)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return float(value) if isinstance(value, Real | Decimal) else str(value)
