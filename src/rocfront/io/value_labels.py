"""The other spellings that a file gives its categories: codes with value labels, and quotes.

SPSS and Stata store codes with labels. A category is named by its label, and its code is another
spelling of it, so that a model takes a table that holds either. Likewise the reader removes the
single quotes of a text file, while a database loads them.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.errors import RocfrontError
from rocfront.messages import Message, note
from rocfront.schema.categories import UNSEEN, CategoryColumn, canonical_label
from rocfront.schema.cells import (
    TEXT,
    TEXT_MARKERS,
    Cells,
    as_text,
    factorize,
    has_text_dtype,
    mask_missing,
)
from rocfront.schema.column import Column
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable

_NON_RESPONSE_CODE = re.compile(r"-\d+|9+[6-9]?|8{2,}|7{2,}")
_NON_RESPONSE_LABEL = re.compile(
    r"(?i)refus|declin|missing|unknown|skip|inapplicable|\b(?:don['’]?t|do not) know|^(?:dk|n/?a)\b"
    r"|\bnot? (?:answer|response|asked|applicable|available|stated|known|recorded|reported)"
)
_YES = {"yes", "true", "positive"}


def apply_value_labels(
    raw: RawTable, wanted: Collection[str], target: int | None, options: ReadOptions
) -> None:
    """Replace codes with their labels, in those of the `wanted` columns that are categories.

    Those are the target, and the columns in which every value has a label. Afterwards
    `raw.value_labels` has only these. The others, such as a scale with labelled ends, stay numbers.
    """
    if not raw.value_labels:
        return
    drop = raw.option_indices(options, "drop")
    keep = raw.option_indices(options, "keep")
    ordered = raw.ordered_levels(options)
    categorical = {target, *ordered, *raw.option_indices(options, "categorical")}
    for j, name in enumerate(raw.names):
        labels = raw.value_labels.pop(name, None)
        if labels is None or name not in wanted or _is_ambiguous(labels):
            continue
        markers = _missing_codes(labels, options)
        raw.declared_missing[name] = (*raw.declared_missing.get(name, ()), *markers)
        cells = mask_missing(as_text(raw.columns[j]), markers)
        labels = {code: label for code, label in labels.items() if code not in markers}
        if j in ordered and set(ordered[j]).isdisjoint(labels.values()):
            continue
        codes = set(pc.unique(cells).drop_null().to_pylist())
        all_labelled = codes <= labels.keys()
        if j in categorical or has_text_dtype(raw.columns[j]) or (all_labelled and j not in keep):
            raw.columns[j] = _substitute(cells, labels)
            raw.value_labels[name] = labels
            raw.declared_types[name] = "category"
            if name in raw.ordinal_columns and all_labelled and j != target:
                raw.declared_levels[name] = list(dict.fromkeys(labels.values()))
            continue
        apart = [] if j in keep | drop else _non_response_codes(name, codes, labels)
        raw.declared_missing[name] += tuple(apart)
        raw.columns[j] = pc.if_else(mask_missing(cells, apart).is_valid(), raw.columns[j], None)
        if apart:
            template = (
                "In column {column:name}, the codes {codes:cells} are missing values. To read them "
                "as numbers, name it in {keep:option}."
            )
            listed = [f"{code} ({labels[code]})" for code in apart]
            raw.notices.append(note("missing_codes", template, column=name, codes=listed))
        elif not all_labelled:
            template = "Column {column:name} has labels for some values only, so it stays numbers."
            raw.notices.append(note("partly_labelled", template, column=name))


def label_of_code(raw: RawTable, j: int, given: object) -> str:
    """Return the label in column `j` that the user gave as such or by its code."""
    labels = raw.value_labels.get(raw.names[j], {})
    key = canonical_label(str(given))
    if key in map(canonical_label, labels.values()):
        return str(given)
    if isinstance(given, bool) and _YES.isdisjoint(map(str.lower, labels.values())):
        key = str(int(given))
    by_code = {canonical_label(code): label for code, label in labels.items()}
    return by_code.get(key, str(given))


def default_positive_label(raw: RawTable, j: int) -> str | None:
    """Return the label of the code 1, if the only other code in column `j` is 0 and is no yes."""
    labels = raw.value_labels.get(raw.names[j], {})
    by_code = {canonical_label(code): label for code, label in labels.items()}
    zero = by_code.get("0", "0")
    if "1" not in by_code or zero.lower() in _YES:
        return None
    present = set(pc.unique(raw.columns[j]).to_pylist()) - {""}
    return by_code["1"] if present == {zero, by_code["1"]} else None


def with_codes(column: Column, raw: RawTable) -> Column:
    """Return a training column with the codes that its file declares."""
    markers = raw.declared_missing.get(column.name, ())
    if not isinstance(column, CategoryColumn):
        return column.with_convention(missing=markers)
    labels = raw.value_labels.get(column.name, {})
    known = column.by_spelling
    variants = [
        (text, known[label])
        for code, label in labels.items()
        for text in _spellings(code)
        if label in known and text not in known
    ]
    if labels:
        # An export to text writes a missing value as NA, a point or the like.
        markers = (*(text for code in markers for text in _spellings(code)), *TEXT_MARKERS, ".")
    missing = [marker for marker in markers if marker not in known and marker not in labels]
    return replace(column.with_convention(missing=missing), variants=(*column.variants, *variants))


def with_single_quotes(column: Column) -> Column:
    """Return a column that knows its categories and markers with and without single quotes."""
    if not isinstance(column, CategoryColumn):
        return column
    known = column.by_spelling
    others = {_toggle_quotes(text): code for text, code in known.items()}
    variants = [(text, code) for text, code in others.items() if text and text not in known]
    missing = [text for text in map(_toggle_quotes, ("", *column.missing)) if text not in known]
    return replace(
        column,
        variants=(*column.variants, *variants),
        missing=tuple(dict.fromkeys(filter(None, (*column.missing, *missing)))),
    )


def _toggle_quotes(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] == "'"
    return text[1:-1] if is_quoted else f"'{text}'"


def labelled_cells(column: Column, cells: Cells, labels: dict[str, str]) -> Cells:
    """Return a labelled column of a file for prediction in the terms that `column` was fitted on.

    Labels come first, since another file may give the same answer another code.
    """
    if column.kind != "category" or _is_ambiguous(labels):
        return cells
    categories = set(map(canonical_label, map(str, column.categories)))
    usable = {
        code: label
        for code, label in labels.items()
        if code not in column.missing
        and (column.parse_value(label) != UNSEEN or canonical_label(code) not in categories)
    }
    return _substitute(as_text(cells), usable) if usable else cells


def _spellings(code: str) -> tuple[str, ...]:
    """Return a code as it stands in exports from these packages and from pandas."""
    return (code, f"{code}.0", f"{code}.00") if re.fullmatch(r"-?\d+", code) else (code,)


def _is_ambiguous(labels: dict[str, str]) -> bool:
    """Return whether a label is also another code, as where the codes 1 to 5 mean 0 to 4."""
    codes = set(map(canonical_label, labels))
    pairs = (map(canonical_label, pair) for pair in labels.items())
    return any(label in codes and label != code for code, label in pairs)


def _missing_codes(labels: dict[str, str], options: ReadOptions) -> list[str]:
    """Return the markers of the option `missing`, each label with its code and the reverse."""
    given = options.missing or ()
    pairs = (pair for pair in labels.items() if not set(pair).isdisjoint(given))
    return [*given, *(text for pair in pairs for text in pair)]


def _substitute(cells: Cells, labels: dict[str, str]) -> Cells:
    positions, distinct = factorize(cells)
    names = [labels.get(code, code) for code in distinct.to_pylist()]
    return pa.array([*names, ""], TEXT).take(np.where(positions < 0, len(names), positions))


def _non_response_codes(name: str, codes: set[str], labels: dict[str, str]) -> list[str]:
    """Return the labelled codes such as 99 that lie apart from the values of a numeric column.

    Raise an error for one that occurs, unless its label says that there was no answer.
    """
    plain = [float(code) for code in codes - labels.keys()]
    if not plain:
        return []
    low = min(plain) - 1 if min(plain) < 0 else max(min(plain) - 1, 0)
    apart = [
        code
        for code in labels
        if _NON_RESPONSE_CODE.fullmatch(code) and not low <= float(code) <= max(plain) + 1
    ]
    missing = [code for code in apart if _NON_RESPONSE_LABEL.search(labels[code])]
    for code in apart:
        if code in codes and code not in missing:
            template = (
                "Column {column:name} holds numbers, and apart from them the code {code} "
                "({label}). If that means missing, list its label in {missing:option}. "
                "If it is a number, name the column in {keep:option}."
            )
            raise RocfrontError(Message(template, column=name, code=code, label=labels[code]))
    return missing
