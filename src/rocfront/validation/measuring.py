"""The one measuring step: decisions on labelled rows, by method, budget, period and subgroup."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.goal import LIMITS, Goal
from rocfront.core.model import CrispModel, FittedModel
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.selection import best_position, choose_point
from rocfront.errors import RocfrontError
from rocfront.messages import Message
from rocfront.roc.candidates import Candidates, UnattainableError
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.curves import auc
from rocfront.roc.inference import CurveEstimate, Inference, ScoreCurve
from rocfront.threads import ignoring_warnings
from rocfront.validation.result import (
    Budget,
    Figure,
    Kind,
    Lead,
    Marker,
    Method,
    Performance,
    Slice,
)

# The budgets allow these multiples of the goal's errors, or else of this FPR.
_BUDGET_MULTIPLES = (0.25, 0.5, 1, 2, 4)
_DEFAULT_BUDGET = 0.04
# An excess of this share of a limit, or of its complement, makes a comparison at it unfair.
_UNFAIR_EXCESS = 0.25


class Decisions(NamedTuple):
    """The scores and the alerts of the model or of a baseline.

    Attributes
    ----------
    name : str
    kind : {"model", "user", "column", "logistic"}
    scores, alerts : ndarray
        A baseline's score is NaN where it was not measured.
    is_flag : bool
        Whether it is one fixed decision, whose scores are its alerts.
    remarks : tuple of Message
        Clauses for the reader.
    marker : Marker or None
        The column behind the scores, if that is a single numeric one.
    """

    name: str
    kind: Kind
    scores: Floats
    alerts: Booleans
    is_flag: bool = False
    remarks: tuple[Message, ...] = ()
    marker: Marker | None = None

    def take(self, rows: Booleans) -> Self:
        """Return the decisions on some rows."""
        marker = self.marker
        if marker is not None:
            marker = marker._replace(values=marker.values[rows])
        return self._replace(scores=self.scores[rows], alerts=self.alerts[rows], marker=marker)


class Predictions(NamedTuple):
    """A model's decisions, its alerts at other goals, and any probabilities."""

    decisions: Decisions
    budgets: dict[Goal, Booleans]
    probabilities: Floats | None

    @classmethod
    def of(
        cls,
        model: FittedModel,
        matrix: Floats,
        choice: Any,
        budgets: Mapping[Goal, Any],
        prevalence: float | None = None,
    ) -> Self:
        """Apply the operating point `choice` to encoded rows, and the choice of each budget."""
        choices = [choice, *budgets.values()]
        if isinstance(model, CrispModel):
            # The model's score is a vote of all its rules, so its AUC would not be this rule's.
            alerts, *others = model.responses(matrix, choices).T
            decisions = Decisions("model", "model", alerts.astype(float), alerts, is_flag=True)
            probabilities = None
        else:
            scores = model.scores(matrix)
            alerts, *others = scores >= np.array(choices)[:, None]
            decisions = Decisions("model", "model", scores, alerts)
            probabilities = model.probabilities(matrix, scores, prevalence)
        return cls(decisions, dict(zip(budgets, others, strict=True)), probabilities)

    @classmethod
    def pooled(cls, folds: Sequence["Predictions"], budgets: Sequence[Goal]) -> Self:
        """Return the predictions of one fold after another, with only these `budgets`."""
        decisions = folds[0].decisions._replace(
            scores=np.concatenate([fold.decisions.scores for fold in folds]),
            alerts=np.concatenate([fold.decisions.alerts for fold in folds]),
        )
        alerts = {goal: np.concatenate([fold.budgets[goal] for fold in folds]) for goal in budgets}
        probabilities = [fold.probabilities for fold in folds if fold.probabilities is not None]
        return cls(decisions, alerts, np.concatenate(probabilities) if probabilities else None)


class Period(NamedTuple):
    """A fold or a stretch of time: a mask of its rows, and the number of days that they cover."""

    name: str
    rows: Booleans
    days: float | None


class Folds(NamedTuple):
    """Which fit scored each row. Unless the folds are stratified, each counts by its positives."""

    fold_of: Counts
    are_stratified: bool


def measure(
    predictions: Predictions,
    baselines: Sequence[Decisions],
    sample: Sample,
    goal: Goal,
    *,
    days: float | None,
    periods: Sequence[Period],
    subgroups: Mapping[str, pd.Categorical],
    folds: Folds | None = None,
) -> Performance:
    """Count the model's decisions on `sample`, and test them against the baselines'.

    With `folds`, scores are compared only within a fold, and the AUC is the mean over the folds.
    """
    decisions = predictions.decisions
    model, *others = compare_methods(decisions, baselines, sample, goal, days, folds)

    def measure_slice(period: Period, scores: Floats) -> Slice:
        part = sample[period.rows]
        return Slice(
            Confusion.of(decisions.alerts[period.rows], part, goal.prevalence),
            period.days,
            name=period.name,
            rows=len(part),
            groups=None if part.groups is None else len(np.unique(part.groups)),
            auc=None if decisions.is_flag else auc_of(scores[period.rows], part),
        )

    by_period = [measure_slice(period, decisions.scores) for period in periods]
    by_subgroup: dict[str, list[Slice]] = {}
    for column, values in subgroups.items():
        by_subgroup[column] = []
        for code in np.unique(values.codes):
            subgroup = Period(str(values.categories[code]), values.codes == code, days)
            by_subgroup[column].append(measure_slice(subgroup, model.scores))
    budgets = []
    for budget, alerts in predictions.budgets.items():
        assert budget.limit is not None
        counts = Confusion.of(alerts, sample, goal.prevalence)
        budgets.append(Budget(counts, days, limit=budget.limit, value=budget.value))
    probabilities = predictions.probabilities
    return Performance(model, others, budgets, by_period, by_subgroup, probabilities, goal)


def budget_choices(
    candidates: Candidates, goal: Goal, rows_per_day: float | None, *, attainable: bool
) -> dict[Goal, Any]:
    """Return the choices that allow from a quarter to four times the errors or alerts of `goal`.

    They have no guarantee. Without a limit in `goal`, they limit the FPR. With `attainable`, a
    limit that would be refused as a goal is left out.
    """
    limit = goal.limit or LIMITS["max_fpr"]
    allowed = limit.as_error(goal.value) if goal.limit else 0
    choices = {}
    for multiple in _BUDGET_MULTIPLES:
        errors = multiple * (allowed or _DEFAULT_BUDGET)
        if errors >= 1 and not limit.per_day:
            break
        value = float(f"{limit.as_error(errors):.12g}")
        budget = Goal(prevalence=goal.prevalence, **{limit.name: value})
        share = budget.at_volume(rows_per_day)
        with suppress(UnattainableError), ignoring_warnings(UserWarning):
            if attainable:
                best_position(candidates, share, check_size=True)
            choices[budget] = choice_for(candidates, share)
    return choices


def choice_for(candidates: Candidates, goal: Goal) -> Any:
    """Return the choice that meets `goal`, or else the end of the curve that errs least in it."""
    position = None
    with suppress(UnattainableError):
        position = best_position(candidates, goal)
    if position is None:
        position = candidates.order[-1 if goal.limit and goal.limit.minimises_fpr else 0]
    return candidates.choices[position]


def choose_at_volume(
    estimator: Any, goal: Goal, rows_per_day: float | None, *calibration: Any, held_out: bool
) -> OperatingPoint:
    """Choose a point as `choose_point` does, for a goal that may be per day.

    A guarantee is about the alert rate, so its messages stay as they are.
    """
    share = goal.at_volume(rows_per_day)
    if goal.limit is None or not goal.limit.per_day or goal.confidence is not None:
        return choose_point(estimator, share, *calibration, held_out=held_out)
    # The estimator would word its objections by the share, which the user did not give.
    try:
        with ignoring_warnings(UserWarning):
            return choose_point(estimator, share, *calibration, held_out=held_out)
    except UnattainableError:
        message = Message(
            "The rows are too few to choose a point for {limit:option} {value:g}, at about "
            "{volume:,.0f} rows a day. Give a longer history, or raise {limit:option}.",
            limit=goal.limit.name,
            value=goal.value,
            volume=rows_per_day,
        )
        raise RocfrontError(message) from None


def auc_of(scores: Floats, sample: Sample) -> float | None:
    """Return the AUC, or None without both classes."""
    if not sample.negatives or not sample.positives:
        return None
    return auc(scores, sample.y, sample.weights)


def alert_benefits(sample: Sample, goal: Goal) -> tuple[Figure, Floats, float]:
    """Return what `goal` optimises, what an alert on each row adds to it, and its value at none.

    More is better, so an FPR and a cost count as negative.
    """
    hits = sample.row_weights * sample.y / (sample.positives or 1)
    false_alarms = sample.row_weights * ~sample.y / (sample.negatives or 1)
    if goal.limit is not None:
        if goal.limit.minimises_fpr:
            return "fpr", -false_alarms, 0.0
        if sample.gains is None:
            return "tpr", hits, 0.0
        return "amount_caught", sample.gains, 0.0
    if goal.costs is None:
        return "balanced_accuracy", (hits - false_alarms) / 2, 0.5
    cost_fp, cost_fn = goal.costs
    rows = sample.negatives + sample.positives
    positives = sample.positives if goal.prevalence is None else goal.prevalence * rows
    saved = cost_fn * positives * hits * (1 if sample.amounts is None else sample.amounts)
    return "cost", saved - cost_fp * (rows - positives) * false_alarms, -float(saved.sum())


def compare_methods(
    model: Decisions,
    baselines: Sequence[Decisions],
    sample: Sample,
    goal: Goal,
    days: float | None = None,
    folds: Folds | None = None,
) -> list[Method]:
    """Return the model, and each baseline with the model's lead where it was measured."""
    on_all_rows = _Comparison(model, sample, goal, days, folds)
    methods = [on_all_rows.model]
    for baseline in baselines:
        rows = ~np.isnan(baseline.scores)
        if rows.all():
            methods.append(on_all_rows.against(baseline))
            continue
        part = sample[rows]
        if not part.negatives or not part.positives:
            raise RocfrontError(
                f"The baseline {baseline.name!r} has no value in any held-out row of one class, so "
                "it cannot be compared. Name another baseline."
            )
        own_folds = None if folds is None else folds._replace(fold_of=folds.fold_of[rows])
        # The days are those of all rows, and do not apply.
        on_its_rows = _Comparison(model.take(rows), part, goal, None, own_folds)
        rival = replace(on_its_rows.model, name=f"model, on the rows of {baseline.name}")
        methods.append(replace(on_its_rows.against(baseline.take(rows)), rival=rival))
    return methods


class _Comparison:
    """The model on some rows. Baselines share its resamples of them, which pairs the tests."""

    def __init__(
        self, model: Decisions, sample: Sample, goal: Goal, days: float | None, folds: Folds | None
    ) -> None:
        self._sample = sample
        self._goal = goal
        self._days = days
        self._folds = folds
        self._figure, self._benefits, self._value_at_none = alert_benefits(sample, goal)
        self._counted = sample.row_weights > 0
        self._inference = None
        if sample.negatives and sample.positives:
            self._inference = Inference(sample[self._counted])
        self.model, self._model_auc = self._measure(model)

    def against(self, decisions: Decisions) -> Method:
        """Return a baseline with the model's lead. The rows must have both classes."""
        baseline, baseline_auc = self._measure(decisions)
        inference = self._inference
        assert inference is not None and baseline_auc is not None
        difference = None
        if self._model_auc is not None:
            difference = inference.difference(
                baseline_auc, self._model_auc, delong=inference.delong
            )
        gained = self._benefits * (self.model.alerts.astype(float) - baseline.alerts)
        lead = Lead(
            advantage=math.fsum(gained),
            p_value=_mcnemar(gained, self._sample.groups),
            overspent=bool(_missed_limit(self.model, baseline, self._goal)),
            missed_limit=_missed_limit(baseline, self.model, self._goal),
            auc=difference,
            auc_test=inference.auc_method,
        )
        return replace(baseline, lead=lead)

    def _measure(self, decisions: Decisions) -> tuple[Method, CurveEstimate | None]:
        scores = decisions.scores
        if self._folds is not None and not decisions.is_flag:
            scores = _placements(scores, self._sample, self._folds.fold_of)
        estimate = interval = None
        is_rule = decisions.is_flag and decisions.kind == "model"
        if self._inference is not None and not is_rule:
            estimate = ScoreCurve(scores[self._counted], self._inference).auc()
            if self._folds is not None:
                mean = _mean_auc(decisions.scores, self._sample, self._folds)
                estimate = _over_folds(estimate, mean, min(self._inference.units), self._folds)
            if not math.isnan(estimate.low + estimate.high):
                interval = estimate.low, estimate.high
        method = Method(
            Confusion.of(decisions.alerts, self._sample, self._goal.prevalence),
            self._days,
            **decisions._replace(scores=scores)._asdict(),
            sample=self._sample,
            auc=None if estimate is None else estimate.value,
            auc_interval=interval,
            figure=self._figure,
            value=abs(self._value_at_none + float(self._benefits[decisions.alerts].sum())),
        )
        return method, estimate


def _missed_limit(one: Method, other: Method, goal: Goal) -> str | None:
    """Return the limited rate, if `one` is well beyond both the limit and `other` in it.

    A flag does not aim at the limit, so where either is one the excess must be significant.
    """
    limit = goal.limit
    if limit is None:
        return None
    low, high = one.counts.interval(limit.rate)
    if (one.is_flag or other.is_flag) and low <= goal.value <= high:
        return None
    ours = limit.as_error(one.counts.rate(limit.rate))
    theirs = limit.as_error(other.counts.rate(limit.rate))
    excess = ours - np.fmax(theirs, limit.as_error(goal.value))
    return limit.rate if excess > _UNFAIR_EXCESS * min(goal.value, 1 - goal.value) else None


def _mcnemar(differences: Floats, groups: Counts | None) -> float:
    """Return the two-sided p-value of McNemar's test, on the sums of the groups' differences."""
    sums = differences if groups is None else np.bincount(groups, differences)
    sums = sums[sums != 0]
    if not len(sums):
        return 1.0
    corrected = max(abs(sums.sum()) - np.abs(sums).mean(), 0)
    return float(2 * ndtr(-corrected / np.linalg.norm(sums)))


def _mean_auc(scores: Floats, sample: Sample, folds: Folds) -> float:
    """Return the mean AUC of the folds that have both classes, or 0.5 if none has."""
    areas = []
    weights = []
    for fold in np.unique(folds.fold_of):
        rows = folds.fold_of == fold
        area = auc_of(scores[rows], sample[rows])
        if area is not None:
            areas.append(area)
            weights.append(1 if folds.are_stratified else sample[rows].positives)
    return float(np.average(areas, weights=weights)) if areas else 0.5


def _over_folds(pooled: CurveEstimate, value: float, units: int, folds: Folds) -> CurveEstimate:
    """Centre the estimate on `value`, and widen it for the degrees of freedom the folds take."""
    count = len(np.unique(folds.fold_of))
    if pooled.deviations is None or units <= count:
        return CurveEstimate(value, math.nan, math.nan)
    factor = math.sqrt((units - 1) / (units - count))
    low = value + factor * (pooled.low - pooled.value)
    high = value + factor * (pooled.high - pooled.value)
    return CurveEstimate(value, max(low, 0.0), min(high, 1.0), factor * pooled.deviations)


def _placements(scores: Floats, sample: Sample, fold_of: Counts) -> Floats:
    """Replace each score by the share of its fold's negatives that score lower.

    Pooled scores of several models would rank rows by their folds too, and so would plain ranks
    where the folds differ in prevalence. For the same reason tied rows of each class are spread
    evenly over their range of shares, in an order that is the same for every score.
    """
    placements = np.empty(len(scores))
    order = np.random.default_rng(0).permutation(len(scores))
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
