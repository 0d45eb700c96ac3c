"""The text formats of machine-learning tools: Weka's ARFF, KEEL's dialect of it, and LIBSVM."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.files import InputFile, each_line
from rocfront.messages import quote_value, warning
from rocfront.schema.cells import TEXT, Cells, clean_text, trim_and_normalise
from rocfront.schema.options import LayoutHints
from rocfront.schema.raw_table import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"(?P<name>{_QUOTED}|[^\s{{]++)\s*+(?:(?P<number>numeric|real|integer)|(?P<text>string)"
    rf"|\{{(?P<category>(?:{_QUOTED}|[^}}])*+)\}}|date\s*(?P<layout>{_QUOTED}|[^\s%]+)?)",
    re.IGNORECASE,
)
_DATE_FIELDS = dict(zip("yYMdHhmsSaEzZX", "YYmdHIMSfpazzz", strict=True))
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMBER = r"[+-]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?|nan|inf)"
_LIBSVM_ROW = re.compile(
    rf"(?:{_NUMBER}(?:\s++|$))?(?:qid:\d++\s*+)?(?:\d++:{_NUMBER}(?:\s++|$))*+"
)


class _Attribute(NamedTuple):
    """A declared column, with the values of a nominal one or the layout of a date."""

    name: str
    kind: str
    values: list[str]
    layout: str = ""


def is_arff(block: Cells) -> bool:
    """Return whether the text starts with ARFF's declarations."""
    lines = (line for line in map(str.strip, each_line([block])) if line and line[0] not in "%#")
    return bool(re.match(r"@(relation|attribute)\s", next(lines, ""), re.IGNORECASE))


def read_arff(file: InputFile) -> RawTable:
    """Read the declarations, and the rows with liac-arff.

    That library knows neither dates nor KEEL's ranges and roles, and rounds the cells of an integer
    attribute in silence. It is therefore given the rows only, as strings.
    """
    lines = ((number, line) for number, line in file.numbered_lines() if line[0] != "%")
    attributes = []
    roles = {}
    is_keel = False
    for number, line in lines:
        keyword, rest = (*line.split(None, 1), "")[:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_parse_attribute(rest, number))
            is_keel = is_keel or (attributes[-1].kind == "number" and rest.endswith("]"))
        elif keyword in ("@input", "@output"):
            roles[keyword] = _split_values(rest)
        elif keyword != "@relation" and line[0] != "#":
            raise RocfrontError(
                f"Line {number} is not an ARFF declaration: {quote_value(line)}. Correct it, or "
                "put @data before the rows."
            )
    if not attributes:
        raise RocfrontError("The file declares no columns. Add an @attribute line for each.")
    rows = list(lines)
    limits.check_shape(len(rows), len(attributes))
    line_numbers = np.array([number for number, _ in rows], dtype=np.int64)
    raw = RawTable("KEEL" if is_keel or roles else "ARFF", [], [], line_numbers)
    raw.notices = file.notices
    raw.set_names([attribute.name for attribute in attributes])
    records = pa.array(_parse_rows(rows, attributes), pa.large_list(TEXT))
    cells = trim_and_normalise(records.flatten().fill_null("?"))
    for j, attribute in enumerate(attributes):
        raw.columns.append(cells.take(np.arange(j, len(cells), len(attributes))))
        _declare(raw, j, attribute)
    raw.outputs = tuple(roles.get("@output", ()))
    raw.target = raw.outputs[0] if len(raw.outputs) == 1 else None
    if "@input" in roles:
        inputs = {raw.column_index(name, "@inputs") for name in roles["@input"]}
        others = (name for j, name in enumerate(raw.names) if j not in inputs)
        raw.excluded = dict.fromkeys(others, "it is not among the file's @inputs")
    return raw


def _parse_attribute(declaration: str, number: int) -> _Attribute:
    parts = _ATTRIBUTE.match(declaration)
    if parts is None:
        raise RocfrontError(
            f"Line {number} declares {quote_value(declaration)}. Give a name and then numeric, "
            "string, date or a list of values in braces."
        )
    kind = next((k for k in ("number", "text", "category") if parts[k] is not None), "date")
    values = _split_values(parts["category"] or "")
    return _Attribute(_unquote(parts["name"]), kind, values, _unquote(parts["layout"] or ""))


def _split_values(text: str) -> list[str]:
    """Split a declaration's list at its commas, or at its spaces if it has none."""
    bare = r"[^,\s][^,]*" if "," in text else r"\S+"
    return [_unquote(value) for value in re.findall(f"{_QUOTED}|{bare}", text)]


def _unquote(text: str) -> str:
    if re.fullmatch(_QUOTED, text):
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1])
    return clean_text(text)


def _parse_rows(rows: list[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[list[Any]]:
    """Yield the cells of each dense or sparse row, with None where one is missing."""
    import arff

    header = ["@relation r", *(f"@attribute a{j} string" for j in range(len(attributes))), "@data"]
    lines = [_as_strict_row(line) for _, line in rows]
    dense_lines = [line for line in lines if not line.startswith("{")]
    sparse_lines = [line for line in lines if line.startswith("{")]
    dense = arff.load(header + dense_lines, return_type=arff.DENSE_GEN)["data"]
    sparse = arff.load(header + sparse_lines, return_type=arff.LOD_GEN)["data"]
    omitted = ["0" if one.kind == "number" else next(iter(one.values), "") for one in attributes]
    for number, line in rows:
        try:
            if line.startswith("{"):
                entries = next(sparse)
                yield [entries.get(j, default) for j, default in enumerate(omitted)]
            else:
                yield next(dense)
        except (arff.ArffException, ValueError, StopIteration):
            raise _invalid_row(number, line, len(attributes)) from None


def _as_strict_row(line: str) -> str:
    """Remove a last comment or comma, and put commas for white space, all of which Weka allows."""
    if "%" in line or line.endswith(","):
        line = re.sub(r"""\s%[^'"]*$|,$""", "", line)
    if "," in line:
        return line
    if line.startswith("{"):
        return re.sub(rf"(\d+\s+(?:{_QUOTED}|\S+))\s+(?=\d)", r"\1,", line)
    return ",".join(re.findall(rf"{_QUOTED}|\S+", line))


def _invalid_row(number: int, line: str, width: int) -> RocfrontError:
    if re.search(r",\s*\{[\d.\s]+\}$", line):
        return RocfrontError(f"Line {number} has a row weight, which no model uses. Remove it.")
    return RocfrontError(
        f"Line {number} is not a row of {width} cells: {quote_value(line)}. Give each cell, with "
        "? where missing and quotes around spaces, or {index value, ...} with indices from 0. "
        "Check that the file is not cut off."
    )


def _declare(raw: RawTable, j: int, attribute: _Attribute) -> None:
    """Record a column's type or its date layout."""
    name = raw.names[j]
    if attribute.kind != "date":
        raw.declared_types[name] = attribute.kind
    try:
        layout = re.sub(r"'((?:[^']|'')*)'|([A-Za-z])\2*|%", _to_strptime, attribute.layout)
    except KeyError:
        template = (
            "The date format {layout:name} of column {column:name} has a field that is not "
            "supported, so the column was read as if it had no format."
        )
        raw.notices.append(warning("date_format", template, layout=attribute.layout, column=name))
        return
    # A time of day alone has only one reading.
    if re.search("%[Yy]", layout):
        raw.declared_formats[name] = layout


def _to_strptime(match: re.Match[str]) -> str:
    """Translate a literal or a field of Java's SimpleDateFormat."""
    if match[0] == "%":
        return "%%"
    if match[1] is not None:
        return match[1].replace("''", "'").replace("%", "%%") or "'"
    if match[0] == "yy":
        return "%y"
    return "%b" if match[0].startswith("MMM") else f"%{_DATE_FIELDS[match[2]]}"


def is_libsvm(block: Cells) -> bool:
    """Return whether most of the first lines are a label and index:value pairs."""
    lines = [line.partition("#")[0].strip() for line in islice(each_line([block]), 50)]
    lines = [line for line in lines if line]
    rows = [line for line in lines if _LIBSVM_ROW.fullmatch(line)]
    return ":" in "".join(rows) and rows[0] == lines[0] and 2 * len(rows) >= len(lines)


def read_libsvm(file: InputFile, hints: LayoutHints) -> RawTable:
    """Read the columns "label", "col1", "col2" and so on by index, and "qid" if there is one."""
    from sklearn.datasets import load_svmlight_file

    rows = {}
    for number, text in file.numbered_lines():
        line = text.partition("#")[0].strip()
        if line:
            # A file for prediction may have no labels, which scikit-learn requires.
            rows[number] = f"nan {line}" if ":" in line.split(None, 1)[0] else line
    content = io.BytesIO("\n".join(rows.values()).encode())
    try:
        matrix, labels, query_ids = load_svmlight_file(content, zero_based=True, query_id=True)
    except OverflowError:
        raise RocfrontError(f"An index is beyond the limit of {limits.COLUMNS:,}.") from None
    except ValueError:
        number = next((n for n, line in rows.items() if not _is_libsvm_row(line)), min(rows))
        raise RocfrontError(
            f"Line {number} is not a LIBSVM row: {quote_value(rows[number])}. Write one label, "
            "then index:value pairs with rising indices, and check that the file is not cut off."
        ) from None
    # Zeros are omitted, so a few rows need not reach the indices of training.
    trained = [int(name[3:]) for name in hints.names if re.fullmatch(r"col\d{1,6}", name)]
    trained = trained if hints.target == "label" else []
    width = max([matrix.shape[1] - 1, *trained])
    limits.check_shape(len(rows), width)
    matrix.resize(len(rows), width + 1)
    indices = range(0 if 0 in matrix.indices or 0 in trained else 1, width + 1)
    dense = matrix.toarray(order="F")
    names = ["label", *(f"col{j}" for j in indices)]
    columns = [pa.array(labels), *(pa.array(dense[:, j]) for j in indices)]
    raw = RawTable("LIBSVM", names, columns, np.array(list(rows)), target="label")
    if len(query_ids) == len(labels):
        raw.names.append("qid")
        raw.columns.append(pa.array(query_ids))
        raw.excluded["qid"] = "it numbers the queries"
    raw.declared_types = dict.fromkeys(raw.names, "number")
    return raw


def _is_libsvm_row(line: str) -> bool:
    """Check one line, since scikit-learn's error does not say which is invalid."""
    indices = [float(index) for index in re.findall(r"\s(\d+):", line)]
    return bool(_LIBSVM_ROW.fullmatch(line)) and bool((np.diff(indices) > 0).all())
