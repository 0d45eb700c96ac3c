"""Giving every column a unique name."""

from collections import Counter
from collections.abc import Sequence

import pyarrow.compute as pc

from rocfront.io.layout.hints import LayoutHints
from rocfront.messages import quote_values
from rocfront.schema.raw_table import WORKBOOK_FORMATS, RawTable


def name_columns(raw: RawTable, first: list[str], width: int, hints: LayoutHints) -> list[int]:
    """Name the columns, drop empty ones, and return the original indices of those kept.

    `first` has the header's names. Without a header, only empty columns at the edges are dropped.
    """

    def is_nonempty(j: int) -> bool:
        if hints.keep_all_rows and raw.has_header and f"col{j + 1}" in hints.names:
            return True
        return bool(first[j]) or bool(pc.any(pc.not_equal(raw.columns[j], "")).as_py())

    kept = list(range(len(first)))
    # Without a header, a blank last column in a file for prediction may be a missing value.
    min_columns = min(width, len(hints.names)) if not raw.has_header else 0
    # For prediction, text is laid out from its first rows, and a column may be filled further down.
    if raw.has_header and not (hints.keep_all_rows and raw.separator):
        kept = list(filter(is_nonempty, kept))
    while len(kept) > max(min_columns, 1) and not is_nonempty(kept[-1]):
        kept.pop()
    is_sheet = raw.format in WORKBOOK_FORMATS
    while is_sheet and len(kept) > max(min_columns, 1) and not is_nonempty(kept[0]):
        kept.pop(0)
    raw.columns = [raw.columns[j] for j in kept]
    if raw.has_header:
        raw.names = deduplicate_names(raw, [first[j] for j in kept])
    else:
        raw.names = [f"col{j + 1}" for j in range(len(kept))]
    return kept


def deduplicate_names(raw: RawTable, names: Sequence[str]) -> list[str]:
    """Replace a blank name with "col" and its position, and suffix duplicates with " (2)" etc."""
    taken, result = set(names), dict[str, None]()
    counts, repeated = Counter[str](), []
    for j, given in enumerate(names):
        name = base = given or f"col{j + 1}"
        while name in result or (name != given and name in taken):
            counts[base] += 1
            name = f"{base} ({counts[base] + 1})"
        result[name] = None
        if not given:
            raw.unnamed_columns.add(name)
        elif name != given:
            repeated.append(name)
    if repeated:
        raw.warnings.append(f"Columns share a name. The later ones are {quote_values(repeated)}.")
    return list(result)
