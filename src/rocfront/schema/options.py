"""What a reader is told: the user's options, and what a model knows of its training file."""

import codecs
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

from rocfront.errors import RocfrontError
from rocfront.messages import Message, suggest
from rocfront.schema.cells import caseless_key, clean_text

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

    features: tuple[str | int, ...] | None = None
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
                template = "There is no option {name:option}. {hint}"
                raise RocfrontError(Message(template, name=name, hint=suggest(name, known)))
        return cls(
            **{k: _validate_option(k, value) for k, value in given.items() if value is not None}
        )


@dataclass(frozen=True)
class LayoutHints:
    """Prior knowledge that helps to detect the delimiter, the header and the footer.

    Attributes
    ----------
    target : object
        The target column as the user gave it. A row that contains its name is probably the header.
    names : tuple of str
        At prediction, the column names of the training file.
    has_header : bool
        At prediction, whether the training file had a header.
    keep_all_rows : bool
        Whether every row below the header is data, as prediction needs: also one that is blank, or
        that looks like a total, a footnote or the header.
    separator, encoding : str or None
        At prediction, the training file's delimiter, and its encoding if that was declared.
    subheaders : tuple of tuple of str, or None
        At prediction, the training file's `RawTable.subheaders`, if they are known.
    used : tuple of str, or None
        At prediction, the names of the columns that will be parsed, if they are known.
    """

    target: object = None
    names: tuple[str, ...] = ()
    has_header: bool = True
    keep_all_rows: bool = False
    separator: str | None = None
    encoding: str | None = None
    subheaders: tuple[tuple[str, ...], ...] | None = None
    used: tuple[str, ...] | None = None

    @cached_property
    def keys(self) -> frozenset[str]:
        """The `names` for caseless matching."""
        return frozenset(map(caseless_key, self.names))


def _check_levels(column: Any, given: Any) -> tuple[str, ...]:
    """Return the levels of an ordered column as a file's cells would hold them."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Set | Mapping)
    items = list(given) if is_list else []
    levels = tuple(clean_text(str(item)) for item in items)
    if (
        not all(isinstance(item, str | Real) for item in items)
        or "" in levels
        or not 2 <= len(set(levels)) == len(levels)
    ):
        template = (
            "The option {ordered:option} has {given} for column {column}. List two or more levels "
            "from the lowest up, each once."
        )
        raise RocfrontError(Message(template, given=repr(given), column=repr(column)))
    return levels


def _validate_option(name: str, value: Any) -> Any:
    expected: str | Message
    if name in ("features", "drop", "keep", "categorical", "missing"):
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        items = tuple(value) if is_list else (value,)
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
        if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
            return int(value)
        expected = "a whole number of at least 0"
    elif name == "century":
        if isinstance(value, Integral) and 1000 <= int(value) <= 2900:
            return int(value)
        expected = "the first of the hundred years that two digits stand for, such as 1930"
    elif name == "sheet" or isinstance(value, bool):
        return value
    elif name == "header":
        expected = Message("true or false, and {skip:option} for lines above it")
    else:
        expected = "true or false"
    template = "The option {name:option} is {value}. Give {expected}."
    raise RocfrontError(Message(template, name=name, value=repr(value), expected=expected))
