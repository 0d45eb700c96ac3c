"""A `Column` as plain data. The names of its fields are keys of the saved-model format."""

import re
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, get_args

from rocfront.errors import RocfrontError
from rocfront.schema.column import Column, ColumnKind, Storage
from rocfront.schema.parsing.datetime_format import DatetimeFormat
from rocfront.schema.parsing.number_format import OTHER_MARK, NumberFormat


def source_to_dict(column: Column) -> dict[str, Any]:
    """Return strict JSON of the kind, and of the other fields that lack their default.

    The name, the categories and their order are left out, since the caller has them already.
    """
    return dict(_to_dict(replace(column, name="", categories=(), ordered=False)))


def source_from_dict(saved: dict[str, Any]) -> Column:
    """Rebuild a column from what `source_to_dict` returned, with the fields that it left out."""
    try:
        given = _as_tuples(saved)
        number = NumberFormat(**given.pop("number", {}))
        datetime = DatetimeFormat(**given.pop("datetime", {}))
        if _is_sound(column := Column(number=number, datetime=datetime, **given)):
            return column
    except (TypeError, ValueError, AttributeError, re.error):
        pass
    raise RocfrontError("The model's record of its columns is damaged. Fit the model again.")


# The columns of a wide table share a few descriptions.
@lru_cache(maxsize=64)
def _to_dict(column: Column) -> dict[str, Any]:
    return {"kind": column.kind} | _changed(asdict(column), asdict(Column("")))


def _is_sound(column: Column) -> bool:
    number, datetime = column.number, column.datetime
    lists = [column.missing, column.missing_seen, datetime.formats]
    lists += [number.grouping, number.negatives, number.variants]
    return (
        column.kind in get_args(ColumnKind)
        and column.storage in get_args(Storage)
        and all(isinstance(items, tuple) for items in (*lists, column.categories))
        and all(isinstance(item, str) for items in lists for item in items)
        and isinstance(number.symbol, str)
        and isinstance(column.header, str)
        and isinstance(column.padding, str)
        and number.decimal in OTHER_MARK
        and type(number.exponent) is type(datetime.century_start) is int
        and abs(number.exponent) < 100
        and all(isinstance(category, str | int | float) for category in column.categories)
        and all(
            isinstance(text, str) and type(code) is int and 0 <= code < len(column.categories)
            for text, code in column.variants
        )
        and list(column.withheld) == sorted(map(int, column.withheld))
        and (column.kind != "date" or all(map(re.compile, datetime.patterns)))
    )


def _changed(value: Any, default: Any) -> Any:
    if isinstance(value, dict):
        return {k: _changed(v, default[k]) for k, v in value.items() if v != default[k]}
    return [_changed(item, None) for item in value] if isinstance(value, tuple) else value


def _as_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_tuples(item) for key, item in value.items()}
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
