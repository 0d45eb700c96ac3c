"""Pairs of equally good scores with a known ROC curve, and how often `compare` covers the truth.

Run this file for the table in docs/evidence.md.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import integrate, special

import rocfront

MEASURES = {"auc": "p_value", "partial_auc": "partial_auc_p_value", "tpr": "tpr_p_value"}


def truth(auc, max_fpr):
    def tpr(fpr):
        return special.ndtr(np.sqrt(2) * special.ndtri(auc) + special.ndtri(fpr))

    partial = integrate.quad(tpr, 0, max_fpr)[0] / max_fpr
    return {"auc": auc, "partial_auc": partial, "tpr": tpr(max_fpr)}


def draw(rng, negatives, positives, auc=0.8, visits=1, mixed=False, weighted=False):
    """Return labels, two scores, groups and weights.

    A subject has 1 to `2 * visits - 1` rows, whose scores correlate at 0.7. With `mixed`, a third
    of the rows swap their subject's label for a random one.
    """
    subjects = negatives + positives
    groups = np.repeat(np.arange(subjects), rng.integers(1, 2 * visits, subjects))
    y = groups < positives
    if mixed:
        y = np.where(rng.random(len(y)) < 1 / 3, rng.permutation(y), y)
    noise = 0.7**0.5 * rng.normal(size=(subjects, 3))[groups]
    noise += 0.3**0.5 * rng.normal(size=(len(y), 3))
    scores = (noise[:, :2] + noise[:, 2:]) / np.sqrt(2) + np.sqrt(2) * special.ndtri(auc) * y[
        :, None
    ]
    return y, scores, groups, rng.lognormal(0, 0.8, len(y)) if weighted else None


def simulate(runs, max_fpr=0.05, use_groups=True, **design):
    """Return each measure's coverage, and how often its test rejects at 0.05."""
    rng, true, found = np.random.default_rng(0), truth(design.get("auc", 0.8), max_fpr), []
    for _ in range(runs):
        y, scores, groups, weights = draw(rng, **design)
        with warnings.catch_warnings(action="ignore"):
            row = rocfront.compare(
                y,
                scores,
                groups if use_groups else None,
                sample_weight=weights,
                max_fpr=max_fpr,
                random_state=rng,
            ).iloc[1]
        found.append(
            {name: row[f"{name}_low"] <= true[name] <= row[f"{name}_high"] for name in MEASURES}
            | {test: row[test] < 0.05 for test in MEASURES.values()}
        )
    return pd.DataFrame(found).mean()


DESIGNS = {
    "72 and 41 rows": {"negatives": 72, "positives": 41},
    "The same, AUC 0.97": {"negatives": 72, "positives": 41, "auc": 0.97},
    "500 and 30 rows": {"negatives": 500, "positives": 30},
    "200 and 100 weighted rows": {"negatives": 200, "positives": 100, "weighted": True},
    "60 and 40 subjects": {"negatives": 60, "positives": 40, "visits": 4},
    "The same, groups ignored": {
        "negatives": 60,
        "positives": 40,
        "visits": 4,
        "use_groups": False,
    },
    "The same, labels vary": {"negatives": 60, "positives": 40, "visits": 4, "mixed": True},
    "8 and 24 subjects": {"negatives": 8, "positives": 24, "visits": 6},
}

if __name__ == "__main__":
    for name, design in DESIGNS.items():
        print(f"| {name} |", *(f"{rate:.1%} |" for rate in simulate(500, **design)), flush=True)
