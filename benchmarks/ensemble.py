"""Print how the ensemble and CatBoost did on the tables of the suite.

    snakemake -c2 results/ensemble/measures.json --configfile benchmarks/ensemble.yaml
    python benchmarks/ensemble.py

One half of the tables guided the ensemble's design, and the other confirms it.
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from rules import pooled
from scipy import stats
from suite import DESIGN_HALF, OTHER_HALF, SUITE

OURS, RIVAL = "Ensemble", "CatBoost"
BUDGETS = (0.01, 0.05)


def by_table(measures):
    """Return each measure in percent, with a row for each table and a column for each method."""
    auc = pd.DataFrame(measures["study"]).query("measure == 'auc'")
    tables = {"AUC": 100 * auc.pivot_table("value", "dataset", "method")}
    rates = pooled(pd.DataFrame(measures["budgets"]))
    for budget in BUDGETS:
        own = rates[rates["max_fpr"] == budget]
        tables[f"TPR within {budget:.0%}"] = own.pivot_table("within", "dataset", "method")
        tables[f"FPR at {budget:.0%}"] = own.pivot_table("fpr", "dataset", "method")
    return tables


def summary(table):
    lead = (table[OURS] - table[RIVAL]).loc[SUITE]
    low, high = stats.ttest_1samp(lead, 0).confidence_interval()
    return {
        **table.loc[SUITE, [OURS, RIVAL]].mean(),
        "lead": lead.mean(),
        "95% from": low,
        "to": high,
        "median lead": lead.median(),
        "design half": lead[DESIGN_HALF].mean(),
        "other half": lead[OTHER_HALF].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measures", nargs="?", type=Path, default="results/ensemble/measures.json")
    arguments = parser.parse_args()
    if not arguments.measures.is_file():
        parser.error(f"there is no {arguments.measures}. Run the study of ensemble.yaml first.")
    tables = by_table(json.loads(arguments.measures.read_bytes()))
    means = pd.DataFrame({name: summary(table) for name, table in tables.items()}).T
    print(means.round(2).to_string(), end="\n\n")
    print(f"{OURS} less {RIVAL}")
    leads = pd.DataFrame({name: table[OURS] - table[RIVAL] for name, table in tables.items()})
    print(leads.sort_values("AUC").round(2).to_string())


if __name__ == "__main__":
    main()
