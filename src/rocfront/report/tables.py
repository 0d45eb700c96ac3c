"""The tables of our own results and controls."""

from typing import Any

from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.study.measures import FAIR, MEASURES
from rocfront.study.methods import CONTROL, POOLS

_FUSED = [name for pool in POOLS for name in (pool, f"{pool}-IBC")]


def held_out_table(results: Results, measure: str) -> Table:
    """Every method on every data set, with intervals."""
    groups = [[name] for name in results.datasets]
    columns = [results.title(name) for name in results.datasets]
    if len(groups) > 1:
        groups, columns = [results.datasets, *groups], ["Mean", *columns]
    table = Table(["Method", *columns], transposed_under="Data" * results.has_many)
    for method in results.methods:
        table.add(
            method, *(estimate_cell(results.mean(group, method, measure)) for group in groups)
        )
    for column in list(zip(*table.rows, strict=True))[1:]:
        best = max(column, key=lambda cell: float(cell.values[""])).text
        for cell in column:
            cell.mark = "best" if cell.text == best and len(column) > 1 else ""
    return table


def overfitting_table(results: Results) -> Table:
    table = Table(
        ["Method", "Training", "Test", "Drop", "Members used", "Passes", "Test, as a vote"]
    )
    for method in results.featured(_FUSED):
        if not results.has(results.datasets[0], method, "train_auc"):
            continue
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
        vote = estimate_cell(results.mean(results.datasets, method, FAIR))
        table.add(method, train, test, estimate_cell(drop), members, passes, vote)
    return table


def control_table(results: Results) -> Table:
    table = Table(["Method", *MEASURES])
    for method in results.featured([*_FUSED, "SVM-P"]):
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


def known_auc_table(results: Results) -> Table:
    """What each measure reports for scoring models, beside the AUC of their scores."""
    table, datasets = (
        Table(["Model", "Its scores", *MEASURES]),
        results.compared or results.datasets,
    )
    for model in results.known["method"].unique():
        table.add(
            model,
            estimate_cell(results.mean(datasets, model)),
            *(estimate_cell(results.mean(datasets, f"{model} as points", m)) for m in MEASURES),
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
