"""The paper's Tables 1 to 4: in its own layout beside ours, and in full under every measure."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rocfront.documents import Document
from rocfront.report.readings import HULL, ScoredReadings, our_method, spread
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table
from rocfront.study.measures import FAIR, MEASURES

_COLUMNS = {
    1: ["single", "SVM-P", "L-IBC", "GP-IBC"],
    2: ["L", "L-IBC", "GP", "GP-IBC"],
    3: ["GP-IBC", "LRS-IBC"],
    4: ["GP-IBC", HULL],
}
# Columns that one script would have measured in the same way, in every table.
_KINDS = [["SVM-P"], ["L", "GP"], ["L-IBC", "GP-IBC", "LRS-IBC"], [HULL]]
_TITLES = {"single": "Best single (quoted)", HULL: "Its convex hull"}
_TABLE_4 = {
    "Final vertices": ("auc", "auc_hull"),
    "Stored points": ("auc_stored_front", "auc_stored_hull"),
    "Stored points, none dropped": ("auc_stored", ""),
    "Vote": (FAIR, ""),
    "All members": ("", "auc_members_hull"),
}

Spread = tuple[float, float]
"""A mean and a standard deviation over folds, in percent."""


class _Closest(NamedTuple):
    label: str
    optimistic: bool
    ruled_out: bool
    spread: Callable[[str, str], Spread]
    """From a data set and a published column."""


def side_by_side(
    results: Results, readings: ScoredReadings | None
) -> tuple[dict[str, Table], dict[str, list[Document]]]:
    """Return each table in the paper's layout, and which reading is closest for which columns."""
    tables = {}
    legends: dict[str, list[Document]] = {}
    for index, columns in _COLUMNS.items():
        closest: dict[str, _Closest] = {}
        legend = legends.setdefault(f"paper_table{index}", [])
        for kind in _KINDS:
            family = [name for name in columns if name in kind]
            if not family or results.lacking(map(our_method, kind)):
                continue
            found = _closest(results, readings, kind)
            closest |= dict.fromkeys(family, found)
            titles = ["its convex hull" if column == HULL else column for column in family]
            legend.append(
                {
                    "columns": titles,
                    "label": found.label,
                    "optimistic": found.optimistic,
                    "ruled_out": found.ruled_out,
                }
            )
        tables[f"paper_table{index}"] = _layout(results, index, closest)
    return tables, legends


def by_measure(results: Results) -> dict[str, Table]:
    """Return each table with a row per published cell, and a column per measure."""
    tables = {}
    for index, methods in list(_COLUMNS.items())[:3]:
        tables[f"table{index}"] = table = Table(
            ["Data", "Method", "Published", *MEASURES], labels=2
        )
        for name in results.in_paper:
            for method in methods:
                table.add(
                    _dataset(results, name),
                    _TITLES.get(method, method),
                    _published(results, index, name, method),
                    *(_measured(results, name, method, measure) for measure in MEASURES),
                )
    tables["table4"] = table = Table(["Data", "Curve", "Published", *_TABLE_4], labels=2)
    for name in results.in_paper:
        for side, method in enumerate(_COLUMNS[4]):
            table.add(
                _dataset(results, name),
                _TITLES.get(method, method),
                _published(results, 4, name, method),
                *(_measured(results, name, "GP-IBC", pair[side]) for pair in _TABLE_4.values()),
            )
    return tables


def _closest(results: Results, readings: ScoredReadings | None, family: list[str]) -> _Closest:
    if readings and family != ["SVM-P"]:
        reading = readings.closest(family)
        cell = partial(readings.cell, reading)
        return _Closest(reading.label, reading.optimistic, not reading.compatible, cell)
    measure = results.closest_measure({name: our_method(name) for name in family})
    label, optimistic = MEASURES[measure].label, MEASURES[measure].optimistic
    return _Closest(label, optimistic, False, partial(_spread, results, measure))


def _spread(results: Results, measure: str, dataset: str, column: str) -> Spread:
    return spread(results.values(dataset, our_method(column), measure))


def _layout(results: Results, index: int, closest: dict[str, _Closest]) -> Table:
    columns = _COLUMNS[index]
    table = Table(["Data", "Source", *(_TITLES.get(name, name) for name in columns)], labels=2)
    fair = partial(_spread, results, FAIR)
    ours: dict[str, dict[str, Callable[[str, str], Spread]]] = {
        "Ours, closest": {column: found.spread for column, found in closest.items()},
        "Ours, fair": dict.fromkeys(closest.keys() - {HULL}, fair),
    }
    for name in results.in_paper:
        heading = _dataset(results, name)
        table.add(heading, "Published", *(_published(results, index, name, c) for c in columns))
        for source, spreads in ours.items() if name in results.compared else ():
            cells = (_cell(*spreads[c](name, c)) if c in spreads else Cell() for c in columns)
            table.add(heading, source, *cells)
    if len(results.compared) > 1:
        heading = Cell("Mean", f"of the {len(results.compared)} that ran", {"": "Mean"})
        published = (
            [_published(results, index, name, c).values[""] for name in results.compared]
            for c in columns
        )
        table.add(heading, "Published", *map(_mean, published))
        for source, spreads in ours.items():
            means = (
                [spreads[c](name, c)[0] for name in results.compared if c in spreads]
                for c in columns
            )
            table.add(heading, source, *map(_mean, means))
    return table


def _mean(values: list[float] | list[float | str]) -> Cell:
    if not values:
        return Cell()
    mean = float(np.mean([float(value) for value in values]))
    return Cell(f"{mean:.2f}", values={"": mean})


def _cell(mean: float, deviation: float) -> Cell:
    return Cell(f"{mean:.2f} ± {deviation:.2f}", values={"": mean, "sd": deviation})


def _dataset(results: Results, name: str) -> Cell:
    why = ""
    if name not in results.datasets:
        why = "not in this study" if name not in results.study["entries"] else "missing"
        why = "withdrawn; needs your own copy" if name == "pima" else why
    return Cell(results.title(name), why, {"": results.title(name)})


def _published(results: Results, table: int, dataset: str, method: str) -> Cell:
    row = results.published(table, dataset, method)
    spread = row["sd"] and f"± {row['sd']}"
    return Cell(f"{row['percent']} {spread}".strip(), values={"": row["percent"], "sd": row["sd"]})


def _measured(results: Results, dataset: str, method: str, measure: str) -> Cell:
    """The mean and standard deviation over folds, as the paper gives them."""
    if not results.has(dataset, method, measure):
        return Cell()
    cell, found = (
        _cell(*_spread(results, measure, dataset, method)),
        results.mean([dataset], method, measure),
    )
    cell.values |= {"low": found.low, "high": found.high}
    return cell
