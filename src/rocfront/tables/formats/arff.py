"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

from rocfront.errors import RocfrontError, counted
from rocfront.tables import limits
from rocfront.tables.formats.delimited import tabulate, trim
from rocfront.tables.grid import Grid, listed, shown
from rocfront.tables.layout.placement import unique_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_ENTRY = re.compile(rf"""\s*(\d{{1,9}})\s+({_QUOTED}|[^,'"]+)\s*(?:,|$)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(text: str) -> bool:
    """Return whether the text starts with ARFF's declarations."""
    return bool(re.match(r"(?:\s*+[%#][^\n]*+)*+\s*+@(?:relation|attribute)\s", text, re.I))


def read_arff(text: str) -> Grid:
    """Read the declarations and the rows."""
    lines = (
        (number, line)
        for number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and line[0] != "%"
    )
    names, kinds, zeros, roles = [], [], [], {}
    keel = False
    for number, line in lines:
        keyword, rest = (*line.split(None, 1), "")[:2]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute" and (parts := _ATTRIBUTE.fullmatch(rest)):
            kind, zero = _kind(parts[2], number)
            names.append(_unquote(parts[1]))
            kinds.append(kind)
            zeros.append(zero)
            keel = keel or (kind == "number" and "[" in parts[2])
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = _dense(rest, number)
        elif keyword != "@relation" and line[0] != "#":
            raise RocfrontError(
                f"Line {number} is not an ARFF declaration: {shown(line)}. Correct it, or put "
                "@data before the rows."
            )
    if not names:
        raise RocfrontError("The file declares no columns. Add an @attribute line for each.")
    limits.check_shape(text.count("\n") - number, len(names))
    columns, numbers, _ = tabulate(_rows(lines, zeros), len(names))
    grid = Grid("KEEL" if keel or roles else "ARFF", [], list(map(trim, columns)), numbers)
    grid.names = unique_names(grid, names)
    grid.declared = {name: kind for name, kind in zip(grid.names, kinds, strict=True) if kind}
    if len(outputs := roles.get("@output", [])) > 1:
        grid.warnings.append(f"The file declares several outputs: {listed(outputs)}.")
    grid.target = outputs[-1] if outputs else None
    if "@input" in roles:
        inputs = {grid.find(name, "@inputs") for name in roles["@input"] if name}
        others = (name for j, name in enumerate(grid.names) if j not in inputs)
        grid.excluded = dict.fromkeys(others, "it is not among the file's @inputs")
    return grid


def _kind(declaration: str, number: int) -> tuple[str | None, str]:
    """Return an attribute's type, if it settles one, and the value that a sparse row omits."""
    if declaration.startswith("{") and "}" in declaration:
        return "category", _dense(declaration[1 : declaration.rindex("}")], number)[0]
    if re.match("numeric|real|integer", declaration, re.I):
        return "number", "0"
    if re.match("string|date", declaration, re.I):
        return None, ""
    raise RocfrontError(
        f"Line {number} declares the type {shown(declaration)}. Use numeric, string, date or a "
        "list of values in braces."
    )


def _rows(lines: Iterator[tuple[int, str]], zeros: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if line[-1] == "}" and re.search(r",\s*\{[\d.\s]+\}$", line):
            raise RocfrontError(f"Line {number} has a row weight, which no model uses. Remove it.")
        row = _sparse(line, zeros, number) if line[0] == "{" else _dense(line, number)
        if len(row) == 1 < len(zeros) and line[0] != "{":
            row = [_unquote(cell) for cell in re.findall(rf"{_QUOTED}|\S+", line)]
        if len(row) == len(zeros) + 1 and not row[-1].strip():
            row.pop()
        if len(row) != len(zeros):
            raise RocfrontError(
                f"Line {number} has {counted(len(row), 'cell')} where the file declares "
                f"{len(zeros)}. Give every row all its cells, with ? where missing, and check "
                "that the file is not cut off."
            )
        yield number, row


def _dense(line: str, number: int) -> list[str]:
    if "'" not in line and '"' not in line:
        return re.split(r"\s%", line)[0].split(",") if "%" in line else line.split(",")
    cells, position = [], 0
    while found := _CELL.match(line, position):
        cells.append(_unquote(found[1].strip()))
        if found[2] != ",":
            return cells
        position = found.end()
    raise RocfrontError(f"Line {number} has a stray or unclosed quote. Close or remove it.")


def _sparse(line: str, zeros: list[str], number: int) -> list[str]:
    row, position = list(zeros), 0
    body = line[1 : line.rfind("}")].strip()
    while (found := _ENTRY.match(body, position)) and int(found[1]) < len(row):
        row[int(found[1])], position = _unquote(found[2].strip()), found.end()
    if position < len(body) or "}" not in line:
        raise RocfrontError(
            f"Line {number} is not a sparse row. Write {{index value, ...}} with indices from 0 "
            f"to {len(row) - 1}."
        )
    return row


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell.strip()
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1]).strip()
