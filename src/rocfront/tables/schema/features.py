"""Giving each column of a training table its type, and dropping those that are no features."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.grid import Cells, Grid, as_text, flags, is_text, listed, matches
from rocfront.tables.options import Options
from rocfront.tables.schema import dates, identifiers
from rocfront.tables.schema.categories import categorise, merge_spellings
from rocfront.tables.schema.missing import text_markers, without_gaps
from rocfront.tables.schema.quantities import (
    Quantity,
    moments,
    parse_quantity,
    proved_mark,
    proved_order,
    refuse_cell,
    settle,
)

_UNITS = {"date": "days since 1970-01-01", "time": "hours since midnight"}


@dataclass
class Features:
    """The typed columns, how each was read, and why the others were dropped."""

    values: dict[str, Any] = field(default_factory=dict)
    treatments: dict[str, dict[str, Any]] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    decimal: str | None = None
    dayfirst: bool | None = None

    def add(self, name: str, values: Any, kind: str, **treatment: Any) -> None:
        """Record a column."""
        self.values[name] = values
        self.treatments[name] = {"name": name, "type": kind, **treatment}


def read_features(grid: Grid, reserved: set[int], options: Options) -> Features:
    """Type every column but the `reserved` ones."""
    drop, keep, categorical = (
        {grid.find(column, f"the option `{option}`") for column in getattr(options, option)}
        for option in ("drop", "keep", "categorical")
    )
    if both := sorted(drop & (keep | categorical | reserved)):
        raise RocfrontError(
            f"Column {grid.names[both[0]]!r} is in the option `drop`, but is also the target, the "
            "group, or in `keep` or `categorical`. Name it in one place only."
        )
    keep |= categorical
    found = Features()
    quantities, timed = {}, {}
    for j, (name, cells) in enumerate(zip(grid.names, grid.columns, strict=True)):
        if j in reserved:
            continue
        why = "the option `drop` names it" if j in drop else None
        if j not in keep:
            why = why or grid.excluded.get(name) or identifiers.named_id(name, cells)
        if why:
            found.dropped[name] = why
        elif j in categorical or grid.declared.get(name) == "category":
            _add_text(found, grid, j, options, j in keep)
        elif kind := _moment_kind(cells, options):
            timed[name] = kind, without_gaps(cells, options.missing)
        elif quantity := _quantity(grid, j, options, j in keep):
            quantities[j] = quantity
        else:
            _add_text(found, grid, j, options, j in keep)
    found.decimal = proved_mark(grid, list(quantities.values()), options)
    only = len(quantities) + len(timed) + len(found.values) == 1
    for j, quantity in quantities.items():
        values = settle(grid, quantity, found.decimal, options)
        if (
            j not in keep
            and not only
            and (why := identifiers.numeric_id(grid, quantity.name, values))
        ):
            found.dropped[quantity.name] = why
        else:
            found.add(quantity.name, values, "number", percent=quantity.parsed.percent is not None)
    found.dayfirst = proved_order([cells for _, cells in timed.values()], options)
    for name, (kind, cells) in timed.items():
        found.add(name, moments(grid, name, cells, kind, found.dayfirst), kind)
        grid.notes.append(f"Column {name!r} holds {kind}s, read as {_UNITS[kind]}.")
    _note_numbers(grid, list(quantities.values()), found.decimal)
    found.values = {name: found.values[name] for name in grid.names if name in found.values}
    found.dropped = {name: found.dropped[name] for name in grid.names if name in found.dropped}
    return found


def _moment_kind(cells: Cells, options: Options) -> str | None:
    if not is_text(cells):
        return None
    sample = without_gaps(cells[:200], options.missing).drop_null()
    if not len(sample):
        sample = without_gaps(cells, options.missing).drop_null()[:200]
    if not any(map(dates.is_moment, sample[:10].to_pylist())):
        return None
    if matches(sample, dates.DATE).mean() >= 0.8:
        dated = np.isfinite(dates.days(sample, True)) | np.isfinite(dates.days(sample, False))
        return "date" if dated.mean() >= 0.7 else None
    timed = (
        matches(sample, dates.TIME).mean() >= 0.8 and np.isfinite(dates.hours(sample)).mean() >= 0.8
    )
    return "time" if timed else None


def _quantity(grid: Grid, j: int, options: Options, kept: bool) -> Quantity | None:
    """Return a column as numbers, or None if it is text. Refuse numbers with stray words."""
    quantity = parse_quantity(grid, j, options.missing)
    name, cells, parsed = quantity.name, quantity.cells, quantity.parsed
    strays, declared = quantity.strays, grid.declared.get(name) == "number"
    if not strays.any():
        if declared or not is_text(cells):
            return quantity
        if not parsed.present.any():
            words = categorise(cells, text_markers(cells, options.missing)).categories
            return None if len(words) else quantity
        if not kept and _zero_padded(cells[:200].filter(parsed.present[:200])):
            grid.notes.append(
                f"Column {name!r} has leading zeros, so it was read as codes. The option `keep` "
                "reads it as numbers."
            )
            return None
        return quantity
    share = parsed.numeric.sum() / parsed.present.sum()
    if share < 0.5 and not declared and not _many_numbers(quantity):
        return None
    words = pc.unique(cells.filter(strays))
    few_words = len(words) <= 5 or share >= 0.95
    if declared or (
        few_words and (_many_numbers(quantity) or share >= 0.95 or _fractions(quantity))
    ):
        trouble = (
            f"but otherwise holds numbers. Correct it, list {listed(words[:6].to_pylist())} in the "
            "option `missing`, or name the column in the option `categorical` or `drop`."
        )
        refuse_cell(grid, name, cells, strays, trouble)
    if share >= 0.5:
        grid.warnings.append(
            f"Column {name!r} mixes numbers with {listed(words[:3].to_pylist())}, so it was read "
            "as text. If those mean missing, list them in the option `missing`."
        )
    return None


def _many_numbers(quantity: Quantity) -> bool:
    return bool(pc.count_distinct(quantity.cells.filter(quantity.parsed.numeric)).as_py() > 10)


def _fractions(quantity: Quantity) -> bool:
    return any(
        (values % 1 > 0).any() for values in map(np.nan_to_num, quantity.parsed.readings.values())
    )


def _zero_padded(sample: Cells) -> bool:
    if not flags(pc.starts_with(sample, "0")).any() or not matches(sample, r"\d{4,}").all():
        return False
    return bool(pc.count_distinct(pc.utf8_length(sample)).as_py() == 1)


def _add_text(found: Features, grid: Grid, j: int, options: Options, kept: bool) -> None:
    name, cells = grid.names[j], as_text(grid.columns[j])
    declared = grid.declared.get(name) == "category"
    if declared and grid.format != "Parquet":
        markers: tuple[str, ...] = ("?", "<null>", *(options.missing or ()))
    else:
        markers = text_markers(cells, options.missing)
    written = categorise(cells, markers)
    if not kept and not declared and (why := identifiers.textual_id(grid, name, written)):
        found.dropped[name] = why
        return
    column: pd.Categorical = written if declared else merge_spellings(written)
    if len(column.categories) > limits.CATEGORIES:
        raise RocfrontError(
            f"Column {name!r} has {len(column.categories):,} categories, and the limit is "
            f"{limits.CATEGORIES:,}. Group them, or name the column in the option `drop`."
        )
    if len(column.categories) < len(written.categories):
        grid.notes.append(f"In column {name!r}, words that differ only in case count as one.")
    if options.missing is None and not declared and pc.any(pc.equal(cells, "NA")).as_py():
        meaning = "missing" if "NA" in markers else "a category, like the other codes"
        grid.notes.append(
            f"In column {name!r}, 'NA' is {meaning}. The option `missing` sets such words."
        )
    found.add(
        name, column, "category", markers=list(markers), categories=column.categories.tolist()
    )


def _note_numbers(grid: Grid, quantities: list[Quantity], decimal: str | None) -> None:
    if decimal == ",":
        grid.notes.append("The decimal mark is a comma.")
    if names := [q.name for q in quantities if q.parsed.percent is not None]:
        grid.notes.append(f"Percentages were read as fractions (5% is 0.05) in {listed(names)}.")
    if names := [q.name for q in quantities if q.parsed.currencies]:
        grid.notes.append(f"A currency sign was left out in {listed(names)}.")
    if decimal and (
        names := [
            q.name for q in quantities if len(q.parsed.marks) == 2 and q.parsed.doubtful.any()
        ]
    ):
        grid.notes.append(
            f"Numbers like 1,234 or 1.234 in {listed(names)} were read with the decimal mark "
            f"{decimal!r}. The option `decimal` sets it."
        )
