"""The tables that compare the study's methods."""

from functools import partial
from typing import Any

import pandas as pd

from rocfront.arrays import Floats
from rocfront.report.comparison.ranking import (
    Pair,
    Ranking,
    compare,
    datasets_needed,
    signed_rank_tests,
)
from rocfront.report.contents import (
    ablation_pairs,
    fusion_pairs,
    model_pairs,
    operator_pairs,
    subspace_pairs,
)
from rocfront.report.intervals import independent_mean
from rocfront.report.results import Results
from rocfront.report.table import (
    Cell,
    Table,
    datasets_cell,
    estimate_cell,
    number_cell,
    p_cell,
    share_cell,
)
from rocfront.study.measures import FAIR
from rocfront.study.methods import POOLS

_FUSED = [name for pool in POOLS for name in (pool, f"{pool}-IBC")]
_PAIR_COLUMNS = [
    "Wins",
    "Ties",
    "Losses",
    "Over data sets",
    "p, Wilcoxon",
    "Over folds",
    "p, folds",
]
_SIGNS = {1: ("ahead", "▲ ", "yes"), 0: ("not told apart", "", ""), -1: ("behind", "▼ ", "no")}
LARGE = 2000
"""The rows from which a data set counts as large."""


def held_out_table(results: Results, measure: str) -> Table:
    """Every method on every data set, with intervals."""
    groups = [[name] for name in results.datasets]
    columns = [results.title(name) for name in results.datasets]
    if len(groups) > 1:
        groups, columns = [results.datasets, *groups], ["Mean", *columns]
    table = Table(["Method", *columns], transposed_under="Data" if results.has_many else "")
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


def ranking_tables(ranking: Ranking) -> dict[str, Table]:
    made = {"ranks": _ranks(ranking)}
    if ranking.pairs:
        made |= {"wins": _wins(ranking), "pairs": _pairs(ranking)}
    return made


def _verdict_cell(pair: Pair) -> Cell:
    words, _, mark = _SIGNS[pair.sign]
    return Cell(words, values={"": words}, mark=mark)


def _pair_cells(pair: Pair) -> list[Cell]:
    """Return the cells of `_PAIR_COLUMNS`. One data set leaves those over data sets empty."""
    p_across = p_cell(pair.p_datasets if pair.over_datasets else None)
    across = estimate_cell(pair.over_datasets, True, 2), p_across
    counts = (number_cell(n, 0) for n in (pair.wins, pair.ties, pair.losses))
    return [*counts, *across, estimate_cell(pair.over_folds, True, 2), p_cell(pair.p_folds)]


def _ranks(ranking: Ranking) -> Table:
    table = Table(["Method", "Mean rank", "Mean AUC", "Best on", "Against the leader"])
    for method in ranking.order:
        pair = ranking.pairs.get((method, ranking.leader))
        table.add(
            method,
            number_cell(ranking.ranks[method], 2),
            number_cell(ranking.means[method], 2),
            number_cell(ranking.firsts[method], 0),
            _verdict_cell(pair) if pair else "leader",
        )
    return table


def _wins(ranking: Ranking) -> Table:
    def cell(pair: Pair | None) -> Cell:
        if pair is None:
            return Cell(values=dict.fromkeys(["wins", "ties", "losses"], ""))
        _, arrow, mark = _SIGNS[pair.sign]
        return Cell(
            f"{arrow}{pair.wins}–{pair.ties}–{pair.losses}",
            values={"wins": pair.wins, "ties": pair.ties, "losses": pair.losses},
            mark=mark,
        )

    table = Table(["Method", *ranking.order])
    for method in ranking.order:
        table.add(method, *(cell(ranking.pairs.get((method, rival))) for rival in ranking.order))
    return table


def _pairs(ranking: Ranking) -> Table:
    table = Table(["Method", "Rival", "Verdict", *_PAIR_COLUMNS], labels=3, grouped=True)
    for place, method in enumerate(ranking.order):
        for pair in ranking.against(method)[place:]:
            table.add(method, pair.rival, _verdict_cell(pair), *_pair_cells(pair))
    return table


def question_tables(results: Results, rows: dict[str, int]) -> dict[str, Table]:
    """Return a table for each question that the methods allow. `rows` has each data set's size."""
    scopes = {"All": results.datasets}
    large = [name for name in results.datasets if rows[name] >= LARGE]
    if 0 < len(large) < len(results.datasets):
        scopes[f"{LARGE:,} rows or more"] = large
    families = {
        "ibc_against_pool": fusion_pairs(results.described),
        "operators": operator_pairs(results.described),
        "pool_against_subspaces": subspace_pairs(results.described),
    }
    return {name: _table(results, pairs, scopes) for name, pairs in families.items() if pairs}


def _table(results: Results, family: list[tuple[str, str]], scopes: dict[str, list[str]]) -> Table:
    table = Table(
        ["Data sets", "Difference", "Verdict", *_PAIR_COLUMNS, "Final points"],
        labels=3,
        grouped=True,
    )
    for scope, datasets in scopes.items():
        test = "Wilcoxon" if len(datasets) >= datasets_needed(len(family)) else "folds"
        values: dict[str, float | str] = {"": scope, "count": len(datasets), "judged by": test}
        heading = Cell(scope, f"{len(datasets)}, judged by {test}", values)
        for pair in compare(results, family, datasets, FAIR):
            difference = f"{pair.method} minus {pair.rival}"
            final = estimate_cell(results.gain(datasets, pair.method, pair.rival, "auc"), True, 2)
            table.add(heading, difference, _verdict_cell(pair), *_pair_cells(pair), final)
    return table


def deployed_table(results: Results, rates: pd.DataFrame) -> Table:
    """Compare methods through the points that training fixed, over data sets.

    `rates` is the result of `budgets.by_dataset`.
    """
    table = Table(
        ["Measure", "Difference", "Points", "Wins", "Losses", "p, Wilcoxon", "FPR", "Rival's FPR"],
        labels=2,
        grouped=True,
    )
    family = fusion_pairs(results.described) + operator_pairs(results.described)

    def add_block(measure: str, values: pd.DataFrame, spent: pd.DataFrame | None) -> None:
        """Both frames have a row for each data set and a column for each method."""
        tests = signed_rank_tests([values[method] - values[rival] for method, rival in family])
        for pair, test in zip(family, tests, strict=True):
            rates_spent = [
                estimate_cell(None) if spent is None else _mean_cell(spent[method].to_numpy())
                for method in pair
            ]
            table.add(
                datasets_cell(measure, len(values)),
                " minus ".join(pair),
                _mean_cell(test.gaps, signed=True),
                number_cell(test.wins, 0),
                number_cell(test.losses, 0),
                p_cell(test.p_value if len(values) > 1 else None),
                *rates_spent,
            )

    means = {
        method: [results.values(name, method).mean() for name in results.datasets]
        for method in results.methods
    }
    add_block("AUC through the final points", pd.DataFrame(means), None)
    for budget, rows in rates[rates["in_mean"] == "yes"].groupby("max_fpr"):
        wide = rows.pivot(index="dataset", columns="method", values=["tpr_within_budget", "fpr"])
        add_block(f"TPR within a {100 * budget:g}% budget", wide["tpr_within_budget"], wide["fpr"])
    return table


def _mean_cell(by_dataset: Floats, signed: bool = False) -> Cell:
    """Return a mean, with its interval over the data sets if there are several."""
    if len(by_dataset) == 1:
        return number_cell(by_dataset[0], 2, signed)
    found = independent_mean(by_dataset).clipped(-100 if signed else 0, 100)
    return estimate_cell(found, signed, 2)


def _differences_table(
    results: Results, pairs: list[tuple[str, str]], measures: dict[str, str]
) -> Table:
    """Paired differences, as means over the data sets. `measures` has each column's measure."""
    table = Table(["Difference", *measures, "Ahead on"])
    for method, rival in pairs:
        gain = partial(results.gain, method=method, rival=rival)
        ahead = sum(gain([name], measure=measures["AUC"]).mean > 0 for name in results.datasets)
        table.add(
            f"{method} minus {rival}",
            *(
                estimate_cell(gain(results.datasets, measure=m), signed=True)
                for m in measures.values()
            ),
            share_cell(ahead, len(results.datasets)),
        )
    return table


def difference_tables(results: Results) -> dict[str, Table]:
    pairs = model_pairs(results.described)
    changes = ablation_pairs(results.described)
    tables = {}
    if pairs:
        whole_curves = {"AUC": FAIR, "Partial AUC": "partial_auc_vote"}
        tables["differences"] = _differences_table(results, pairs, whole_curves)
    if changes:
        measures = {"AUC": "auc", "Partial AUC": "partial_auc", "AUC of the vote": FAIR}
        tables["ablations"] = _differences_table(results, changes, measures)
    return tables
