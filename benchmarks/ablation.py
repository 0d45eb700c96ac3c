"""Print what the ensemble loses in AUC without each family of members, and without its forest.

    python benchmarks/ablation.py data/bench/suite

It takes every second Parquet table of the folder by name, which are those that guided the design.
The last column of a table is its Boolean label. Each figure is in points, over three folds.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from rocfront import ROCEnsembleClassifier
from rocfront.core.model import fitted_model
from rocfront.ensemble.sampling import FAMILIES

ABLATED = {part: {part} for part in [*FAMILIES, "forest"] if part != "columns"}
# Either kind of discriminant can stand in for the other, so they are also left out together.
ABLATED["discriminants"] = {"linear", "kernels"}


def fit_without(parts, X, y):
    class Ablated(ROCEnsembleClassifier):
        _families = tuple(name for name in FAMILIES if name not in parts)
        _has_forest = "forest" not in parts

    return Ablated(random_state=0).fit(X, y)


def losses(X, y):
    """Return the full ensemble's AUC, and by how much it exceeds that of each ablation."""
    folds = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        models = {"AUC": fit_without(set(), X.iloc[train], y[train])}
        present = {*fitted_model(models["AUC"]).members.families(), "forest"}
        for name, parts in ABLATED.items():
            if parts & present:
                models[name] = fit_without(parts, X.iloc[train], y[train])
        aucs = {
            name: 100 * roc_auc_score(y[test], model.decision_function(X.iloc[test]))
            for name, model in models.items()
        }
        full = aucs["AUC"]
        folds.append([full, *(full - aucs.get(name, full) for name in ABLATED)])
    return np.mean(folds, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.parquet"))[1::2]
    if not paths:
        parser.error("the folder has fewer than two Parquet files")
    warnings.filterwarnings("ignore", "Categories that training never saw")
    print(f"{'':24}", *(f"{name:>13}" for name in ["AUC", *ABLATED]))
    rows = []
    for path in paths:
        table = pd.read_parquet(path)
        rows.append(losses(table.iloc[:, :-1], table.iloc[:, -1].to_numpy()))
        print(f"{path.stem:24}", *(f"{value:13.2f}" for value in rows[-1]), flush=True)
    print(f"{'Mean':24}", *(f"{value:13.2f}" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
