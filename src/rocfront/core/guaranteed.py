"""The choice of an operating point whose true rate keeps a limit, with a stated confidence."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.goal import Goal
from rocfront.core.model import CrispModel, FittedModel
from rocfront.core.sample import check_both_classes
from rocfront.errors import RocfrontError
from rocfront.messages import warn_caller
from rocfront.roc import guarantee
from rocfront.roc.candidates import Candidates, UnattainableError, rounded_down
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.guarantee import RateTest

# Each rate's name, and the rows that it is a share of, in the plural and the singular.
_WORDS = {
    "fpr": ("FPR", "negatives", "a negative"),
    "tpr": ("TPR", "positives", "a positive"),
    "precision": ("precision", "alerts", "an alert"),
    "alert_rate": ("alert rate", "rows", ""),
}


class Guaranteed(NamedTuple):
    """A model's choice, its counts on the calibration rows, and the sentence that holds for it."""

    choice: Any
    counts: Confusion
    guarantee: str


def choose_with_guarantee(
    model: FittedModel, request: Goal, matrix: Floats, sample: Sample
) -> Guaranteed:
    """Return the best point that these held-out rows show to keep the limit of `request`."""
    test, counted = checked_test(request, sample), sample.row_weights > 0
    rows, confidence = matrix if counted.all() else matrix[counted], cast(float, request.confidence)
    if isinstance(model, CrispModel):
        choice = _last_passing(model.candidates, test, partial(model.fires, rows), 1 - confidence)
        fired = model.fires(rows, choice)
    else:
        scores = model.scores(rows)
        choice = _threshold(model.candidates, test, scores, 1 - confidence)
        fired = scores >= choice
    sample = test.sample
    counts = Confusion.of(fired, sample)
    if counts.fp == counts.negatives if test.rate == "tpr" else counts.tp == 0:
        effect = "fires on all the negatives" if counts.tp else "finds none of the positives"
        warn_caller(
            f"The best point for which the calibration rows show that the {_claim(test)} {effect}. "
            f"Give more {_units(test)}, loosen the limit, or fit shorter rules."
        )
    if confidence < 0.5:
        warn_caller(
            f"With confidence {confidence:g}, the point may well break its limit. confidence is "
            f"the chance that the limit holds: for an error level of {confidence:g}, give "
            f"{1 - confidence:g}."
        )
    sentence = f"With confidence {confidence:g}, the true {_claim(test)}"
    if sample.clustered and test.by_class:
        sentence += ", where FPR and TPR are averages over new groups, each counting once"
    elif sample.clustered:
        sentence += f" on average over new {_units(test)}, each counting once whatever its size"
    return Guaranteed(choice, counts, f"{sentence}.")


def guaranteed_threshold(
    training: Candidates, request: Any, scores: Floats, sample: Sample
) -> float:
    """Return the threshold that `choose_with_guarantee` would, for any score of held-out rows.

    `training` holds thresholds of that score on other rows, which order the tests of a precision.
    """
    test, alpha = checked_test(request, sample), 1 - cast(float, request.confidence)
    return _threshold(training, test, scores[sample.row_weights > 0], alpha)


def checked_test(request: Any, sample: Sample) -> RateTest:
    """Return the test of the limit on the rows that have weight, or raise if none can pass."""
    request = Goal(**request.to_dict())
    assert request.limit is not None
    test = RateTest(
        request.limit.rate, request.value, sample[sample.row_weights > 0], request.prevalence
    )
    _check_weights(test)
    _check_size(test, cast(float, request.confidence))
    check_both_classes(sample, "calibration")
    return test


def _threshold(training: Candidates, test: RateTest, scores: Floats, alpha: float) -> float:
    if test.rate == "precision":
        return _last_passing(training, test, lambda threshold: scores >= threshold, alpha)
    return guarantee.loosest_threshold(
        test, scores, lambda fired: test.passes(fired, alpha) and _keeps_overall(test, fired)
    )


def _keeps_overall(test: RateTest, fired: Booleans) -> bool:
    """Return whether the rate over all rows keeps the limit, as the groups' average may alone."""
    if not test.sample.clustered:
        return True
    return test.keeps(Confusion.of(fired, Sample(test.sample.y), test.prevalence).rate(test.rate))


def _last_passing(
    training: Candidates, test: RateTest, fires: Callable[[Any], Booleans], alpha: float
) -> Any:
    """Test the points in a sequence that the training rows fix, and take the last that passes."""
    order, shares = _sequence(training, test)
    rules, levels = [training.choices[index] for index in order], alpha * shares
    passed = guarantee.sequential_tests(rules, levels, lambda r, at: test.passes(fires(r), at))
    for rule in reversed(passed):
        if _keeps_overall(test, fires(rule)):
            return rule
    if test.rate == "precision":
        raise _precision_not_shown(test, rules, alpha, fires)
    # The constant rule makes no error of this kind on any row, so it needs no test.
    return rules[0]


def _sequence(training: Candidates, test: RateTest) -> tuple[Any, Floats]:
    """Return the positions of the points to test, and their shares of the error level."""
    if test.rate == "precision":
        alerts = training.rates("alert_rate")
        return guarantee.precision_sequence(training.order, alerts, _promise(training, test))
    order = training.order[::-1] if test.is_floor else training.order
    return order, np.eye(1, len(order))[0]


def _promise(training: Candidates, test: RateTest) -> Floats:
    """Return a figure that grows with each point's chance to pass the test of a precision."""
    precision = training.rates("precision", test.prevalence)
    # The arcsine gives a proportion a variance that depends on the number of rows alone.
    margin = np.arcsin(np.sqrt(precision)) - math.asin(math.sqrt(test.limit))
    return np.nan_to_num(margin * np.sqrt(training.fp + training.tp), nan=-np.inf)


def _check_weights(test: RateTest) -> None:
    """Raise unless the weights are equal among the rows of each rate that is tested."""
    y, weights = test.sample.y, test.sample.row_weights
    parts = {"fpr": [~y], "tpr": [y]}.get(test.rate, [~y, y] if test.by_class else [y | ~y])
    if any(len(np.unique(weights[rows])) > 1 for rows in parts):
        raise RocfrontError(
            "confidence cannot be given for calibration rows of unequal weight: its tests count "
            "independent rows, and a weight does not say how many of those a row is. Leave out "
            "confidence, and read the intervals. If the weights count separate cases, repeat the "
            "rows. If they undo a sampling by class, leave them out and state the prevalence."
        )


def _check_size(test: RateTest, confidence: float) -> None:
    """Raise if even a rule without errors on these rows would not pass."""
    y = test.sample.y
    flawless = y if test.is_floor else np.zeros_like(y)
    if test.passes(flawless, 1 - confidence):
        return
    start = f"To show with confidence {confidence:g} that the {_claim(test)} takes"
    remedy = "loosen the limit, or lower the confidence."
    if test.by_class:
        units = "groups" if test.sample.clustered else "rows"
        raise RocfrontError(
            f"{start} more calibration {units}: even without one error, these would show only "
            f"{test.bound(flawless, 1 - confidence):.3g}. Give more {units}, {remedy}"
        )
    found = test.errors(flawless).units
    limit = 1 - test.limit if test.is_floor else test.limit
    needed, units = max(found + 1, guarantee.rows_needed(limit, confidence)), _units(test)
    if test.rate == "precision":
        units = "groups with a positive" if test.sample.clustered else "positives"
    raise RocfrontError(
        f"{start} at least {needed:,} {units}, and the calibration rows have {found:,}. Give more "
        f"{units}, {remedy}"
    )


def _precision_not_shown(
    test: RateTest, rules: list[Any], alpha: float, fires: Callable[[Any], Booleans]
) -> UnattainableError:
    best = max(test.bound(fires(rule), alpha / 2) for rule in rules)
    reason = f"The most that they could show is about {rounded_down(best)}."
    if test.keeps(best):
        reason = "It is at the edge of what they can show."
    return UnattainableError(
        f"For no point do the calibration rows show with confidence {1 - alpha:g} that the "
        f"{_claim(test)}. {reason} Give more rows, or lower min_precision or the confidence."
    )


def _claim(test: RateTest) -> str:
    where = f" at prevalence {test.prevalence:g}" if test.by_class else ""
    side = "least" if test.is_floor else "most"
    return f"{_WORDS[test.rate][0]}{where} is at {side} {test.limit:g}"


def _units(test: RateTest) -> str:
    _, rows, row = _WORDS[test.rate]
    if not test.sample.clustered:
        return rows
    return f"groups with {row}" if row else "groups"


def rows_for_guarantee(goal: Goal) -> tuple[bool | None, int]:
    """Return the class whose rows a guarantee counts (None for both), and the fewest needed.

    Rows in groups count once per group. With that many, not one error is allowed.
    """
    assert goal.limit is not None
    name, limit = goal.limit.name, goal.value
    confidence = cast(float, goal.confidence)
    if name == "min_precision":
        # The most promising point is tested at half the error level.
        return True, guarantee.rows_needed(1 - limit, (1 + confidence) / 2)
    if name == "max_alert_rate" and goal.prevalence is not None:
        return False, guarantee.rows_needed(limit, (1 + confidence) / 2)
    label = {"max_fpr": False, "min_tpr": True}.get(name)
    return label, guarantee.rows_needed(1 - limit if label else limit, confidence)
