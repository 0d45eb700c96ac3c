"""The paired comparison of several scores on the same rows."""

import math
from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from rocfront.core.scored_rows import ScoredRows, inference_on, warn_of_missing
from rocfront.errors import RocfrontError, check_number
from rocfront.messages import warn_caller
from rocfront.roc.inference import CurveEstimate, Difference, Inference, ScoreCurve
from rocfront.seeds import RandomState

_NO_DIFFERENCE = Difference(math.nan, math.nan, math.nan, math.nan)


def compare(
    y: Any,
    scores: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    max_fpr: float = 0.05,
    pos_label: Any = None,
    confidence: float = 0.95,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Estimate the ROC measures of each score, and test each score against the first.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        Labels of two classes. The rows must have played no part in fitting or choosing the scores.
    scores : DataFrame, dict or array-like of shape (n_samples,) or (n_samples, n_scores)
        A column for each score, the reference first: numbers, Booleans or ordered categories.
        Higher values indicate the positive class, and no score is ever reversed for you. Rows are
        matched to `y` by position. Each score is compared with the first on the rows that have
        both, and the first is measured on the rows that have it and any other.
    groups : array-like of shape (n_samples,), optional
        The patient, customer or other cluster that each row belongs to.
    sample_weight : array-like of shape (n_samples,), optional
        How many rows each row stands for. A table of counts gives the results of its rows. With
        sampling weights, intervals count a row as one observation.
    max_fpr : float, default 0.05
        The budget of false positives, or 1 - specificity, for `partial_auc` and `tpr`.
    pos_label : label, optional
        The positive class. Boolean, 0/1 and -1/1 labels need none.
    confidence : float, default 0.95
        The level of the two-sided intervals.
    random_state : int, Generator, RandomState or None, default 0
        The seed of the bootstrap.

    Returns
    -------
    DataFrame
        A row for each score, indexed by its name. Differences and p-values are NaN in the first.

        - ``auc``: the area under the ROC curve.
        - ``partial_auc``: the area up to `max_fpr`, divided by `max_fpr`. It is the mean TPR there.
        - ``tpr``: the TPR at `max_fpr`. Where tied scores straddle the budget it is interpolated,
          as if a random share of them were flagged.
        - ``auc_difference``, ``partial_auc_difference``, ``tpr_difference``: this score's measure
          less the first's.
        - Each of those six with ``_low`` and ``_high``: its interval.
        - ``p_value``, ``partial_auc_p_value``, ``tpr_p_value``: the two-sided paired tests of the
          differences, not adjusted for multiplicity.
        - ``negatives``, ``positives``: the numbers of rows used.
        - ``missing``: the number of rows that lack this score.
        - ``method``: "DeLong", "bootstrap" or "cluster bootstrap", for the AUC.

    Raises
    ------
    RocfrontError
        If the labels are not of two classes, if a score is not numeric, if lengths differ, or if
        two indexes have the same rows in different orders.

    Warns
    -----
    UserWarning
        If scores are missing, if a score is clearly lower for the positives, or if a class has
        fewer than 10 rows or groups.

    See Also
    --------
    ROCDisplay.from_predictions : Plot the curves, with confidence bands.

    Notes
    -----
    Without groups or weights, the AUC's interval and test are DeLong's, as in pROC, except that an
    interval that would reach 0 or 1 is replaced by a score interval. Everything else takes its
    standard error from 2,000 bootstrap replicates of the groups, or else the rows, and its quantile
    from Student's t.

    If `max_fpr` allows less than one false positive, the lower limits of `partial_auc` and `tpr`
    are 0 and their p-values are NaN.

    References
    ----------
    E. R. DeLong, D. M. DeLong and D. L. Clarke-Pearson, "Comparing the areas under two or more
    correlated receiver operating characteristic curves: a nonparametric approach", Biometrics
    44(3), 837-845, 1988.

    X. Robin et al., "pROC: an open-source package for R and S+ to analyze and compare ROC curves",
    BMC Bioinformatics 12, 77, 2011.

    Examples
    --------
    >>> import numpy as np, rocfront
    >>> rng = np.random.default_rng(0)
    >>> y = np.arange(200) < 80
    >>> scores = {"marker": y + rng.normal(size=200), "model": 2 * y + rng.normal(size=200)}
    >>> rocfront.compare(y, scores)[["auc", "auc_low", "auc_high", "p_value"]].round(3)
              auc  auc_low  auc_high  p_value
    score
    marker  0.800    0.739     0.861      NaN
    model   0.929    0.893     0.965    0.001
    """
    if check_number("max_fpr", max_fpr, 0, 1) == 0:
        raise RocfrontError("max_fpr is 0, which leaves no area. Give a budget such as 0.05.")
    table = ScoredRows.of(y, scores, groups, sample_weight, pos_label)
    reference, *others = table.scores
    measured = {name: table.measured(reference, name) for name in others or [reference]}
    measured = {reference: np.any(list(measured.values()), axis=0)} | measured
    warn_of_missing(table)

    # Scores on the same rows share their resamples, which pairs them.
    @cache
    def design(mask: bytes) -> Inference:
        return inference_on(table.sample[np.frombuffer(mask, bool)], confidence, random_state)

    @cache
    def measures(name: Hashable, mask: bytes) -> dict[str, CurveEstimate]:
        curve = ScoreCurve(table.scores[name][np.frombuffer(mask, bool)], design(mask))
        return {
            "auc": curve.auc(),
            "partial_auc": curve.partial_auc(float(max_fpr)),
            "tpr": curve.tpr_at(float(max_fpr)),
        }

    rows = []
    for name, used in measured.items():
        inference, estimates = design(used.tobytes()), measures(name, used.tobytes())
        if estimates["auc"].high < 0.5:
            warn_caller(
                f"The score {name!r} is lower for the positives (AUC "
                f"{estimates['auc'].value:.3f}). If its low values are meant to indicate the "
                "positive class, negate it. Otherwise check pos_label."
            )
        row: dict[str, Any] = {}
        for measure, estimate in estimates.items():
            difference = _NO_DIFFERENCE
            if name in others:
                first = measures(reference, used.tobytes())[measure]
                delong = inference.delong and measure == "auc"
                difference = inference.difference(first, estimate, delong=delong)
            row |= _with_limits(measure, estimate)
            row |= _with_limits(f"{measure}_difference", difference)
            row["p_value" if measure == "auc" else f"{measure}_p_value"] = difference.p_value
        row["negatives"], row["positives"] = int((~inference.y).sum()), int(inference.y.sum())
        row["missing"] = int(np.isnan(table.scores[name]).sum())
        row["method"] = inference.auc_method
        rows.append(row)
    return pd.DataFrame(rows, index=pd.Index(list(measured), name="score", tupleize_cols=False))


def _with_limits(name: str, of: CurveEstimate | Difference) -> dict[str, float]:
    return {name: of.value, f"{name}_low": of.low, f"{name}_high": of.high}
