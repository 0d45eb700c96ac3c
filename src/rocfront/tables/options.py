"""The options that settle what a file leaves open."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

from rocfront.errors import RocfrontError, check_count, suggest

_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "whitespace": " ",
    "\\s+": " ",
}
_DECIMALS = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True)
class Options:
    """Checked options, as `read_table` describes them. None means "detect it"."""

    drop: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    categorical: tuple[str | int, ...] = ()
    missing: tuple[str, ...] | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | int | None = None
    dayfirst: bool | None = None

    @classmethod
    def check(cls, given: dict[str, Any]) -> Self:
        """Return the options that `given` names, or say which is wrong."""
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise RocfrontError(f"There is no option `{name}`. {suggest(name, known)}")
        return cls(**{k: _checked(k, value) for k, value in given.items() if value is not None})


def _checked(name: str, value: Any) -> Any:
    if name in ("drop", "keep", "categorical", "missing"):
        items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else None
        items = (value,) if items is None else items
        if all(isinstance(item, str | Real) for item in items):
            return tuple(str(item).strip() for item in items) if name == "missing" else items
        wanted = "a list of words" if name == "missing" else "a list of names or positions"
    elif name == "separator":
        mark = _SEPARATORS.get(str(value).lower(), value)
        if isinstance(mark, str) and len(mark) == 1 and mark not in '"\r\n\0':
            return mark
        wanted = "one character, 'tab' or 'space'"
    elif name == "decimal":
        if str(value) in _DECIMALS:
            return _DECIMALS[value]
        wanted = "'.' or ','"
    elif name == "encoding":
        try:
            "a".encode(value)
            return codecs.lookup(value).name
        except (LookupError, TypeError, ValueError):
            wanted = "the name of an encoding, such as 'utf-8', 'cp1252' or 'shift-jis'"
    elif name == "skip":
        return check_count("The option `skip`", value, 0)
    elif name == "sheet":
        return value
    else:
        if isinstance(value, bool):
            return value
        wanted = "true or false" + (", and `skip` for lines above it" if name == "header" else "")
    raise RocfrontError(f"The option `{name}` is {value!r}. Give {wanted}.")
