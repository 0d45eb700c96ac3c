"""The paper's four tables with our values beside them, and the tables that go with them."""

from typing import Any

from rocfront.assessment.intervals import Estimate
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table
from rocfront.report.wording import interval, number
from rocfront.study.measures import MEASURES
from rocfront.study.methods import CONTROL, POOLS

_FUSED = [name for pool in POOLS for name in (pool, f"{pool}-IBC")]
_PAPER = {
    1: ["single", "SVM-P", "L-IBC", "GP-IBC"],
    2: ["L", "L-IBC", "GP", "GP-IBC"],
    3: ["GP-IBC", "LRS-IBC"],
}


def paper_tables(results: Results) -> dict[str, Table]:
    """Return Tables 1 to 4, or nothing if none of the paper's data sets ran."""
    if not results.compared:
        return {}
    tables = {}
    for index, methods in _PAPER.items():
        table = tables[f"table{index}"] = Table(
            ["Data", "Method", "Published", *MEASURES], labels=2
        )
        for name in results.in_paper:
            for method in methods:
                table.add(
                    _dataset(results, name),
                    "Best single (quoted)" if method == "single" else method,
                    _published(results, index, name, method),
                    *(_spread(results, name, method, measure) for measure in MEASURES),
                )
    tables["table4"] = Table(
        ["Data", "Curve", "Published", "Final vertices", "Stored points"], labels=2
    )
    for name in results.in_paper:
        for curve, method, measures in [
            ("GP-IBC", "GP-IBC", ["auc", "auc_stored_front"]),
            ("Its convex hull", "GP-IBC-hull", ["auc_hull", "auc_stored_hull"]),
        ]:
            ours = [_spread(results, name, "GP-IBC", measure) for measure in measures]
            tables["table4"].add(
                _dataset(results, name), curve, _published(results, 4, name, method), *ours
            )
    return tables


def held_out_table(results: Results, measure: str) -> Table:
    """Every method on every data set, with intervals."""
    groups = [[name] for name in results.datasets]
    columns = [results.title(name) for name in results.datasets]
    if len(groups) > 1:
        groups, columns = [results.datasets, *groups], ["Mean", *columns]
    table = Table(["Method", *columns])
    for method in results.methods:
        table.add(
            method, *(estimate_cell(results.mean(group, method, measure)) for group in groups)
        )
    return table


def overfitting_table(results: Results) -> Table:
    table = Table(["Method", "Training", "Test", "Drop", "Members used", "Passes"])
    for method in _FUSED:
        drop = results.estimate(
            results.values(name, method, "train_auc") - results.values(name, method)
            for name in results.datasets
        )
        train, test, members, passes = (
            estimate_cell(results.mean(results.datasets, method, measure))
            if results.has(results.datasets[0], method, measure)
            else Cell()
            for measure in ("train_auc", "auc", "members", "passes")
        )
        table.add(method, train, test, estimate_cell(drop), members, passes)
    return table


def control_table(results: Results) -> Table:
    table = Table(["Method", *MEASURES])
    for method in [*_FUSED, "SVM-P"]:
        table.add(
            method,
            *(
                estimate_cell(results.mean([CONTROL], method, measure))
                if results.has(CONTROL, method, measure)
                else Cell()
                for measure in MEASURES
            ),
        )
    return table


def data_table(results: Results, facts: list[dict[str, Any]]) -> Table:
    keys = ["rows", "features", "positives", "missing_cells", "duplicate_rows"]
    table = Table(
        ["Data", "Positive class", *(k.replace("_", " ").capitalize() for k in keys)], labels=2
    )
    for fact in facts:
        name = fact["dataset"]
        counts = (Cell(f"{fact[key]:,}", values={"": fact[key]}) for key in keys)
        table.add(results.title(name), results.study["entries"][name]["meaning"], *counts)
    return table


def estimate_cell(found: Estimate, signed: bool = False, digits: int = 1) -> Cell:
    values: dict[str, float | str] = {"": found.mean, "low": found.low, "high": found.high}
    return Cell(number(found.mean, digits, signed), interval(found, digits, signed), values)


def _dataset(results: Results, name: str) -> Cell:
    why = ""
    if name not in results.datasets:
        why = "not in this study" if name not in results.study["entries"] else "missing"
        why = "withdrawn; needs your own copy" if name == "pima" else why
    return Cell(results.title(name), why, {"": results.title(name)})


def _published(results: Results, table: int, dataset: str, method: str) -> Cell:
    row = results.published(table, dataset, method)
    assert row
    spread = row["sd"] and f"± {row['sd']}"
    return Cell(f"{row['percent']} {spread}".strip(), values={"": row["percent"], "sd": row["sd"]})


def _spread(results: Results, dataset: str, method: str, measure: str) -> Cell:
    """The mean and standard deviation over folds, as the paper gives them."""
    if not results.has(dataset, method, measure):
        return Cell()
    values = results.values(dataset, method, measure)
    found, deviation = results.estimate([values]), float(values.std(ddof=1))
    return Cell(
        f"{found.mean:.2f} ± {deviation:.2f}",
        values={"": found.mean, "sd": deviation, "low": found.low, "high": found.high},
    )
