"""The parts of an exported module: conditions, the columns' descriptions, and their readers."""

import ast
import inspect
import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from pprint import pformat
from typing import Any

from rocfront.rules.conditions import Condition
from rocfront.rules.literals import shortest_literal
from rocfront.rules.python import arithmetic, cell_readers
from rocfront.schema import scalars
from rocfront.schema.cells import caseless_key, clean_text
from rocfront.schema.column import Column

_STANDARD_MODULES = ("datetime", "math", "re", "unicodedata")


def python_condition(condition: Condition, source: Any) -> str:
    """Return a condition as a comparison over `row`."""
    return python_comparison(python_value(condition.column, source), condition, source)


def python_value(name: Any, source: Any) -> str:
    """Return the call that reads a column from `row`."""
    return f"{_reader(source)}(row, {name!r})"


def python_comparison(value: str, condition: Condition, source: Any) -> str:
    """Return a condition as a comparison of the expression `value`."""
    if (threshold := condition.threshold) is not None:
        comparison = "<" if condition.negated != condition.missing else ">="
        return f"{'not ' * condition.missing}{value} {comparison} {_limit(threshold, source)}"
    members = [*condition.categories, *[None] * (condition.missing != condition.negated)]
    listed = f"{{{', '.join(map(repr, members))}}}" if members else "()"
    return f"{value} {'not ' * condition.negated}in {listed}"


def python_module(predict: str, conditions: Iterable[tuple[Condition, Column]]) -> str:
    """Return a module in ASCII: the function `predict`, and all that its conditions need."""
    named: dict[Any, tuple[Column, set[Any]]] = {}
    for condition, source in conditions:
        named.setdefault(condition.column, (source, set()))[1].update(condition.categories)
    described = {name: _description(*column) for name, column in named.items()}
    columns = pformat({k: v for k, v in described.items() if v}, width=96, compact=True)
    definitions = _definitions() | {"COLUMNS": f"COLUMNS = {columns}"}

    needed, pending = set[str](), [predict]
    while pending:
        found = _names_in(pending.pop()) - needed
        needed |= found
        pending += [definitions[name] for name in found & definitions.keys() - {"COLUMNS"}]
    imports = "".join(f"import {name}\n" for name in _STANDARD_MODULES if name in needed)
    used = [text for name, text in definitions.items() if name in needed]
    functions = [f"{text}\n" for text in used if text.startswith("def ")]
    constants = "".join(f"{text}\n" for text in used if not text.startswith("def "))
    module = "\n\n".join(filter(None, [imports, predict, *functions, constants]))
    # Other characters occur only in string literals, where the escape means the same.
    return module.encode("ascii", "backslashreplace").decode()


def _reader(source: Any) -> str:
    if source.kind == "category":
        is_ascii = all(map(str.isascii, source.by_spelling))
        return "_category" if is_ascii else "_accented_category"
    if source.kind != "number":
        return f"_{source.kind}"
    return "_number" if source.storage != "text" and source.is_plain else "_written_number"


def _limit(threshold: float, source: Any) -> str:
    if not math.isfinite(threshold):
        return f"float('{threshold}')"
    if source.kind == "date" and abs(threshold) < 700_000:
        written = source.display(threshold)
        elapsed = datetime.fromisoformat(written) - datetime(1970, 1, 1)
        if elapsed // timedelta(microseconds=1) / scalars.DAY == threshold:
            return f"_days({written!r})"
    return shortest_literal(threshold)


def _description(source: Any, named: set[Any]) -> dict[str, Any]:
    """Return what `cell_readers` needs of a column, of whose categories a rule has `named` some."""
    if source.kind == "category":
        return _category_description(source, named)
    arguments: dict[str, Any] = {}
    if source.kind == "number":
        form = source.number
        arguments["_written_number"] = (form.pattern, form.symbols, form.decimal, form.exponent)
    elif source.kind == "date":
        arguments["_date"] = (source.patterns, source.century_start)
    elif source.kind == "duration":
        arguments["_duration"] = (source.minutes_first,)
    description = {
        "format": arguments.get(_reader(source)),
        "converted": source.converted_limit,
        "whole_days": source.kind == "date" and source.looks_decimal,
        "missing": source.missing,
        "sentinels": source.kind == "number" and tuple(filter(math.isfinite, source.sentinels)),
        "words": source.storage == "boolean" and {"true": 1, "false": 0},
    }
    return {key: value for key, value in description.items() if value}


def _category_description(source: Any, named: set[Any]) -> dict[str, Any]:
    """Describe the categories that are `named`, and only such others as could be taken for them."""

    def category(code: int) -> Any:
        return source.categories[code] if source.categories[code] in named else ...

    keys = {key: category(code) for key, code in source.by_key.items()}
    keys = {key: found for key, found in keys.items() if found is not ...}
    numbers = {n: category(c) for n, c in source.by_number.items() if category(c) is not ...}
    spellings = {text: category(code) for text, code in source.by_spelling.items()}
    spellings |= dict.fromkeys(source.missing)
    similar = {caseless_key(clean_text(text)) for text, c in spellings.items() if c is not ...}
    similar |= {"", *keys}
    spellings = {
        text: found
        for text, found in spellings.items()
        if numbers or caseless_key(clean_text(text)) in similar
    }
    numbers |= dict.fromkeys(source.sentinels)
    numbers = {number: found for number, found in numbers.items() if math.isfinite(number)}
    return {"spellings": spellings, "keys": keys} | ({"numbers": numbers} if numbers else {})


@cache
def _definitions() -> dict[str, str]:
    """Return the source of each function and constant that an export may need, by name."""
    definitions = {}
    for module in (arithmetic, cell_readers, scalars):
        for statement in ast.parse(inspect.getsource(module)).body:
            if isinstance(statement, ast.FunctionDef):
                definitions[statement.name] = ast.unparse(_without_annotations(statement))
        for name, value in vars(module).items():
            if name.isupper():
                definitions[name] = f"{name} = {_literal(value)}"
    return definitions


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return repr(value)
    return "float('nan')" if value != value else pformat(value, width=88, compact=True)


def _without_annotations(function: ast.FunctionDef) -> ast.FunctionDef:
    for node in ast.walk(function):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return function


def _names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
