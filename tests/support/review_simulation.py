"""How often the model card's intervals cover the truth, and its tests of subgroups err.

Run this file for the table in docs/evidence.md. A marker is a unit normal, which is higher by
`SHIFT` for the positives, so every true value is known.
"""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from rocfront.core.goal import Goal
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.diagnostics import calibration_line, decision_curve, likelihood_ratios
from rocfront.validation.baselines import cut_off
from rocfront.validation.breakdowns import of_subgroups
from rocfront.validation.result import Slice

SHIFT, PREVALENCE = 1.5, 0.3
DESIGNS = {
    "300 rows": {"subjects": 300},
    "300 weighted rows": {"subjects": 300, "weighted": True},
    "100 subjects of 4 rows": {"subjects": 100, "visits": 4},
}


def draw(rng, subjects, visits=1, weighted=False):
    """Return a sample and its marker, whose correlation within a subject is 0.7."""
    subject = np.repeat(np.arange(subjects), visits)
    y = (rng.random(subjects) < PREVALENCE)[subject]
    noise = 0.7**0.5 * rng.normal(size=subjects)[subject] + 0.3**0.5 * rng.normal(size=len(y))
    weights = rng.lognormal(0, 0.7, len(y)) if weighted else None
    return Sample(y, weights, subject if visits > 1 else None), SHIFT * y + noise


def true_log_odds(marker):
    return logit(PREVALENCE) + SHIFT * (marker - SHIFT / 2)


def covered(sample, marker):
    """Return whether each interval holds the truth."""
    probabilities = expit(true_log_odds(marker))
    # The probability reaches the prevalence midway between the classes.
    tpr, fpr = ndtr(SHIFT / 2), ndtr(-SHIFT / 2)
    intercept, slope = calibration_line(sample, probabilities)
    positive, negative = likelihood_ratios(Confusion.of(marker > SHIFT / 2, sample))
    own_prevalence = sample.positives / (sample.positives + sample.negatives)
    curve, _ = decision_curve(sample, probabilities, np.array([PREVALENCE]))
    benefit = curve[:, 0]
    odds = PREVALENCE / (1 - PREVALENCE)
    truths = {
        "Intercept": (intercept, 0),
        "Slope": (slope, 1),
        "LR+": (positive, tpr / fpr),
        "LR−": (negative, (1 - tpr) / (1 - fpr)),
        "Net benefit": (benefit, own_prevalence * tpr - (1 - own_prevalence) * fpr * odds),
    }
    return {name: low <= truth <= high for name, ((_, low, high), truth) in truths.items()}


def cut_offs_covered(sample, marker):
    """Return whether the intervals hold the cut-offs for an FPR of 0.1, and for Youden's index."""
    goals = {
        "Cut-off at a limit": (Goal(max_fpr=0.1), ndtri(0.9)),
        "Youden's cut-off": (Goal(), SHIFT / 2),
    }
    found = {}
    for name, (goal, truth) in goals.items():
        _, (_, low, high) = cut_off(marker, sample, goal)
        found[name] = low <= truth <= high
    return found


def subgroup_tests(sample, alerts, subgroup):
    """Return the card's tests of the subgroups, which are numbered from 0."""
    slices = []
    for number in np.unique(subgroup):
        rows = subgroup == number
        counts = Confusion.of(alerts[rows], sample[rows])
        slices.append(Slice(counts, name=str(number), rows=rows.sum(), groups=None, auc=None))
    return of_subgroups({"site": slices}, labelled=True)["site"].contrasts


def finds_a_false_difference(sample, marker):
    """Return whether any test tells apart three subgroups of whole subjects that are alike."""
    subject = np.arange(len(sample)) if sample.groups is None else sample.groups
    return any(one.is_significant for one in subgroup_tests(sample, marker > 1, subject % 3))


if __name__ == "__main__":
    import pandas as pd

    rng = np.random.default_rng(0)
    for name, design in DESIGNS.items():
        trials = []
        for trial in range(500):
            drawn = draw(rng, **design)
            # A cut-off takes a bootstrap, so it gets fewer trials.
            found = covered(*drawn) | (cut_offs_covered(*drawn) if trial < 100 else {})
            trials.append(found | {"False difference": finds_a_false_difference(*drawn)})
        print(name, (100 * pd.DataFrame(trials).astype(float).mean()).round(1).to_dict())
