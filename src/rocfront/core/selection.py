"""The choice of an operating point for a goal, with its refusals and warnings.

Without a confidence, a limit holds on average: `roc.candidates` finds the point. With one, the
point must pass the tests of `roc.guarantee` on calibration rows. Nothing here knows a kind of limit
by name.
"""

import copy
import math
from functools import partial
from typing import Any

from rocfront.arrays import Floats
from rocfront.core.arguments import check_both_classes
from rocfront.core.goal import Goal, Limit
from rocfront.core.model import CrispModel, FittedModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.errors import RocfrontError
from rocfront.messages import Message, counted, warn_caller
from rocfront.roc.candidates import Candidates, UnattainableError
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.roc.guarantee import RateTest, rows_needed
from rocfront.roc.rounding import at_most, keeps, rounded_down, rounded_up

REFUSED_OVERLAP = 0.05
"""The share of training rows or groups from which rows can neither choose a point nor check one."""

_CALIBRATION = "calibration rows"


def choose_point(
    estimator: Any,
    goal: Goal,
    matrix: Floats | None = None,
    sample: Sample | None = None,
    *,
    held_out: bool = False,
) -> OperatingPoint:
    """Return the point of a fitted `estimator` that best meets `goal`.

    It is chosen on encoded calibration rows if any are given, and otherwise by cross-fitting.
    `held_out` says that the caller itself kept those rows from the fit.
    """
    # The point keeps a shallow copy, which a later `fit` of the original does not affect.
    estimator = copy.copy(estimator)
    model = fitted_model(estimator)
    if matrix is None or sample is None:
        if goal.confidence is not None:
            raise RocfrontError(
                "confidence needs rows that played no part in fitting. Hold some back, and pass "
                "them as calibration=(X, y)."
            )
        return _best_point(estimator, model.candidates, goal)
    if not held_out:
        _check_rows_are_new(model, matrix, sample)
        _check_groups_are_new(model, sample, goal)
    if goal.confidence is not None:
        return _guaranteed_point(estimator, goal, matrix, sample)
    check_both_classes(sample, "calibration")
    return _best_point(estimator, model.candidates_on(matrix, sample, _CALIBRATION), goal)


def best_position(candidates: Candidates, goal: Goal, *, check_size: bool = False) -> int | None:
    """Return the position of the candidate that meets `goal` best, or None if it is not set.

    Raises
    ------
    UnattainableError
        If the rows show no point to reach a predictive value or, with `check_size`, if the limit
        allows less than one error on them.
    """
    limit, prevalence = goal.limit, goal.prevalence
    if goal.costs is not None:
        return candidates.min_expected_cost(*goal.costs, prevalence)
    if limit is None:
        return None
    if RATES[limit.rate].is_predictive:
        position = candidates.best_above(limit.rate, goal.value, prevalence)
        if position is None:
            raise UnattainableError(_not_shown(candidates, limit, goal))
        return position

    too_few = _too_few_rows(candidates, limit, goal) if check_size else None
    position = candidates.separating()
    rates = candidates.rates(limit.rate, prevalence)
    if position is None or not keeps(rates[position], goal.value, limit.is_floor):
        if too_few is not None:
            raise UnattainableError(too_few)
        return candidates.last_within(limit.rate, goal.value, limit.is_floor, prevalence)

    # More rows would not change the choice of a point that separates the classes.
    if too_few is not None:
        # The folds lose the positive at the boundary. Losing more shows a chance separation.
        least_tp = candidates.positives - candidates.units[1]
        if candidates.fp[position] or candidates.tp[position] < least_tp:
            raise UnattainableError(too_few)
        template = "The point separates the classes, but may break the limit on new rows. {cause}"
        warn_caller(Message(template, cause=too_few))
    return position


def rows_for_guarantee(goal: Goal) -> tuple[bool | None, int]:
    """Return the class whose rows a guarantee counts (None for both), and the fewest needed.

    Rows in groups count once per group. With that many, not one error is allowed.
    """
    assert goal.limit is not None and goal.confidence is not None
    rate = RATES[goal.limit.rate]
    allowed = goal.limit.as_error(goal.value)
    if rate.is_predictive or (rate.depends_on_prevalence and goal.prevalence is not None):
        # The test that counts these rows has half the error level.
        return bool(rate.of_decision), rows_needed(allowed, (1 + goal.confidence) / 2)
    return rate.of_class, rows_needed(allowed, goal.confidence)


def checked_test(goal: Goal, sample: Sample) -> RateTest:
    """Return the test of the limit on the rows that have weight, or raise if none can pass."""
    assert goal.limit is not None and goal.confidence is not None
    rate = RATES[goal.limit.rate]
    rows = sample[sample.row_weights > 0]
    test = RateTest(rate, goal.value, goal.limit.is_floor, rows, goal.confidence, goal.prevalence)
    test.check()
    check_both_classes(sample, "calibration")
    return test


def guaranteed_threshold(training: Candidates, goal: Goal, scores: Floats, sample: Sample) -> float:
    """Return the best threshold on held-out `scores` that is shown to keep the limit.

    `training` holds thresholds of that score on other rows, which order the tests of a precision.
    """
    return checked_test(goal, sample).best_threshold(training, scores[sample.row_weights > 0])


def _best_point(estimator: Any, candidates: Candidates, goal: Goal) -> OperatingPoint:
    """Return the best of `candidates`, or the default point if `goal` is not set."""
    position = best_position(candidates, goal, check_size=True)
    if position is None:
        choice, counts = _default_point(fitted_model(estimator), candidates)
    elif goal.costs is None:
        choice, counts = candidates.choices[position], candidates.confusion(position)
    else:
        choice = candidates.choices[position]
        counts = candidates.cheapest_confusion(position, *goal.costs, goal.prevalence)
    if goal.limit is not None and not goal.limit.minimises_fpr and position == candidates.order[0]:
        warn_caller(
            Message(
                "The point flags nothing, since every rule or threshold that flags a row would "
                "exceed {limit:option} {value:g} on new rows. Raise it, or give more rows.",
                limit=goal.limit.name,
                value=goal.value,
            )
        )
    counts = counts.at(goal.prevalence)
    estimated_on, optimistic = candidates.estimated_on, candidates.optimistic
    return OperatingPoint(estimator, choice, counts, estimated_on, optimistic, goal=goal)


def _default_point(model: FittedModel, candidates: Candidates) -> tuple[Any, Confusion]:
    """Return the choice that `predict` uses, and its counts."""
    choice = model.default_choice()
    if not isinstance(model, CrispModel):
        # No score lies between the default threshold and this one, so their counts are equal.
        nearest = min(one for one in candidates.choices if one >= choice)
        return choice, candidates.confusion(candidates.choices.index(nearest))
    position = candidates.choices.index(choice)
    if candidates is model.candidates:
        # The same rows chose the default rule, for its balanced accuracy.
        return choice, candidates.cheapest_confusion(position, 1, 1, 0.5)
    return choice, candidates.confusion(position)


def _guaranteed_point(estimator: Any, goal: Goal, matrix: Floats, sample: Sample) -> OperatingPoint:
    """Return the best point that these held-out rows show to keep the limit."""
    assert goal.limit is not None and goal.confidence is not None
    model = fitted_model(estimator)
    test = checked_test(goal, sample)
    if len(test.sample) < len(sample):
        matrix = matrix[sample.row_weights > 0]
    if isinstance(model, CrispModel):
        choice = test.best_choice(model.candidates, partial(model.fires, matrix))
        fired = model.fires(matrix, choice)
    else:
        scores = model.scores(matrix)
        choice = test.best_threshold(model.candidates, scores)
        fired = scores >= choice
    counts = Confusion.of(fired, test.sample, goal.prevalence)

    is_useless = counts.fp == counts.negatives if goal.limit.minimises_fpr else counts.tp == 0
    if is_useless:
        effect = "fires on all the negatives" if counts.tp else "finds none of the positives"
        warn_caller(
            f"The best point for which the calibration rows show that the {test.claim} {effect}. "
            f"Give more {test.units}, loosen the limit, or fit shorter rules."
        )
    if goal.confidence < 0.5:
        warn_caller(
            Message(
                "With confidence {level:g}, the point may well break its limit. "
                "{confidence:option} is the chance that the limit holds: for an error level of "
                "{level:g}, give {rest:g}.",
                level=goal.confidence,
                rest=1 - goal.confidence,
            )
        )
    return OperatingPoint(estimator, choice, counts, _CALIBRATION, False, test.describe(), goal)


def _too_few_rows(candidates: Candidates, limit: Limit, goal: Goal) -> Message | None:
    """Return a message if the limit allows less than one error on the rows of `candidates`."""
    allowed = limit.as_error(goal.value)
    step = candidates.resolution(limit.rate, goal.prevalence)
    least_error = min(step, 1)
    if at_most(least_error, allowed):
        return None
    needs = "no number of them can show that it holds. Loosen"
    if allowed:
        needs = f"it takes at least {math.ceil(round(1 / allowed, 6)):,}. Give more rows, or loosen"
    return Message(
        "The table is too small for {limit:option} {value:g}: the {rows:words} have "
        "{units:words}, and {needs:words} {limit:option} to {looser:words}.",
        limit=limit.name,
        value=goal.value,
        rows=candidates.estimated_on,
        units=counted(round(1 / step), f"independent {RATES[limit.rate].row}"),
        needs=needs,
        looser=rounded_down(1 - least_error) if limit.is_floor else rounded_up(least_error),
    )


def _not_shown(candidates: Candidates, limit: Limit, goal: Goal) -> Message:
    shown = candidates.shown(limit.rate, goal.prevalence)
    return Message(
        "For no operating point do the {rows:words} show that the {claim:words}. The most that "
        "they show is {most:words}, at a TPR of {tpr:.3g}. Lower {limit:option} to that, give more "
        "rows, or fit a stronger model.",
        rows=candidates.estimated_on,
        claim=RATES[limit.rate].claim(goal.value, limit.is_floor, goal.prevalence),
        most=rounded_down(shown.max()),
        tpr=candidates.tpr[candidates.offered_vertices()[shown.argmax()]],
        limit=limit.name,
    )


def _check_rows_are_new(model: FittedModel, matrix: Floats, sample: Sample) -> None:
    """Refuse calibration rows with a good share of training rows, and warn of a few."""
    overlap = model.encoding.training_overlap(model.fingerprints(matrix), sample.y)
    if overlap is None:
        return
    problem = "on which the model looks better than it is"
    remedy = "Hold rows back from fit, and calibrate on those alone."
    if overlap.whole:
        raise RocfrontError(f"The calibration rows are the training rows, {problem}. {remedy}")
    if overlap.extent >= REFUSED_OVERLAP:
        raise RocfrontError(
            f"The calibration rows include training rows, {problem}: in one class, about "
            f"{max(overlap.share, 0.01):.0%} of them, beyond what chance explains. {remedy}"
        )
    warn_caller(f"A few of the calibration rows are training rows, {problem}. {remedy}")


def _check_groups_are_new(model: FittedModel, sample: Sample, goal: Goal) -> None:
    """Refuse calibration rows with a good share of training groups, and warn of a few."""
    problem = "on which the model looks better than it does on new groups"
    remedy = "Hold whole groups back from fit. If these are other groups, give them other names."
    share = model.encoding.training_group_share(sample)
    if share >= REFUSED_OVERLAP:
        raise RocfrontError(
            f"About {share:.0%} of the calibration groups are training groups, {problem}. {remedy}"
        )
    if share:
        warn_caller(f"A few of the calibration groups are training groups, {problem}. {remedy}")
    if goal.confidence and model.encoding.training_groups is not None and sample.groups is None:
        raise RocfrontError(
            "The model was fitted on rows in groups, and a guarantee must count groups too. Pass "
            "calibration=(X, y, None, groups). If these rows are independent, give each a group "
            "of its own."
        )
