"""Finding a model's columns in a file."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa

from rocfront.errors import RocfrontError
from rocfront.messages import quote_values, suggest
from rocfront.schema.cells import as_text
from rocfront.schema.file_layout import FileLayout, match_names
from rocfront.schema.parsing.categories import canonical_label, hashed_name
from rocfront.schema.parsing.missing import mask_missing_numeric
from rocfront.schema.raw_table import RawTable
from rocfront.schema.schema import Schema


def locate_columns(
    raw: RawTable,
    columns: Schema,
    used: Iterable[int],
    optional: Iterable[int] = (),
    hidden: Collection[int] = (),
) -> dict[int, int]:
    """Return the index in `raw` of each column `used`, and of each `optional` one that it has.

    Columns are matched by name, or else by position. `hidden` are indices in `raw` to pass over.
    """
    used, layout = list(used), columns.layout
    features = [str(name) for name in columns.names]
    wanted = {j: features[j] for j in (*used, *optional)}
    if raw.format == "LIBSVM" and layout is not None and layout.target == "label":
        _add_omitted_columns(raw, wanted.values())
    visible = [j for j in range(len(raw.names)) if j not in hidden]
    present = [raw.names[j] for j in visible]
    known = {*features, *(() if layout is None else layout.names)}
    if layout is None:
        named = columns.named and not all(isinstance(name, int) for name in columns.names)
    else:
        named = layout.named
    found = match_names(features, present, known)
    if raw.has_header or layout is None:
        for name in (features[j] for j in used):
            if f"{name} (2)" in present and f"{name} (2)" not in known:
                raise RocfrontError(f"Several columns are named {name!r}. Rename all but one.")
        lacking = [features[j] for j in used if features[j] not in found]
        by_position = layout is None and len(found) < len(features) == len(present)
        by_name = named or (bool(found) and not by_position)
        if by_name and lacking:
            hint = suggest(lacking[0], [name for name in present if name not in known])
            raise RocfrontError(
                f"The file lacks the training column{'s' * (len(lacking) > 1)} "
                f"{quote_values(lacking)}. "
                + (hint if hint.startswith("Did") else "Give every column that the model uses.")
            )
        if by_name:
            return {j: visible[found[name]] for j, name in wanted.items() if name in found}
    order = _order_by_position(raw, visible, features, layout)
    index = dict(zip(order, visible, strict=True))
    if lacking := [features[j] for j in used if features[j] not in index]:
        raise RocfrontError(
            f"The training file had no column {quote_values(lacking)}, so it cannot be matched by "
            "position. Add a header with the columns' names."
        )
    return {j: index[name] for j, name in wanted.items() if name in index}


def _add_omitted_columns(raw: RawTable, names: Iterable[str]) -> None:
    """LIBSVM omits zeros, so a few rows need not reach the last training index."""
    present = set(raw.names)
    for name in names:
        if name not in present and name.startswith("col"):
            raw.names.append(name)
            raw.columns.append(pa.array(np.zeros(len(raw.line_numbers))))


def _order_by_position(
    raw: RawTable, visible: list[int], features: list[str], layout: FileLayout | None
) -> Sequence[str]:
    if layout is None:
        if len(visible) != len(features):
            raise RocfrontError(
                f"The model was fitted on {len(features)} columns without names, and the file has "
                f"{len(visible)}. Give just those columns in their order, or name them "
                f"{features[0]} to {features[-1]}."
            )
        return features
    order = layout.order_of(len(visible), features)
    if order is None:
        raise RocfrontError(
            f"The file has {len(visible)} columns to match by position, and the training file had "
            f"{len(layout.names)} with the target. Give those in their order, with or without the "
            "target, or add a header with their names."
        )
    if layout.target in order[:-1]:
        _check_target_position(raw, visible[order.index(layout.target)], layout.labels)
    return order


def _check_target_position(raw: RawTable, j: int, labels: Sequence[str]) -> None:
    """Reject a file that has the training file's width, but no label in the target's position."""
    cells = mask_missing_numeric(as_text(raw.columns[j][:1000]), None)
    values = [canonical_label(cell) for cell in cells.drop_null().to_pylist()]
    known = set(map(canonical_label, labels))
    if values and known.isdisjoint([*values, *map(hashed_name, values)]):
        raise RocfrontError(
            f"Column {j + 1} held the target in training, but here holds "
            f"{quote_values(values, 3)}. Give the training columns in their order, with the target "
            "blank or left out."
        )
