"""Print how scorecards do on the 26 tables of the suite.

    snakemake --configfile benchmarks/scorecards.yaml --sdm conda --cores 2
    python benchmarks/scorecards.py peers
    python benchmarks/scorecards.py rates

`peers` compares the AUC and the time with FasterRisk's and OptBinning's, on the tables that the
study has finished. `rates` needs no study. It fits scorecards in three stratified folds, compares
their stated rates with the test rows', and counts the test rows whose total differs in an export.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from suite import DESIGN_HALF, OTHER_HALF, SUITE, prepared_table

import rocfront

PEERS = {"Scorecard10": "FasterRisk", "Scorecard40": "OptBinning"}
HALVES = {"all": SUITE, "design half": DESIGN_HALF, "other half": OTHER_HALF}
SIZES = (10, 40)
BUDGET = 0.05


def finished_folds(results):
    """Yield the AUC and the CPU seconds of each fold that the study has fitted."""
    for path in sorted(results.glob("datasets/*/repeat*/*/scores.json")):
        table, _, method = path.parts[-4:-1]
        y = np.load(results / "datasets" / table / "data.npz")["y"]
        folds = pd.read_csv(path.parents[1] / "splits.csv")["fold"].to_numpy()
        seconds = json.loads((results / "jobs/seconds" / table / method / "fit.json").read_bytes())
        for record in json.loads(path.read_bytes()):
            auc = roc_auc_score(y[folds == record["label"]["fold"]], record["scores"])
            yield record["label"] | {"AUC": 100 * auc, "seconds": np.mean(seconds["fit"])}


def comparison(auc, seconds, ours, peer):
    """Return the means over some tables. The standard error treats the tables as independent."""
    differences = auc[ours] - auc[peer]
    return {
        "tables": len(auc),
        ours: auc[ours].mean(),
        peer: auc[peer].mean(),
        "difference": differences.mean(),
        "standard error": differences.sem(),
        "wins": (differences > 0).sum(),
        "seconds": seconds[ours].mean(),
        "peer's seconds": seconds[peer].mean(),
        "time ratio": seconds[ours].mean() / seconds[peer].mean(),
        "worst ratio": (seconds[ours] / seconds[peer]).max(),
    }


def print_peers(folds):
    auc, seconds = (folds.pivot_table(name, "dataset", "method") for name in ("AUC", "seconds"))
    print(f"AUC\n{auc.round(2).to_string()}\n")
    for ours, peer in PEERS.items():
        finished = auc.reindex(columns=[ours, peer]).dropna().index
        rows = {}
        for name, half in HALVES.items():
            tables = finished.intersection(half)
            if len(tables):
                rows[name] = comparison(auc.loc[tables], seconds.loc[tables], ours, peer)
        print(f"{ours} against {peer}, on {len(finished)} of {len(SUITE)} tables")
        print(pd.DataFrame.from_dict(rows, "index").round(3).to_string(), end="\n\n")


def exported_totals(point, X):
    """Return the total of each row according to the SQL, and to the Python."""
    query = f"SELECT {point.to_sql('duckdb', score=True)} AS total FROM test"
    with duckdb.connect(config={"threads": 1}) as connection:
        by_sql = connection.register("test", X).execute(query).fetchnumpy()["total"]
    module = {}
    exec(point.to_python(score=True), module)
    return by_sql, np.array([module["score"](row) for row in X.to_dict("records")])


def measure(X, y, max_items):
    """Yield the figures of each fold."""
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        start = time.process_time()
        model = rocfront.ScorecardClassifier(max_items).fit(X.iloc[train], y[train])
        seconds = time.process_time() - start
        risks = model.predict_proba(X.iloc[test])[:, 1]
        point = model.operating_point(max_fpr=BUDGET)
        tested = point.evaluate(X.iloc[test], y[test])
        totals = model.total_points(X.iloc[test])
        by_sql, by_python = exported_totals(point, X.iloc[test])
        yield {
            "AUC": 100 * roc_auc_score(y[test], risks),
            "items": len(model.points_),
            "risk / rate": risks.mean() / y[test].mean(),
            "stated FPR": 100 * point.fpr,
            "FPR": 100 * tested.fpr,
            "stated TPR": 100 * point.tpr,
            "TPR": 100 * tested.tpr,
            "seconds": seconds,
            "rows": len(test),
            "SQL differs": np.count_nonzero(by_sql != totals),
            "Python differs": np.count_nonzero(by_python != totals),
        }


def print_rates():
    warnings.simplefilter("ignore", UserWarning)
    rows = []
    for name in SUITE:
        X, y = prepared_table(name)
        # With the reader's notes, the exports would expect the file's cells and not the frame's.
        X.attrs.clear()
        for size in SIZES:
            label = {"max_items": size, "design half": name in DESIGN_HALF, "table": name}
            rows += [label | fold for fold in measure(X, pd.Series(y).to_numpy(), size)]
    folds = pd.DataFrame(rows).set_index(["max_items", "design half", "table"])
    counts = ["rows", "SQL differs", "Python differs"]
    for by in (["max_items", "table"], ["max_items", "design half"], ["max_items"]):
        print(folds.drop(columns=counts).groupby(by).mean().round(2).to_string(), end="\n\n")
    print(folds[counts].groupby("max_items").sum().to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("peers", "rates"))
    parser.add_argument("--results", type=Path, default="results/scorecards")
    arguments = parser.parse_args()
    if arguments.part == "rates":
        print_rates()
        return
    folds = pd.DataFrame(finished_folds(arguments.results))
    if folds.empty:
        parser.error(f"{arguments.results} has no scores. Run the study of scorecards.yaml first.")
    print_peers(folds)


if __name__ == "__main__":
    main()
