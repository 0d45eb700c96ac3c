"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

from rocfront.errors import RocfrontError, counted
from rocfront.tables import limits
from rocfront.tables.cells import trim
from rocfront.tables.formats.records import records_to_columns
from rocfront.tables.layout.column_names import deduplicate_names
from rocfront.tables.quoting import quote_value, quote_values
from rocfront.tables.raw_table import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_SPARSE_ENTRY = re.compile(rf"""\s*(\d{{1,9}})\s+({_QUOTED}|[^,'"]+)\s*(?:,|$)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(text: str) -> bool:
    """Return whether the text starts with ARFF's declarations."""
    return bool(re.match(r"(?:\s*+[%#][^\n]*+)*+\s*+@(?:relation|attribute)\s", text, re.I))


def read_arff(text: str) -> RawTable:
    """Parse the attribute declarations and the data section."""
    lines = (
        (line_number, line)
        for line_number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and line[0] != "%"
    )
    names, types, sparse_defaults, roles = [], [], [], {}
    keel = False
    for line_number, line in lines:
        keyword, rest = (*line.split(None, 1), "")[:2]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute" and (parts := _ATTRIBUTE.fullmatch(rest)):
            kind, sparse_default = _parse_attribute_type(parts[2], line_number)
            names.append(_unquote(parts[1]))
            types.append(kind)
            sparse_defaults.append(sparse_default)
            keel = keel or (kind == "number" and "[" in parts[2])
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = _parse_dense_row(rest, line_number)
        elif keyword != "@relation" and line[0] != "#":
            raise RocfrontError(
                f"Line {line_number} is not an ARFF declaration: {quote_value(line)}. Correct it, "
                "or put @data before the rows."
            )
    if not names:
        raise RocfrontError("The file declares no columns. Add an @attribute line for each.")
    limits.check_shape(text.count("\n") - line_number, len(names))
    columns, line_numbers, _ = records_to_columns(_iter_records(lines, sparse_defaults), len(names))
    raw = RawTable("KEEL" if keel or roles else "ARFF", [], list(map(trim, columns)), line_numbers)
    raw.names = deduplicate_names(raw, names)
    raw.declared_types = {name: kind for name, kind in zip(raw.names, types, strict=True) if kind}
    if len(outputs := roles.get("@output", [])) > 1:
        raw.warnings.append(f"The file declares several outputs: {quote_values(outputs)}.")
    raw.target = outputs[-1] if outputs else None
    if "@input" in roles:
        inputs = {raw.column_index(name, "@inputs") for name in roles["@input"] if name}
        others = (name for j, name in enumerate(raw.names) if j not in inputs)
        raw.excluded = dict.fromkeys(others, "it is not among the file's @inputs")
    return raw


def _parse_attribute_type(declaration: str, line_number: int) -> tuple[str | None, str]:
    """Return an attribute's type, None if it must be inferred, and its default in sparse rows."""
    if declaration.startswith("{") and "}" in declaration:
        return "category", _parse_dense_row(declaration[1 : declaration.rindex("}")], line_number)[
            0
        ]
    if re.match("numeric|real|integer", declaration, re.I):
        return "number", "0"
    if re.match("string|date", declaration, re.I):
        return None, ""
    raise RocfrontError(
        f"Line {line_number} declares the type {quote_value(declaration)}. Use numeric, string, "
        "date or a list of values in braces."
    )


def _iter_records(
    lines: Iterator[tuple[int, str]], sparse_defaults: list[str]
) -> Iterator[tuple[int, list[str]]]:
    for line_number, line in lines:
        if line[-1] == "}" and re.search(r",\s*\{[\d.\s]+\}$", line):
            raise RocfrontError(
                f"Line {line_number} has a row weight, which no model uses. Remove it."
            )
        row = (
            _parse_sparse_row(line, sparse_defaults, line_number)
            if line[0] == "{"
            else _parse_dense_row(line, line_number)
        )
        if len(row) == 1 < len(sparse_defaults) and line[0] != "{":
            row = [_unquote(cell) for cell in re.findall(rf"{_QUOTED}|\S+", line)]
        if len(row) == len(sparse_defaults) + 1 and not row[-1].strip():
            row.pop()
        if len(row) != len(sparse_defaults):
            raise RocfrontError(
                f"Line {line_number} has {counted(len(row), 'cell')} where the file declares "
                f"{len(sparse_defaults)}. Give every row all its cells, with ? where missing, and "
                "check that the file is not cut off."
            )
        yield line_number, row


def _parse_dense_row(line: str, line_number: int) -> list[str]:
    if "'" not in line and '"' not in line:
        return re.split(r"\s%", line)[0].split(",") if "%" in line else line.split(",")
    cells, position = [], 0
    while match := _CELL.match(line, position):
        cells.append(_unquote(match[1].strip()))
        if match[2] != ",":
            return cells
        position = match.end()
    raise RocfrontError(f"Line {line_number} has a stray or unclosed quote. Close or remove it.")


def _parse_sparse_row(line: str, sparse_defaults: list[str], line_number: int) -> list[str]:
    row, position = list(sparse_defaults), 0
    body = line[1 : line.rfind("}")].strip()
    while (match := _SPARSE_ENTRY.match(body, position)) and int(match[1]) < len(row):
        row[int(match[1])], position = _unquote(match[2].strip()), match.end()
    if position < len(body) or "}" not in line:
        raise RocfrontError(
            f"Line {line_number} is not a sparse row. Write {{index value, ...}} with indices from "
            f"0 to {len(row) - 1}."
        )
    return row


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell.strip()
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1]).strip()
