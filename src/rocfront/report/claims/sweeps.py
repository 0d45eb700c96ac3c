"""The quantities that test the claims about Figure 5's budgets."""

import numpy as np
import pandas as pd

from rocfront.report.intervals import Estimate
from rocfront.report.results import COUNTERPARTS, Results


def by_budget(results: Results, method: str, measure: str) -> pd.DataFrame:
    """Return percent AUC, with a row per budget and a column per fold."""
    rows = results.sweep[results.sweep["method"] == method]
    if measure not in set(rows["measure"]):
        measure = COUNTERPARTS[measure]
    rows = rows[rows["measure"] == measure]
    return 100 * rows.pivot_table("value", ["population", "generations"], "fold")


def lead(results: Results, method: str, rival: str, measure: str, confidence: float) -> Estimate:
    """Return one method minus another, over all budgets."""
    gaps = by_budget(results, method, measure) - by_budget(results, rival, measure)
    return results.estimate([gaps.mean().to_numpy()], confidence)


def late_minus_early(results: Results, measure: str, confidence: float) -> Estimate:
    """Return GP-IBC in the later half of the generations minus the earlier half."""
    settings = results.config["sweeps"]
    steps = sorted(set(settings["generations"]))
    runs = by_budget(results, "GP-IBC", measure).loc[settings["fixed_population"]].loc[steps]
    half = len(steps) // 2
    return results.estimate([runs.iloc[-half:].mean() - runs.iloc[:half].mean()], confidence)


def correlation_gap(results: Results, measure: str, confidence: float) -> Estimate:
    """Return the correlation of L with L-IBC over the budgets, minus that of GP with GP-IBC."""
    with np.errstate(invalid="ignore", divide="ignore"):
        linear, tree = (
            by_budget(results, pool, measure).corrwith(by_budget(results, f"{pool}-IBC", measure))
            for pool in ("L", "GP")
        )
    return results.estimate([linear.fillna(0) - tree.fillna(0)], confidence).clipped(-2, 2)
