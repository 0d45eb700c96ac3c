"""Do stated rates hold? Fit to generated tables, and count each point on many fresh rows.

The tests run a few trials. Run this file for the figures in docs/evidence.md.
"""

import argparse
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rocfront

MODELS = {
    "rule": lambda seed: rocfront.BooleanRuleClassifier(random_state=seed),
    "combiner": lambda seed: rocfront.BooleanCombiner(),
    "ibc": lambda seed: rocfront.BooleanCombiner(thresholds=100),
    "ensemble": lambda seed: rocfront.ROCEnsembleClassifier(random_state=seed),
    "compact": lambda seed: rocfront.ROCEnsembleClassifier(max_rules=30, random_state=seed),
    "scorecard": lambda seed: rocfront.ScorecardClassifier(random_state=seed),
    "sgd": lambda seed: rocfront.ThresholdClassifier(
        make_pipeline(StandardScaler(), SGDClassifier(random_state=seed)), random_state=seed
    ),
    "forest": lambda seed: rocfront.ThresholdClassifier(
        RandomForestClassifier(30, random_state=seed), random_state=seed
    ),
}
DESIGNS = ("normal", "skewed", "tied", "discrete", "rare", "noise")
GOALS = [
    ("max_fpr", 0.001),
    ("max_fpr", 0.01),
    ("max_fpr", 0.05),
    ("min_tpr", 0.9),
    ("max_alert_rate", 0.05),
    ("min_precision", 0.5),
]


def draw(design, rows, rng):
    """Twelve normal columns, of which a positive shifts four. Each design changes one thing."""
    prevalence, shift = {"rare": (0.03, 1.0), "noise": (0.15, 0.0)}.get(design, (0.15, 0.6))
    y = rng.random(rows) < prevalence
    X = rng.normal(size=(rows, 12))
    X[:, :4] += shift * y[:, None]
    if design == "skewed":
        X = np.exp(1.5 * X)
    elif design == "tied":
        X = np.round(2 * X) / 2
    elif design == "discrete":
        X = (X[:, :8] > 0.7).astype(float)
    return X, y


@cache
def fresh_rows(design, rows):
    """So many that their own sampling error is small beside that of a table of `rows` rows."""
    return draw(design, max(15_000, 15 * rows), np.random.default_rng(2**31))


def trial(model, design, rows, seed):
    """Yield, for each goal, the true error over the allowed one and whether the intervals cover."""
    fitted = MODELS[model](seed).fit(*draw(design, rows, np.random.default_rng([seed, rows])))
    X, y = fresh_rows(design, rows)
    scores = fitted.decision_function(X)
    for name, limit in GOALS:
        label = {"model": model, "design": design, "rows": rows, "goal": f"{name}={limit}"}
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The point flags nothing")
                point = fitted.operating_point(**{name: limit})
        except rocfront.RocfrontError:
            yield label | {"refused": True}
            continue
        flagged = point.predict(X) if point.threshold is None else scores >= point.threshold
        truth = {"fpr": flagged[~y].mean(), "tpr": flagged[y].mean(), "alert_rate": flagged.mean()}
        truth["precision"] = y[flagged].mean() if flagged.any() else 1.0
        side, rate = name.split("_", 1)
        error = truth[rate] / limit if side == "max" else (1 - truth[rate]) / (1 - limit)
        covered = {}
        for one in ("fpr", "tpr", "precision"):
            low, high = getattr(point, f"{one}_interval")
            covered[one] = float(low <= truth[one] <= high)
        yield label | {"refused": False, "error": error, "found": truth["tpr"], **covered}


def simulate(models, designs, sizes, seeds):
    """Return a row for each trial and goal."""
    return pd.DataFrame(
        result
        for model in models
        for design in designs
        for rows in sizes
        for seed in seeds
        for result in trial(model, design, rows, seed)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    parser.add_argument("--trials", nargs="+", default=["300:12", "600:12", "4000:3", "20000:1"])
    parser.add_argument("--output", help="a CSV file for the single trials")
    arguments = parser.parse_args()
    sizes = [map(int, one.split(":")) for one in arguments.trials]
    parts = [simulate(arguments.models, DESIGNS, [rows], range(count)) for rows, count in sizes]
    results = pd.concat(parts)
    if arguments.output:
        results.to_csv(arguments.output, index=False)
    for by in ("goal", "design", "rows"):
        errors = results.pivot_table("error", "model", by, sort=False)
        print(
            f"Mean true error over the allowed one, by {by}", errors.round(2).to_string(), sep="\n"
        )
    coverage = results.groupby("model", sort=False)[["fpr", "tpr", "precision"]].mean()
    print("Coverage of the 95% intervals", (100 * coverage).round().to_string(), sep="\n")


if __name__ == "__main__":
    main()
