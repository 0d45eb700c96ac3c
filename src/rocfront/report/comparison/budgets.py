"""What each method achieves on test rows with thresholds that were fixed on training rows."""

import numpy as np
import pandas as pd

from rocfront.messages import counted
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell, number_cell

MIN_FALSE_ALARMS = 5
"""A data set enters a mean if the budget allows it this many."""

_RATES = {
    "tpr_within_budget": ("TPR within budget", 1),
    "tpr": ("TPR", 1),
    "fpr": ("FPR spent", 2),
    "optimistic_tpr": ("Optimistic TPR", 1),
}


def by_dataset(counts: pd.DataFrame) -> pd.DataFrame:
    """Return rates in percent for each data set, method and budget, as means over the repeats.

    A repeat's test folds are pooled first, because one fold has too few negatives for a low rate.
    """
    keys = ["dataset", "method", "max_fpr"]
    totals = ["fp", "tp", "negatives", "positives", "optimistic_tp"]
    if counts.empty:
        return pd.DataFrame(columns=[*keys, "in_mean"])
    pooled = counts.groupby([*keys, "repeat"], sort=False)[totals].sum().reset_index()
    tpr, fpr = pooled["tp"] / pooled["positives"], pooled["fp"] / pooled["negatives"]
    rates = pooled[[*keys, "negatives"]].assign(
        # Dropping alarms at random until the budget is met scales both rates alike.
        tpr_within_budget=100 * tpr * pooled["max_fpr"] / np.maximum(fpr, pooled["max_fpr"]),
        tpr=100 * tpr,
        fpr=100 * fpr,
        optimistic_tpr=100 * pooled["optimistic_tp"] / pooled["positives"],
    )
    rates.loc[fpr == 0, "tpr_within_budget"] = rates["tpr"]
    means = rates.groupby(keys, sort=False).mean().round(6).reset_index()
    enough = (means["negatives"] * means["max_fpr"]).round(9) >= MIN_FALSE_ALARMS
    return means.astype({"negatives": int}).assign(in_mean=np.where(enough, "yes", "no"))


def budget_table(results: Results, rates: pd.DataFrame) -> Table:
    """Return the means over the data sets that have enough negatives, for each budget with any."""
    table = Table(
        ["FPR budget", "Method", *(title for title, _ in _RATES.values())], labels=2, grouped=True
    )
    for budget, rows in rates[rates["in_mean"] == "yes"].groupby("max_fpr"):
        count, percent = rows["dataset"].nunique(), 100 * rows["max_fpr"].iloc[0]
        heading = Cell(
            f"{percent:g}%", counted(count, "data set"), {"": 100 * budget, "data sets": count}
        )
        means = rows.groupby("method")[list(_RATES)].mean()
        best = means["tpr_within_budget"].max()
        for method in (method for method in results.methods if method in means.index):
            cells = [
                number_cell(means.at[method, key], digits) for key, (_, digits) in _RATES.items()
            ]
            cells[0].mark = "best" if cells[0].values[""] == best else ""
            table.add(heading, method, *cells)
    return table


def unmeasured(rates: pd.DataFrame) -> list[str]:
    """Return the budgets for which no data set has enough negatives, in percent."""
    measured = set(rates.loc[rates["in_mean"] == "yes", "max_fpr"])
    return [f"{100 * budget:g}%" for budget in sorted(set(rates["max_fpr"]) - measured)]


def prediction_table(results: Results) -> Table:
    """Return the quality of `predict` and `predict_proba`, for the models that have them."""
    table = Table(["Method", "Balanced accuracy", "Log loss"])
    found = dict(list(results.predictions.groupby(["method", "measure"])))

    def cell(method: str, measure: str, scale: int, digits: int) -> Cell:
        if (method, measure) not in found:
            return estimate_cell(None)
        samples = (
            scale * values for _, values in found[method, measure].groupby("dataset")["value"]
        )
        return estimate_cell(results.estimate(samples).clipped(0, np.inf), digits=digits)

    for method in results.methods:
        table.add(method, cell(method, "balanced_accuracy", 100, 1), cell(method, "log_loss", 1, 3))
    return table
