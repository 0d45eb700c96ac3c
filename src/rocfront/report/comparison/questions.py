"""Does IBC beat its pool, and does a pool beat random subspaces? Also on large data sets alone."""

from rocfront.report.comparison.ranking import compare, datasets_needed
from rocfront.report.comparison.tables import PAIR_COLUMNS, pair_cells, verdict_cell
from rocfront.report.contents import fusion_pairs, subspace_pairs
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.study.measures import FAIR

LARGE = 2000
"""The rows from which a data set counts as large."""


def question_tables(results: Results, rows: dict[str, int]) -> dict[str, Table]:
    """Return a table for each question that the methods allow. `rows` has each data set's size."""
    scopes = {"All": results.datasets}
    large = [name for name in results.datasets if rows[name] >= LARGE]
    if 0 < len(large) < len(results.datasets):
        scopes[f"{LARGE:,} rows or more"] = large
    families = {
        "ibc_against_pool": fusion_pairs(results.described),
        "pool_against_subspaces": subspace_pairs(results.described),
    }
    return {name: _table(results, pairs, scopes) for name, pairs in families.items() if pairs}


def _table(results: Results, family: list[tuple[str, str]], scopes: dict[str, list[str]]) -> Table:
    table = Table(["Data sets", "Difference", "Verdict", *PAIR_COLUMNS, "Final points"], labels=3)
    for scope, datasets in scopes.items():
        test = "Wilcoxon" if len(datasets) >= datasets_needed(len(family)) else "folds"
        values: dict[str, float | str] = {"": scope, "count": len(datasets), "judged by": test}
        heading = Cell(scope, f"{len(datasets)}, judged by {test}", values)
        for pair in compare(results, family, datasets, FAIR):
            difference = f"{pair.method} minus {pair.rival}"
            final = estimate_cell(results.gain(datasets, pair.method, pair.rival, "auc"), True, 2)
            table.add(heading, difference, verdict_cell(pair), *pair_cells(pair), final)
    return table
