"""Print how the rule learners of rules.yaml did at each false-alarm budget.

    snakemake --configfile benchmarks/rules.yaml -c1 -- results/rules/measures.json
    python benchmarks/rules.py

A table's counts are pooled over its test folds, and TPR within budget is
TPR × min(1, budget / FPR). Every figure is in percent, and a mean over tables.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

# A table counts at a budget below 1% only if that allows it more false alarms than this.
FALSE_ALARMS = 5
# With fewer positives, a deficit on one table is mostly noise.
POSITIVES = 100


def pooled(counts):
    """Return each method's rates on each table that is large enough for the budget."""
    keys, repeats = ["max_fpr", "dataset", "method"], counts["repeat"].nunique()
    sums = counts.groupby(keys)[["fp", "tp", "negatives", "positives"]].sum() / repeats
    sums = sums.reset_index()
    budget, fpr = sums["max_fpr"], sums["fp"] / sums["negatives"]
    within = sums["tp"] / sums["positives"] * (budget / fpr).clip(upper=1)
    large = (budget >= 0.01) | (budget * sums["negatives"] > FALSE_ALARMS)
    return sums.assign(within=100 * within, fpr=100 * fpr)[large]


def worst_deficit(rates, ours):
    """Say where `ours` does worst against the best of the other methods."""
    rates = rates[rates["positives"] >= POSITIVES]
    within = rates.pivot(index="dataset", columns="method", values="within")
    if ours not in within or within.shape[1] < 2:
        return f"No table compares {ours} with a peer."
    peers = within.drop(columns=ours)
    deficits = peers.max(axis=1) - within[ours]
    table = deficits.idxmax()
    return (
        f"{ours}'s worst deficit on {len(within)} tables with {POSITIVES} positives or more: "
        f"{deficits[table]:.1f} points, against {peers.loc[table].idxmax()} on {table}"
    )


def show(counts, predictions, ours):
    for budget, rates in pooled(counts).groupby("max_fpr"):
        means = rates.groupby("method")[["within", "fpr"]].mean()
        means = means.sort_values("within", ascending=False).rename_axis(None)
        print(f"Budget {100 * budget:g}%, {rates['dataset'].nunique()} tables")
        formats = ["{:.2f}".format, "{:.3f}".format]
        print(means.to_string(header=["TPR within budget", "FPR"], formatters=formats))
        print(worst_deficit(rates, ours), end="\n\n")
    balanced = predictions[predictions["measure"] == "balanced_accuracy"]
    means = 100 * balanced.groupby("method")["value"].mean().sort_values(ascending=False)
    print("Balanced accuracy")
    print(means.to_string(header=False, float_format="{:.2f}".format))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measures", nargs="?", type=Path, default="results/rules/measures.json")
    parser.add_argument("--ours", default="Rule", help="the method to set against the others")
    arguments = parser.parse_args()
    if not arguments.measures.is_file():
        parser.error(f"there is no {arguments.measures}. Run the study of rules.yaml first.")
    measures = json.loads(arguments.measures.read_bytes())
    show(pd.DataFrame(measures["budgets"]), pd.DataFrame(measures["predictions"]), arguments.ours)


if __name__ == "__main__":
    main()
