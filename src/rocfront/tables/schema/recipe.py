"""Treating a later file's columns as the training file's were."""

from typing import Any

import numpy as np
import pyarrow as pa

from rocfront.errors import RocfrontError, suggest
from rocfront.tables.grid import Grid, as_text, fold, listed
from rocfront.tables.options import Options
from rocfront.tables.schema.categories import categorise, key, respell
from rocfront.tables.schema.missing import without_gaps
from rocfront.tables.schema.quantities import (
    Quantity,
    moments,
    parse_quantity,
    proved_mark,
    proved_order,
    refuse_cell,
    settle,
)

_FIELDS = {
    "names": list,
    "named": bool,
    "target": str,
    "labels": list,
    "group": str | None,
    "columns": list,
    "missing": list | None,
    "separator": str | None,
    "decimal": str | None,
    "dayfirst": bool | None,
}


def check_recipe(recipe: Any) -> None:
    """Refuse a recipe that `read_dataset` did not write."""

    def words(items: Any) -> bool:
        return isinstance(items, list) and all(isinstance(item, str) for item in items)

    def sound(column: Any) -> bool:
        if not isinstance(column, dict) or not isinstance(column.get("name"), str):
            return False
        if column.get("type") == "category":
            return words(column.get("markers")) and words(column.get("categories"))
        return column.get("type") in ("number", "date", "time")

    if not (
        isinstance(recipe, dict)
        and all(isinstance(recipe.get(k, ...), kind) for k, kind in _FIELDS.items())
        and words(recipe["names"] + recipe["labels"] + (recipe["missing"] or []))
        and all(map(sound, recipe["columns"]))
    ):
        raise RocfrontError("The model's record of its columns is damaged. Fit the model again.")


def follow_recipe(grid: Grid, recipe: dict[str, Any], options: Options) -> dict[str, Any]:
    """Return the training columns, in their order and with their types."""
    places = _places(grid, recipe)
    missing = (*(recipe["missing"] or ()), *(options.missing or ()))
    values, quantities, timed = {}, {}, {}
    for column in recipe["columns"]:
        name, j = column["name"], places[column["name"]]
        if column["type"] == "category":
            known = column["categories"]
            markers = [*column["markers"], *missing, *({"?", "<null>"} - set(known))]
            values[name] = respell(categorise(grid.columns[j], markers), known)
        elif column["type"] == "number":
            quantities[name] = _quantity(grid, j, missing, bool(column.get("percent")))
        else:
            timed[name] = column["type"], without_gaps(as_text(grid.columns[j]), missing)
    # Training's conventions settle a doubt only in a file that is written like the training file.
    alike = grid.separator == recipe["separator"]
    mark = proved_mark(grid, list(quantities.values()), options)
    mark = mark or (recipe["decimal"] if alike else None)
    for name, quantity in quantities.items():
        values[name] = settle(grid, quantity, mark, options)
    dayfirst = proved_order([cells for _, cells in timed.values()], options)
    dayfirst = recipe["dayfirst"] if dayfirst is None and alike else dayfirst
    for name, (kind, cells) in timed.items():
        values[name] = moments(grid, name, cells, kind, dayfirst)
    return {column["name"]: values[column["name"]] for column in recipe["columns"]}


def _quantity(grid: Grid, j: int, missing: tuple[str, ...], percent: bool) -> Quantity:
    quantity = parse_quantity(grid, j, missing)
    name, cells, parsed = quantity.name, quantity.cells, quantity.parsed
    if quantity.strays.any():
        trouble = "but held numbers in training. Correct it, or list it in the option `missing`."
        refuse_cell(grid, name, cells, quantity.strays, trouble)
    if parsed.percent is not None and not percent:
        trouble = "but had no percent signs in training. Write its numbers as they were there."
        refuse_cell(grid, name, cells, parsed.percent, trouble)
    if percent and parsed.percent is None and quantity.stored is None:
        bare = parsed.numeric & (np.fmax(*map(np.abs, parsed.readings.values())) > 0)
        if bare.any():
            trouble = "but held percentages in training. Write it with a percent sign."
            refuse_cell(grid, name, cells, bare, trouble)
    return quantity


def _places(grid: Grid, recipe: dict[str, Any]) -> dict[str, int]:
    """Return where each training column is in `grid`."""
    wanted = [column["name"] for column in recipe["columns"]]
    exact = {name: j for j, name in enumerate(grid.names)}
    if grid.format == "LIBSVM" and recipe["target"] == "label":
        # The format omits zeros, so a few rows need not reach the last training index.
        for name in [name for name in wanted if name not in exact and name.startswith("col")]:
            exact[name] = len(grid.names)
            grid.names.append(name)
            grid.columns.append(pa.array(np.zeros(len(grid.lines))))
    if grid.named:
        folded: dict[str, list[int]] = {}
        for name in exact.keys() - set(recipe["names"]):
            folded.setdefault(fold(name), []).append(exact[name])
        places = {name: js[0] for name in wanted if len(js := folded.get(fold(name), [])) == 1}
        places |= exact
        absent = [name for name in wanted if name not in places]
        trained = set(recipe["names"])
        if twice := [n for n in wanted if f"{n} (2)" in exact and f"{n} (2)" not in trained]:
            raise RocfrontError(f"Several columns are named {twice[0]!r}. Rename all but one.")
        if not absent:
            return places
        if recipe["named"] or len(absent) < len(wanted):
            others = [name for name in grid.names if name not in trained]
            hint = suggest(absent[0], others)
            raise RocfrontError(
                f"The file lacks the training column {listed(absent)}. "
                + (hint if hint.startswith("Did") else "Give every column that the model uses.")
            )
    names, target = recipe["names"], recipe["target"]
    unlabelled = [name for name in names if name != target]
    for order in (names, unlabelled, wanted):
        if len(order) == len(grid.names):
            if order is names and target in names[:-1]:
                _check_target(grid, names.index(target), recipe["labels"])
            return {name: j for j, name in enumerate(order)}
    raise RocfrontError(
        f"The file has {len(grid.names)} columns to match by position, and the training file had "
        f"{len(names)} with the target. Give those in their order, with or without the target, or "
        "add a header with their names."
    )


def _check_target(grid: Grid, j: int, labels: list[str]) -> None:
    """Refuse a file that has the training width only because some other column is there."""
    cells = as_text(grid.columns[j])
    words = [key(cell) for cell in without_gaps(cells[:1000], None).drop_null().to_pylist()]
    if words and not set(map(key, labels)).intersection(words):
        raise RocfrontError(
            f"Column {j + 1} held the target in training, but here holds {listed(words, 3)}. Give "
            "the training columns in their order, with the target blank or left out."
        )
