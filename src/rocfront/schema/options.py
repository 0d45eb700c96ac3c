"""Validation of the options that override the reader's detection."""

import codecs
import unicodedata
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

from rocfront.errors import RocfrontError, check_count
from rocfront.messages import suggest

_SEPARATOR_ALIASES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "whitespace": " ",
    "\\s+": " ",
}
_DECIMAL_ALIASES = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Validated options, as `read_table` documents them. None means "detect it"."""

    drop: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    categorical: tuple[str | int, ...] = ()
    ordered: tuple[tuple[str | int, tuple[str, ...]], ...] = ()
    missing: tuple[str, ...] | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | int | None = None
    dayfirst: bool | None = None
    century: int | None = None

    @classmethod
    def check(cls, given: dict[str, Any]) -> Self:
        """Validate keyword arguments, and return them as options in canonical form."""
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise RocfrontError(f"There is no option `{name}`. {suggest(name, known)}")
        return cls(
            **{k: _validate_option(k, value) for k, value in given.items() if value is not None}
        )


def _check_levels(column: Any, given: Any) -> tuple[str, ...]:
    """Return the levels of an ordered column as a file's cells would hold them."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Set | Mapping)
    items = list(given) if is_list else []
    levels = tuple(unicodedata.normalize("NFC", str(item)).strip() for item in items)
    if (
        not all(isinstance(item, str | Real) for item in items)
        or "" in levels
        or not 2 <= len(set(levels)) == len(levels)
    ):
        raise RocfrontError(
            f"The option `ordered` has {given!r} for column {column!r}. List two or more levels "
            "from the lowest up, each once."
        )
    return levels


def _validate_option(name: str, value: Any) -> Any:
    if name in ("drop", "keep", "categorical", "missing"):
        items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else None
        items = (value,) if items is None else items
        if all(isinstance(item, str | Real) for item in items):
            return tuple(str(item).strip() for item in items) if name == "missing" else items
        expected = "a list of words" if name == "missing" else "a list of names or positions"
    elif name == "ordered":
        if isinstance(value, Mapping):
            return tuple((column, _check_levels(column, value[column])) for column in value)
        expected = "each column's levels from the lowest up, as in {'grade': ['low', 'high']}"
    elif name == "separator":
        separator = _SEPARATOR_ALIASES.get(str(value).lower(), value)
        if isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n\0':
            return separator
        expected = "one character, 'tab' or 'space'"
    elif name == "decimal":
        if str(value) in _DECIMAL_ALIASES:
            return _DECIMAL_ALIASES[value]
        expected = "'.' or ','"
    elif name == "encoding":
        try:
            "a".encode(value)
            return codecs.lookup(value).name
        except (LookupError, TypeError, ValueError):
            expected = "the name of an encoding, such as 'utf-8', 'cp1252' or 'shift-jis'"
    elif name == "skip":
        return check_count("The option `skip`", value, 0)
    elif name == "century":
        if isinstance(value, Integral) and 1000 <= int(value) <= 2900:
            return int(value)
        expected = "the first of the hundred years that two digits stand for, such as 1930"
    elif name == "sheet":
        return value
    else:
        if isinstance(value, bool):
            return value
        expected = "true or false" + (", and `skip` for lines above it" if name == "header" else "")
    raise RocfrontError(f"The option `{name}` is {value!r}. Give {expected}.")
