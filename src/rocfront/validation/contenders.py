"""A model and its baselines on the same held-out rows, with paired tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import ndtr

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.request import LIMITS, Request
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.inference import CurveEstimate, Difference, Inference, ScoreCurve
from rocfront.roc.intervals import CONFIDENCE
from rocfront.validation.breakdown import rates

Kind = Literal["model", "user", "column", "logistic"]
Figure = Literal["tpr", "amount_caught", "fpr", "cost", "balanced_accuracy"]
Verdict = Literal["better", "unclear", "not better", "not comparable"]

# An excess of this share of a limit, or of its complement, makes a comparison at it unfair.
_UNFAIR_EXCESS = 0.25


class Decisions(NamedTuple):
    """The scores and the alerts of a model or a baseline.

    A baseline's score is NaN where it was not measured. `is_flag` marks a fixed decision, which no
    goal moves. `note` is a remark for the reader.
    """

    name: str
    kind: Kind
    scores: Floats
    alerts: Booleans
    is_flag: bool = False
    note: str | None = None


@dataclass(frozen=True, eq=False)
class Contender:
    """The results of some `Decisions`, and for a baseline how the model compares with it.

    Attributes
    ----------
    name, kind, alerts, is_flag, note
        As in `Decisions`.
    scores : ndarray
        On one scale, even if they come from several folds.
    confusion : Confusion
    sample : Sample
        The rows that it was measured on, to which `scores` and `alerts` refer.
    auc : float
        NaN for a model that is a rule.
    auc_interval : tuple of float
        NaN if a class has no more rows or groups than there are folds.
    test : str
        The name of the test of `auc_difference`.
    figure : str
        What the goal optimises.
    value : float
        That figure.
    auc_difference : Difference or None
        The model's AUC less this baseline's.
    advantage : float or None
        By how much the model's `figure` is better than this baseline's.
    advantage_p_value : float or None
    overspent : bool
        Whether the model may owe its advantage to breaking the limit.
    missed_limit : str or None
        The rate in which this baseline is well beyond both the limit and the model.
    missing : int
        The number of rows on which this baseline was not measured.
    rival : Contender or None
        If there are such rows, the model on the others. The tests are against it.
    """

    name: str
    kind: Kind
    scores: Floats
    alerts: Booleans
    is_flag: bool
    note: str | None
    confusion: Confusion
    sample: Sample
    auc: float
    auc_interval: tuple[float, float]
    test: str
    figure: Figure
    value: float
    auc_difference: Difference | None = None
    advantage: float | None = None
    advantage_p_value: float | None = None
    overspent: bool = False
    missed_limit: str | None = None
    missing: int = 0
    rival: "Contender | None" = None

    @property
    def p_value(self) -> float | None:
        """That of the paired test of the AUCs."""
        return None if self.auc_difference is None else _finite(self.auc_difference.p_value)

    @property
    def verdict(self) -> Verdict | None:
        """How the model's `figure` compares with this baseline's."""
        if self.advantage is None or self.advantage_p_value is None:
            return None
        if self.advantage <= 0:
            return "not comparable" if self.missed_limit else "not better"
        is_shown = self.advantage_p_value < 1 - CONFIDENCE and not self.overspent
        return "better" if is_shown else "unclear"

    def to_dict(self, days: float | None = None) -> dict[str, Any]:
        """Return strict JSON, without the rows."""
        found = {key: getattr(self, key) for key in ("name", "kind", "is_flag", "note", "figure")}
        found |= {"value": self.value, "auc": _finite(self.auc)}
        found |= {"auc_interval": _interval(*self.auc_interval)}
        if self.rival is not None:
            # The days are those of all rows.
            days = None
        found |= rates(self.confusion, days)
        if self.kind == "model":
            return found
        found |= {"rows": len(self.sample), "missing": self.missing}
        found["model"] = None if self.rival is None else self.rival.to_dict()
        found["auc_difference"] = found["auc_difference_interval"] = None
        if self.auc_difference is not None:
            difference, low, high, _ = self.auc_difference
            found |= {"auc_difference": difference, "auc_difference_interval": _interval(low, high)}
        keys = ("p_value", "test", "advantage", "advantage_p_value", "overspent", "missed_limit")
        return found | {key: getattr(self, key) for key in (*keys, "verdict")}


def assess_decisions(
    decisions: Sequence[Decisions],
    sample: Sample,
    request: Request,
    fold_of: Counts | None = None,
    *,
    stratified: bool = True,
) -> list[Contender]:
    """Score each of `decisions` on `sample`, and test the first against each of the others.

    With `fold_of`, scores are compared only within a fold, and the AUC is the mean over the folds.
    Unless they are `stratified`, each counts by its positives. A baseline is compared on the rows
    where it was measured.
    """
    model = decisions[0]
    complete = [one for one in decisions if not np.isnan(one.scores).any()]
    assessed = iter(_assess_together(complete, sample, request, fold_of, stratified))
    contenders = []
    for one in decisions:
        measured = ~np.isnan(one.scores)
        if measured.all():
            contenders.append(next(assessed))
            continue
        part = sample[measured]
        if not part.negatives or not part.positives:
            raise RocfrontError(
                f"The baseline {one.name!r} has no value in any held-out row of one class, so it "
                "cannot be compared. Name another baseline."
            )
        pair = [
            d._replace(scores=d.scores[measured], alerts=d.alerts[measured]) for d in (model, one)
        ]
        folds = None if fold_of is None else fold_of[measured]
        rival, own = _assess_together(pair, part, request, folds, stratified)
        rival = replace(rival, name=f"model, on the rows of {one.name}")
        contenders.append(replace(own, missing=int((~measured).sum()), rival=rival))
    return contenders


def _assess_together(
    decisions: Sequence[Decisions],
    sample: Sample,
    request: Request,
    fold_of: Counts | None,
    stratified: bool,
) -> list[Contender]:
    counted = sample.row_weights > 0
    part = sample[counted]
    inference = Inference(part.y, part.weights, part.groups, CONFIDENCE, np.random.default_rng(0))
    test = "DeLong" if inference.delong else "cluster bootstrap" if part.clustered else "bootstrap"
    figure, benefits, unflagged = alert_benefits(sample, request)
    contenders: list[Contender] = []
    estimates: list[CurveEstimate] = []
    for one in decisions:
        scores = one.scores
        if fold_of is not None and not one.is_flag:
            scores = _placements(scores, sample, fold_of)
        auc = ScoreCurve(scores[counted], inference).auc()
        if fold_of is not None:
            mean = _mean_auc(one.scores, sample, fold_of, stratified)
            auc = _over_folds(auc, mean, min(inference.units), len(np.unique(fold_of)))
        if one.is_flag and one.kind == "model":
            auc = CurveEstimate(math.nan, math.nan, math.nan)
        total = unflagged + float(benefits[one.alerts].sum())
        contender = Contender(
            **one._replace(scores=scores)._asdict(),
            confusion=Confusion.of(one.alerts, sample, request.prevalence),
            sample=sample,
            auc=auc.value,
            auc_interval=(auc.low, auc.high),
            test=test,
            figure=figure,
            value=abs(total),
        )
        if estimates:
            gained = benefits * (decisions[0].alerts.astype(float) - one.alerts)
            difference = inference.difference(auc, estimates[0], delong=inference.delong)
            contender = replace(
                contender,
                auc_difference=None if decisions[0].is_flag else difference,
                advantage=math.fsum(gained),
                advantage_p_value=_mcnemar(gained, sample.groups),
                overspent=bool(_missed_limit(contenders[0], contender, request)),
                missed_limit=_missed_limit(contender, contenders[0], request),
            )
        contenders.append(contender)
        estimates.append(auc)
    return contenders


def alert_benefits(sample: Sample, request: Request) -> tuple[Figure, Floats, float]:
    """Return what `request` optimises, what an alert on each row adds to it, and its value at none.

    More is better, so an FPR and a cost count as negative.
    """
    hits = sample.row_weights * sample.y / (sample.positives or 1)
    false_alarms = sample.row_weights * ~sample.y / (sample.negatives or 1)
    if request.min_tpr is not None:
        return "fpr", -false_alarms, 0.0
    if request.limit is not None:
        return ("tpr", hits, 0.0) if sample.gains is None else ("amount_caught", sample.gains, 0.0)
    if request.costs is None:
        return "balanced_accuracy", (hits - false_alarms) / 2, 0.5
    rows, (cost_fp, cost_fn) = sample.negatives + sample.positives, request.costs
    positives = sample.positives if request.prevalence is None else request.prevalence * rows
    saved = cost_fn * positives * hits * (1 if sample.amounts is None else sample.amounts)
    return "cost", saved - cost_fp * (rows - positives) * false_alarms, -float(saved.sum())


def _missed_limit(one: Contender, other: Contender, request: Request) -> str | None:
    """Return the limited rate, if `one` is well beyond both the limit and `other` in it.

    A flag does not aim at the limit, so where either is one the excess must be significant.
    """
    if request.limit is None:
        return None
    name, limit = request.limit
    rate = LIMITS[name]
    rates = np.array([one.confusion.rate(rate), other.confusion.rate(rate), limit])
    ours, theirs, allowed = 1 - rates if name.startswith("min_") else rates
    low, high = one.confusion.interval(rate)
    if (one.is_flag or other.is_flag) and low <= limit <= high:
        return None
    is_unfair = ours - np.fmax(theirs, allowed) > _UNFAIR_EXCESS * min(limit, 1 - limit)
    return rate if is_unfair else None


def _mcnemar(differences: Floats, groups: Counts | None) -> float:
    """Return the two-sided p-value of McNemar's test, on the sums of the groups' differences."""
    sums = differences if groups is None else np.bincount(groups, differences)
    if not len(sums := sums[sums != 0]):
        return 1.0
    corrected = max(abs(sums.sum()) - np.abs(sums).mean(), 0)
    return float(2 * ndtr(-corrected / np.linalg.norm(sums)))


def _mean_auc(scores: Floats, sample: Sample, fold_of: Counts, stratified: bool) -> float:
    """Return the mean AUC of the folds that have both classes, or 0.5 if none has."""
    aucs, weights = [], []
    for fold in np.unique(fold_of):
        if (part := sample[fold_of == fold]).negatives and part.positives:
            aucs.append(roc.auc(scores[fold_of == fold], part.y, part.weights))
            weights.append(1 if stratified else part.positives)
    return float(np.average(aucs, weights=weights)) if aucs else 0.5


def _placements(scores: Floats, sample: Sample, fold_of: Counts) -> Floats:
    """Replace each score by the share of its fold's negatives that score lower.

    Pooled scores of several models would rank rows by their folds too, and so would plain ranks
    where the folds differ in prevalence. For the same reason tied rows of each class are spread
    evenly over their range of shares, in an order that is the same for every score.
    """
    placements, order = np.empty(len(scores)), np.random.default_rng(0).permutation(len(scores))
    for fold in np.unique(fold_of):
        rows = order[fold_of[order] == fold]
        rows = rows[np.argsort(scores[rows], kind="stable")]
        y, weights = sample.y[rows], sample.row_weights[rows]
        tie = np.unique(scores[rows], return_inverse=True)[1]
        # A fold without negatives can only rank its rows among themselves.
        widths = np.bincount(tie, weights * ~y if (weights * ~y).any() else weights)
        within = np.zeros(len(rows))
        for side in (y, ~y):
            own, totals = weights * side, np.bincount(tie, weights * side)
            below = np.cumsum(own) - own / 2 - (np.cumsum(totals) - totals)[tie]
            within[side] = (below / np.where(totals > 0, totals, 1)[tie])[side]
        placements[rows] = ((np.cumsum(widths) - widths)[tie] + within * widths[tie]) / widths.sum()
    return placements


def _over_folds(pooled: CurveEstimate, value: float, units: int, folds: int) -> CurveEstimate:
    """Centre the estimate on `value`, and widen it for the degrees of freedom the folds take."""
    if pooled.deviations is None or units <= folds:
        return CurveEstimate(value, math.nan, math.nan)
    factor = math.sqrt((units - 1) / (units - folds))
    low, high = (value + factor * (end - pooled.value) for end in (pooled.low, pooled.high))
    return CurveEstimate(value, max(low, 0.0), min(high, 1.0), factor * pooled.deviations)


def _finite(value: float) -> float | None:
    return None if math.isnan(value) else value


def _interval(low: float, high: float) -> tuple[float, float] | None:
    return None if math.isnan(low + high) else (low, high)
