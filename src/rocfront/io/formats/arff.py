"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.records import records_to_columns
from rocfront.io.layout.column_names import deduplicate_names
from rocfront.messages import counted, quote_value, quote_values
from rocfront.schema.cells import ARFF_MARKERS, trim
from rocfront.schema.raw_table import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_SPARSE_ENTRY = re.compile(rf"""\s*(\d{{1,9}})\s+({_QUOTED}|[^,'"]+)\s*(?:,|$)""")
_DATE_FIELDS = dict(zip("yYMdHhmsSaEzZX", "YYmdHIMSfpazzz", strict=True))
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
    names: list[str] = []
    types, sparse_defaults, roles = [], [], {}
    keel, layouts, domains = False, {}, {}
    for line_number, line in lines:
        keyword, rest = (*line.split(None, 1), "")[:2]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute" and (parts := _ATTRIBUTE.fullmatch(rest)):
            kind, values = _parse_attribute_type(parts[2], line_number)
            if kind == "date" and values:
                layouts[len(names)] = values[0]
            elif kind == "category":
                domains[len(names)] = values
            names.append(_unquote(parts[1]))
            types.append(kind)
            sparse_defaults.append({"number": "0", "category": [*values, ""][0]}.get(kind, ""))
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
    raw.declared_types = dict(zip(raw.names, types, strict=True))
    for j in (j for j, kind in enumerate(types) if kind == "date"):
        _declare_date(raw, raw.names[j], layouts.get(j))
    for j, values in domains.items():
        _check_domain(raw, j, values)
    raw.outputs = tuple(roles.get("@output", ()))
    raw.target = raw.outputs[0] if len(raw.outputs) == 1 else None
    if "@input" in roles:
        inputs = {raw.column_index(name, "@inputs") for name in roles["@input"] if name}
        others = (name for j, name in enumerate(raw.names) if j not in inputs)
        raw.excluded = dict.fromkeys(others, "it is not among the file's @inputs")
    return raw


def _declare_date(raw: RawTable, name: str, layout: str | None) -> None:
    """Record a date attribute's layout, which is a pattern of Java's SimpleDateFormat."""
    del raw.declared_types[name]
    if layout is None:
        return
    try:
        translated = re.sub(r"'((?:[^']|'')*)'|([A-Za-z])\2*|%", _translate_date_field, layout)
    except KeyError:
        raw.warnings.append(
            f"The date format {layout!r} of column {name!r} has a field that is not supported, so "
            "the column was read as if it had no format."
        )
        return
    # A time of day alone has only one reading.
    if re.search("%[Yy]", translated):
        raw.declared_formats[name] = translated


def _translate_date_field(match: re.Match[str]) -> str:
    if match[2] is None:
        return (match[0] if match[1] is None else match[1].replace("''", "'") or "'").replace(
            "%", "%%"
        )
    if match[0] == "yy":
        return "%y"
    return "%b" if match[0].startswith("MMM") else f"%{_DATE_FIELDS[match[2]]}"


def _check_domain(raw: RawTable, j: int, values: list[str]) -> None:
    """Warn of cells that a nominal attribute does not list."""
    allowed = {"", *ARFF_MARKERS, *values}
    if others := [cell for cell in raw.columns[j].unique().to_pylist() if cell not in allowed]:
        raw.warnings.append(
            f"Column {raw.names[j]!r} has {quote_values(others)}, which its @attribute line does "
            "not list. Check for typing errors."
        )


def _parse_attribute_type(declaration: str, line_number: int) -> tuple[str, list[str]]:
    """Return an attribute's type, with the values of a nominal one or the layout of a date."""
    if declaration.startswith("{") and "}" in declaration:
        nominal = re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}", declaration)
        listed = nominal[1] if nominal else declaration[1 : declaration.rindex("}")]
        if "," not in re.sub(_QUOTED, "", listed):
            return "category", _split_at_whitespace(listed)
        return "category", [value.strip() for value in _parse_dense_row(listed, line_number)]
    if re.match("numeric|real|integer", declaration, re.I):
        return "number", []
    if re.match("string", declaration, re.I):
        return "text", []
    if date := re.match(rf"date\s*({_QUOTED}|[^\s%]+)?", declaration, re.I):
        return "date", [_unquote(date[1])] if date[1] else []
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
            row = _split_at_whitespace(line)
        if len(row) == len(sparse_defaults) + 1 and not row[-1].strip():
            row.pop()
        if len(row) != len(sparse_defaults):
            raise RocfrontError(
                f"Line {line_number} has {counted(len(row), 'cell')} where the file declares "
                f"{len(sparse_defaults)}. Give every row all its cells, with ? where missing, and "
                "check that the file is not cut off."
            )
        yield line_number, row


def _split_at_whitespace(text: str) -> list[str]:
    """Split values that have no commas between them, which Weka allows."""
    return [_unquote(cell) for cell in re.findall(rf"{_QUOTED}|\S+", text)]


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
    if "," not in re.sub(_QUOTED, "", body):
        body = ",".join(re.findall(rf"\d+\s+(?:{_QUOTED}|\S+)(?=\s+\d+\s|$)|\S.*", body))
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
