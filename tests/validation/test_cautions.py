"""The warnings about a fitted point, on a table whose held-out counts are known."""

import numpy as np
import pandas as pd
import pytest

from rocfront.core.goal import Goal
from rocfront.io.roles import Roles
from rocfront.roc.counts import Confusion
from rocfront.validation.cautions import cautions
from rocfront.validation.result import Rates


def days(false_alarms=0, misses=0):
    """Return 30 days of 20 negatives and 10 positives, of which the folds test the last 20.

    The column `x` separates the classes, but for so many rows of each of the last five days. No
    fold is fitted on those. Two positives a day have a higher value than any negative.
    """
    usual = [0] * 20 + [1] * 8 + [2] * 2
    late = [1] * false_alarms + [0] * (20 - false_alarms + misses) + [1] * (8 - misses) + [2] * 2
    times = np.datetime64("2024-01-01") + np.arange(30).repeat(30)
    return pd.DataFrame({"t": times, "x": usual * 25 + late * 5, "y": ([0] * 20 + [1] * 10) * 30})


@pytest.mark.parametrize("goal", [[], ["--max-fpr", 0.1], ["--min-tpr", 0.8]])
def test_a_point_that_keeps_its_goal_gets_none(fit_in_time, goal):
    assert fit_in_time(days(1, 1), *goal)["cautions"] == []


@pytest.mark.parametrize(
    ("errors", "goal", "words"),
    [
        (
            (8, 0),
            "--max-fpr=0.08",
            "FPR of 0.100 is above the budget of 0.08, though by no more than",
        ),
        ((8, 0), "--max-fpr=0.06", "FPR of 0.100 is above the budget of 0.06. "),
        ((0, 8), "--min-tpr=0.88", "TPR of 0.800 is below the goal of 0.88. "),
        ((16, 0), "--max-alerts-per-day=11", "alerts a day of 14.0 is above the budget of 11. "),
    ],
)
def test_a_missed_limit_is_chance_within_the_interval(fit_in_time, errors, goal, words):
    assert words in fit_in_time(days(*errors), goal)["cautions"][0]


def test_a_broken_limit_is_refused_with_all_its_digits(fit_in_time):
    # The fixture fails with the command's error message.
    with pytest.raises(AssertionError, match=r"goal is at most 0\.03125, so no model is saved"):
        fit_in_time(days(16), "--max-fpr=0.03125")


def test_a_saved_point_that_is_unlike_the_folds(fit_in_time):
    (caution,) = fit_in_time(days(8), "--max-fpr", 0.3)["cautions"]
    # The latest seven days choose the point, and 40 of their 140 negatives are false alarms.
    assert "its FPR is 0.286 by its own estimate, against 0.100 held out" in caution


def test_a_high_tpr_can_be_unlike_the_folds_too():
    held_out, own = (Confusion(50, found, 1000, 1000) for found in (900, 700))
    (caution,) = cautions(Goal(max_fpr=0.05), Rates(held_out, None), own, Roles())
    assert caution.code == "unlike_the_folds"
