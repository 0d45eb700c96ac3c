"""Simulations with a known truth: how often intervals cover, and how often guarantees hold.

The tests run a few trials. Run this file for the figures in docs/evidence.md.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import norm

from rocfront.core.goal import Goal
from rocfront.core.selection import guaranteed_threshold
from rocfront.roc.candidates import Candidates, UnattainableError
from rocfront.roc.counts import RATES, Confusion, Sample

SHIFT, PREVALENCE, STATED, THRESHOLD = 2.0, 0.3, 0.05, 1.645
GOALS = [
    {"max_fpr": 0.1},
    {"min_tpr": 0.8},
    {"max_alert_rate": 0.2},
    {"min_precision": 0.8},
    {"max_alert_rate": 0.15, "prevalence": STATED},
    {"min_precision": 0.2, "prevalence": STATED},
]


def independent(rng, rows=500):
    """Standard normal scores, to which a positive adds `SHIFT`."""
    y = rng.random(rows) < PREVALENCE
    return rng.normal(size=rows) + SHIFT * y, Sample(y)


def weighted(rng, rows=500):
    """Log-normal weights that say nothing about the rows."""
    scores, sample = independent(rng, rows)
    return scores, Sample(sample.y, rng.lognormal(size=rows))


def downsampled(rng, rows=2000):
    """One negative in twenty is kept, with the weight 20."""
    scores, sample = independent(rng, rows)
    kept = sample.y | (rng.random(rows) < 0.05)
    return scores[kept], Sample(sample.y, np.where(sample.y, 1.0, 20.0))[kept]


def clustered(rng, count=100, own_labels=False):
    """Groups of 5 rows on average, with one label and an intraclass correlation of 0.7."""
    groups = np.repeat(np.arange(count), rng.geometric(0.2, count))
    y = (rng.random(len(groups)) if own_labels else rng.random(count)[groups]) < PREVALENCE
    noise = 0.7**0.5 * rng.normal(size=count)[groups] + 0.3**0.5 * rng.normal(size=len(y))
    return noise + SHIFT * y, Sample(y, groups=groups)


def weighted_clusters(rng):
    scores, sample = clustered(rng, own_labels=True)
    return scores, Sample(sample.y, rng.lognormal(size=len(sample)), sample.groups)


DESIGNS = {
    "independent": independent,
    "weighted": weighted,
    "downsampled": downsampled,
    "100 groups": clustered,
    "30 groups": lambda rng: clustered(rng, 30),
    "weighted groups": weighted_clusters,
}


def true_rates(threshold, prevalence):
    fpr, tpr = norm.sf([threshold, threshold - SHIFT])
    alerts = prevalence * tpr + (1 - prevalence) * fpr
    npv = (1 - prevalence) * (1 - fpr) / (1 - alerts)
    return dict(zip(RATES, (fpr, tpr, prevalence * tpr / alerts, npv, alerts), strict=True))


def coverage(design, trials, ignore_design=False):
    """Return the share of trials in which each 95% interval holds the true rate."""
    rng, covered = np.random.default_rng(0), []
    truths = {None: true_rates(THRESHOLD, PREVALENCE), STATED: true_rates(THRESHOLD, STATED)}
    measures = [(name, None) for name in RATES] + [(name, STATED) for name in list(RATES)[2:]]
    for _ in range(trials):
        scores, sample = DESIGNS[design](rng)
        counts = Confusion.of(scores >= THRESHOLD, Sample(sample.y) if ignore_design else sample)
        intervals = [(counts.at(at).interval(name), truths[at][name]) for name, at in measures]
        covered.append([low <= truth <= high for (low, high), truth in intervals])
    return pd.Series(np.mean(covered, axis=0), [f"{n}@{at}" if at else n for n, at in measures])


@cache
def _precision_of_groups():
    """The mean precision of the groups with an alert, by threshold.

    A group has one label, so that is the share of positive ones among those whose top score fires.
    """
    scores, sample = clustered(np.random.default_rng(1), 200_000)
    table = pd.DataFrame({"score": scores, "y": sample.y}).groupby(sample.groups).max()
    table = table.sort_values("score", ascending=False)
    return table.score.to_numpy()[::-1], table.y.expanding().mean().to_numpy()[::-1]


def guarantee_record(goal, grouped, trials, confidence=0.9, ignore_design=False):
    """Return the shares of trials that broke the limit and that were refused, and the mean rate."""
    rng, request = np.random.default_rng(0), Goal(**goal, confidence=confidence)
    name, limit, found = request.limit.name, request.value, []
    for _ in range(trials):
        training = Candidates.from_scores(*independent(rng), "training rows")
        scores, sample = clustered(rng, 300) if grouped else independent(rng, 1000)
        try:
            rows = Sample(sample.y) if ignore_design else sample
            threshold = guaranteed_threshold(training, request, scores, rows)
        except UnattainableError:
            continue
        if grouped and name == "min_precision" and request.prevalence is None:
            found.append(np.interp(threshold, *_precision_of_groups()))
        else:
            found.append(
                true_rates(threshold, request.prevalence or PREVALENCE)[request.limit.rate]
            )
    rates = np.array(found)
    broken = rates > limit if name.startswith("max") else rates < limit
    return pd.Series(
        {"broken": broken.sum() / trials, "refused": 1 - len(rates) / trials, "mean": rates.mean()}
    )


if __name__ == "__main__":
    covered = {design: coverage(design, 2000) for design in DESIGNS}
    covered["100 groups, ignored"] = coverage("100 groups", 2000, ignore_design=True)
    print(pd.DataFrame(covered).T.round(3).to_string())
    for grouped in (False, True):
        records = {str(goal): guarantee_record(goal, grouped, 1000) for goal in GOALS}
        print(f"\nGroups: {grouped}\n{pd.DataFrame(records).T.round(3).to_string()}")
