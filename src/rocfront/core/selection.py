"""The choice of an operating point for a goal, with its refusals and warnings.

Without a confidence, a limit holds on average: `roc.candidates` finds the point. With one, the
point must pass the tests of `roc.guarantee` on calibration rows. Nothing here knows a kind of limit
by name.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import check_both_classes
from rocfront.core.goal import Goal, Limit
from rocfront.core.model import CrispModel, FittedModel, fitted_model
from rocfront.core.operating_point import Estimator, OperatingPoint
from rocfront.errors import RocfrontError
from rocfront.messages import Message, counted, warn_caller
from rocfront.roc.candidates import Candidates, UnattainableError
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.roc.guarantee import RateTest, rows_needed, sequential_tests
from rocfront.roc.rounding import at_most, keeps, rounded_down, rounded_up

_CALIBRATION = "calibration rows"
_REFUSED_OVERLAP = 0.05


def choose_point(
    estimator: Estimator,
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


def _best_point(estimator: Estimator, candidates: Candidates, goal: Goal) -> OperatingPoint:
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
        claim=_claim(goal),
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
    if overlap.extent >= _REFUSED_OVERLAP:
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
    if share >= _REFUSED_OVERLAP:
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


def _claim(goal: Goal) -> str:
    """Return the limit as a clause, such as "FPR is at most 0.01"."""
    assert goal.limit is not None
    rate = RATES[goal.limit.rate]
    where = ""
    if goal.prevalence is not None and rate.depends_on_prevalence:
        where = f" at prevalence {goal.prevalence:g}"
    side = "least" if goal.limit.is_floor else "most"
    return f"{rate.label}{where} is at {side} {goal.value:g}"


# Guarantees. Each function below takes a goal with a limit and a confidence.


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


def checked_test(goal: Any, sample: Sample) -> RateTest:
    """Return the test of the limit on the rows that have weight, or raise if none can pass."""
    goal = Goal(**goal.to_dict())  # TRANSITIONAL
    assert goal.limit is not None
    rows = sample[sample.row_weights > 0]
    test = RateTest(RATES[goal.limit.rate], goal.value, goal.limit.is_floor, rows, goal.prevalence)
    _check_equal_weights(test)
    _check_test_can_pass(test, goal)
    check_both_classes(sample, "calibration")
    return test


def guaranteed_threshold(training: Candidates, goal: Any, scores: Floats, sample: Sample) -> float:
    """Return the best threshold on held-out `scores` that is shown to keep the limit.

    `training` holds thresholds of that score on other rows, which order the tests of a precision.
    """
    goal = Goal(**goal.to_dict())  # TRANSITIONAL
    test = checked_test(goal, sample)
    return _guaranteed_threshold(training, test, goal, scores[sample.row_weights > 0])


def _guaranteed_point(
    estimator: Estimator, goal: Goal, matrix: Floats, sample: Sample
) -> OperatingPoint:
    """Return the best point that these held-out rows show to keep the limit."""
    assert goal.limit is not None and goal.confidence is not None
    model = fitted_model(estimator)
    test = checked_test(goal, sample)
    if len(test.sample) < len(sample):
        matrix = matrix[sample.row_weights > 0]
    if isinstance(model, CrispModel):
        choice = _last_passing(model.candidates, test, goal, partial(model.fires, matrix))
        fired = model.fires(matrix, choice)
    else:
        scores = model.scores(matrix)
        choice = _guaranteed_threshold(model.candidates, test, goal, scores)
        fired = scores >= choice
    counts = Confusion.of(fired, test.sample, goal.prevalence)

    is_useless = counts.fp == counts.negatives if goal.limit.minimises_fpr else counts.tp == 0
    if is_useless:
        effect = "fires on all the negatives" if counts.tp else "finds none of the positives"
        warn_caller(
            f"The best point for which the calibration rows show that the {_claim(goal)} {effect}. "
            f"Give more {_units(test)}, loosen the limit, or fit shorter rules."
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
    claim = f"With confidence {goal.confidence:g}, the true {_claim(goal)}"
    if test.sample.clustered and test.by_class:
        claim += ", where FPR and TPR are averages over new groups, each counting once"
    elif test.sample.clustered:
        claim += f" on average over new {_units(test)}, each counting once whatever its size"
    return OperatingPoint(estimator, choice, counts, _CALIBRATION, False, f"{claim}.", goal)


def _guaranteed_threshold(training: Candidates, test: RateTest, goal: Goal, scores: Floats) -> Any:
    if test.rate.is_predictive:
        return _last_passing(training, test, goal, lambda threshold: scores >= threshold)
    return test.loosest_threshold(scores, _error_level(goal))


def _last_passing(
    training: Candidates, test: RateTest, goal: Goal, fires: Callable[[Any], Booleans]
) -> Any:
    """Test the points in a sequence that the training rows fix, and take the last that passes."""
    assert goal.limit is not None
    alpha = _error_level(goal)
    order, shares = test.sequence(training)
    choices = [training.choices[position] for position in order]
    passed = sequential_tests(choices, alpha * shares, lambda one, at: test.passes(fires(one), at))
    for choice in reversed(passed):
        if test.keeps_overall(fires(choice)):
            return choice
    if not test.rate.is_predictive:
        # The constant rule makes no error of this kind on any row, so it needs no test.
        return choices[0]

    best = max(test.bound(fires(choice), alpha / 2) for choice in choices)
    reason = f"The most that they could show is about {rounded_down(best)}."
    if test.keeps(best):
        reason = "It is at the edge of what they can show."
    raise UnattainableError(
        Message(
            "For no point do the calibration rows show with confidence {level:g} that the "
            "{claim:words}. {reason:words} Give more rows, or lower {limit:option} or "
            "{confidence:option}.",
            level=goal.confidence,
            claim=_claim(goal),
            reason=reason,
            limit=goal.limit.name,
        )
    )


def _check_equal_weights(test: RateTest) -> None:
    """Raise unless the weights are equal among the rows of each rate that is tested."""
    y, weights = test.sample.y, test.sample.row_weights
    if test.by_class:
        parts = [weights[~y], weights[y]]
    elif test.rate.depends_on_prevalence:
        parts = [weights]
    else:
        parts = [weights[y == test.rate.of_class]]
    if any(len(np.unique(part)) > 1 for part in parts):
        raise RocfrontError(
            Message(
                "{confidence:option} cannot be given for calibration rows of unequal weight: its "
                "tests count independent rows, and a weight does not say how many of those a row "
                "is. Leave it out, and read the intervals. If the weights count separate cases, "
                "repeat the rows. If they undo a sampling by class, leave them out and give "
                "{prevalence:option}."
            )
        )


def _check_test_can_pass(test: RateTest, goal: Goal) -> None:
    """Raise if even a rule without errors on these rows would not pass."""
    assert goal.limit is not None and goal.confidence is not None
    y, alpha = test.sample.y, _error_level(goal)
    flawless = y if test.rate.is_predictive else np.full_like(y, test.is_floor)
    if test.passes(flawless, alpha):
        return
    start = f"To show with confidence {goal.confidence:g} that the {_claim(goal)} takes"
    remedy = "loosen the limit, or lower the confidence."
    if test.by_class:
        units = "groups" if test.sample.clustered else "rows"
        raise RocfrontError(
            f"{start} more calibration {units}: even without one error, these would show only "
            f"{test.bound(flawless, alpha):.3g}. Give more {units}, {remedy}"
        )
    found = test.errors(flawless).units
    needed = max(found + 1, rows_needed(goal.limit.as_error(goal.value), goal.confidence))
    if test.rate.is_predictive:
        # A flawless rule gives this decision to the rows of one class.
        test = replace(test, rate=RATES["tpr" if test.rate.of_decision else "fpr"])
    raise RocfrontError(
        f"{start} at least {needed:,} {_units(test)}, and the calibration rows have {found:,}. "
        f"Give more {_units(test)}, {remedy}"
    )


def _error_level(goal: Goal) -> float:
    assert goal.confidence is not None
    return 1 - goal.confidence


def _units(test: RateTest) -> str:
    """Return what the test counts, such as "negatives" or "groups with a negative"."""
    rate = test.rate
    if not test.sample.clustered:
        return rate.rows
    if rate == RATES["alert_rate"]:
        return "groups"
    article = "an" if rate.row[0] in "aeiou" else "a"
    return f"groups with {article} {rate.row}"
