"""Held-out accuracy of rocfront's estimators beside their peers, on 14 real data sets.

    python benchmarks/accuracy.py DATA [--jobs N]

DATA holds `uci/` with the catalogue's files, and `more/` with a manifest.tsv and its files. Sets
under 3,000 rows get 3 repeats of stratified 5-fold, and larger ones one repeat. The exit code is 1
if a target is missed.
"""

import argparse
import sys
import warnings
from pathlib import Path

import pandas as pd
from imodels import FIGSClassifier
from joblib import Parallel, delayed
from rocfront.study.baselines import baseline, encoder
from rocfront.study.stages.scoring import model_scores
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

import rocfront
from rocfront.study.data.catalogue import catalogue
from rocfront.study.data.uci import parse_uci
from rocfront.study.methods import MODELS

BASELINES = MODELS["baselines"]
TREES = ["CART", "CART weighted", "FIGS", "FIGS weighted"]


def datasets(folder):
    for name, entry in catalogue().items():
        if "file" in entry:
            X, y = parse_uci((folder / "uci" / entry["file"]).read_bytes(), entry, name)
            yield "uci", name, pd.DataFrame(X).add_prefix("x"), y
    for row in pd.read_csv(folder / "more/manifest.tsv", sep="\t", dtype=str).itertuples():
        X, y = rocfront.read_table(folder / "more" / row.file, positive=row.positive_label)
        text = X.select_dtypes(exclude="number").columns
        X = X.astype(dict.fromkeys(text, "category")).dropna(axis=1, how="all")
        yield "more", Path(row.file).stem, X, y.to_numpy()


def one_fold(X, y, train, test):
    """Return AUC for the scoring models, and balanced accuracy for the short ones."""
    warnings.simplefilter("ignore")
    fit, held = (X.iloc[train], y[train]), X.iloc[test]
    with threadpool_limits(1):
        models = {name: baseline(name, *fit, seed=0) for name in BASELINES}
        models["Ensemble"] = rocfront.ROCEnsembleClassifier(random_state=0).fit(*fit)
        found = {name: roc_auc_score(y[test], model_scores(m, held)) for name, m in models.items()}

        predictions = {"Rule": rocfront.BooleanRuleClassifier(5).fit(*fit).predict(held)}
        encode = encoder().fit(fit[0])
        for suffix, weights in [
            ("", None),
            (" weighted", compute_sample_weight("balanced", fit[1])),
        ]:
            trees = {
                "CART": DecisionTreeClassifier(max_leaf_nodes=6, random_state=0),
                "FIGS": FIGSClassifier(max_rules=5, random_state=0),
            }
            for name, tree in trees.items():
                tree.fit(encode.transform(fit[0]), fit[1].astype(int), sample_weight=weights)
                predictions[name + suffix] = tree.predict(encode.transform(held)).astype(bool)
    return found | {name: balanced_accuracy_score(y[test], p) for name, p in predictions.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    rows = {}
    for group, name, X, y in datasets(arguments.data):
        print(f"{name}: {len(y)} rows", file=sys.stderr)
        folds = RepeatedStratifiedKFold(n_repeats=3 if len(y) < 3000 else 1, random_state=0)
        found = Parallel(arguments.jobs)(delayed(one_fold)(X, y, *s) for s in folds.split(X, y))
        rows[group, name] = 100 * pd.DataFrame(found).mean()
    table = pd.DataFrame(rows).T
    means, overall = table.groupby(level=0).mean(), table.mean()
    lead = means["Ensemble"] - means[BASELINES].max(axis=1)
    worst = (table["Ensemble"] - table[BASELINES].max(axis=1)).min()
    rule_lead = overall["Rule"] - overall[TREES].max()
    for group, mean in [*means.iterrows(), ("all", overall)]:
        table.loc[("mean", group), :] = mean
    print(table.round(2).to_string())
    targets = [
        ("Ensemble minus the best baseline's mean, uci (above 0)", lead["uci"], lead["uci"] > 0),
        ("The same, more (at least 0)", lead["more"], lead["more"] >= 0),
        ("Ensemble minus the best on its worst set (at least -1.5)", worst, worst >= -1.5),
        ("Rule minus the best tree's mean (above 0)", rule_lead, rule_lead > 0),
    ]
    for title, value, met in targets:
        print(f"{title}: {value:+.2f} {'met' if met else 'MISSED'}")
    return not all(met for *_, met in targets)


if __name__ == "__main__":
    sys.exit(main())
