"""The functions that exported Python calls. Those that read a row mirror `Column.parse_value`.

An export holds copies of those that it needs, and their imports are its only ones.
"""

import datetime
import math
import unicodedata
from typing import Any

from rocfront.schema import cells
from rocfront.schema.cells import WHITESPACE
from rocfront.schema.scalars import (
    DAY,
    parse_date,
    parse_duration,
    parse_number,
    parse_time,
    to_hours,
)

COLUMNS: dict[Any, dict[str, Any]] = {}
"""The descriptions of the columns, which an export replaces with its own."""

MARKERS = sorted(cells.NUMERIC_MARKERS)
NAN = float("nan")


def _cell(row: Any, name: Any) -> Any:
    """Return a cell as a plain value, or None if it is missing."""
    try:
        value = row[name]
    except KeyError:
        similar = [key for key in row.keys() if str(key).strip(WHITESPACE) == str(name)]  # noqa: SIM118
        if len(similar) != 1:
            raise
        value = row[similar[0]]
    try:
        if value is None or value != value:
            return None
    except TypeError:
        return None
    if getattr(getattr(value, "dtype", None), "kind", "") in ("m", "M"):
        value = value.astype(f"{value.dtype.kind}8[us]")
    value = value.item() if hasattr(value, "item") else value
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _quantity(row: Any, name: Any, read: Any) -> float:
    """Return the model's value of a cell. It is NaN, and fails every comparison, if missing."""
    value, column = _cell(row, name), COLUMNS.get(name, {})
    if isinstance(value, str):
        value = value.strip(WHITESPACE)
        if value in column.get("missing", ()) or value.lower() in MARKERS:
            return NAN
        value = column.get("words", {}).get(value.lower(), value)
    if value is None:
        return NAN
    try:
        result = read(value, column)
    except (TypeError, ValueError):
        result = NAN
    if result != result and "converted" in column:
        result = _converted(value, column["converted"])
    if result != result:
        raise ValueError(f"Column {name!r} has {value!r}, unlike the cells of training.")
    return NAN if result in column.get("sentinels", ()) else result


def _converted(value: Any, limit: float) -> float:
    """Return a model's value that was written out as text, such as '19753.0' for a date."""
    try:
        number = float(value) if isinstance(value, str) else NAN
    except ValueError:
        return NAN
    return number if abs(number) <= limit else NAN


def _number(row: Any, name: Any) -> float:
    """Return a plain number."""
    return _quantity(row, name, lambda value, column: float(value))


def _written_number(row: Any, name: Any) -> float:
    """Return a number that text may write with marks or a unit. 7% is 0.07."""

    def read(value: Any, column: dict[str, Any]) -> float:
        return parse_number(value, *column["format"]) if isinstance(value, str) else float(value)

    return _quantity(row, name, read)


def _date(row: Any, name: Any) -> float:
    """Return the days since 1970-01-01 in UTC."""

    def read(value: Any, column: dict[str, Any]) -> float:
        if isinstance(value, datetime.date):
            return _days(value)
        if isinstance(value, str):
            return parse_date(value, *column["format"])
        if column.get("whole_days") and value % 1:
            return NAN
        if -719_162 <= float(value) <= 2_932_897:
            return float(value)
        return parse_date(f"{value:.15g}", *column["format"])

    return _quantity(row, name, read)


def _days(date: Any) -> float:
    """Return the days since 1970-01-01 of a date, or of its text in ISO 8601."""
    moment = datetime.datetime.fromisoformat(str(date))
    elapsed = moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1)
    elapsed -= moment.utcoffset() or datetime.timedelta()
    return elapsed // datetime.timedelta(microseconds=1) / DAY


def _time(row: Any, name: Any) -> float:
    """Return the hours since midnight."""

    def read(value: Any, column: dict[str, Any]) -> float:
        if isinstance(value, datetime.timedelta):
            value = to_hours(value // datetime.timedelta(microseconds=1))
        if isinstance(value, (str, datetime.time)):
            return parse_time(str(value))
        return float(value) if 0 <= value <= 24 else NAN

    return _quantity(row, name, read)


def _duration(row: Any, name: Any) -> float:
    """Return the seconds of a duration."""

    def read(value: Any, column: dict[str, Any]) -> float:
        if isinstance(value, datetime.timedelta):
            return value // datetime.timedelta(microseconds=1) / 1e6
        if isinstance(value, (str, datetime.time)):
            return parse_duration(str(value), *column["format"])
        return float(value)

    return _quantity(row, name, read)


def _category(row: Any, name: Any) -> Any:
    """Return the category of a cell: None if it is missing, and ... if the rule names none."""
    value, column = _cell(row, name), COLUMNS[name]
    numbers = column.get("numbers", {})
    if value is None:
        return None
    if not isinstance(value, str) and hasattr(value, "__float__"):
        number = value if abs(value) == float("inf") or not value % 1 else float(value)
        if number in numbers:
            return numbers[number]
    trimmed = unicodedata.normalize("NFC", str(value)).strip(WHITESPACE)
    for text in (str(value), trimmed):
        if text in column["spellings"]:
            return column["spellings"][text]
    key = " ".join(trimmed.split()).casefold()
    if key in column.get("keys", {}):
        return column["keys"][key]
    try:
        found = numbers.get(int(key) if key.isdigit() else float(key.replace(",", ".")), ...)
    except ValueError:
        return ... if trimmed else None
    return ... if found is None or isinstance(found, str) else found


def _apply(operator: str, left: float, right: float) -> float:
    """Return one operation. It is missing (NaN) after a division by zero or an overflow."""
    if operator == "+":
        result = left + right
    elif operator == "-":
        result = left - right
    elif operator == "*":
        result = left * right
    else:
        result = left / right if right else math.nan
    return result if math.isfinite(result) else math.nan


def _linear(value: float, low: float, high: float, fill: float, points: int) -> int:
    """Return the share of `points` that a value earns between `low` and `high`."""
    value = fill if math.isnan(value) else value
    if value >= high:
        return points
    size = math.floor((max(value, low) - low) * (abs(points) / (high - low)))
    return size if points > 0 else -size
