"""The warnings about a fitted point, from counts whose verdict is known."""

import pytest

from rocfront.core.goal import Goal
from rocfront.io.roles import Roles
from rocfront.roc.counts import Confusion
from rocfront.validation.cautions import cautions
from rocfront.validation.result import Rates

HELD_OUT = Confusion(20, 80, 200, 100)


def said(goal, held_out=HELD_OUT, own=HELD_OUT):
    return {one.code: str(one) for one in cautions(goal, Rates(held_out, 10), own, Roles())}


@pytest.mark.parametrize("goal", [Goal(), Goal(max_fpr=0.1), Goal(min_tpr=0.8)])
def test_a_point_that_keeps_its_goal_gets_none(goal):
    assert said(goal) == {}


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        (Goal(max_fpr=0.08), "FPR of 0.100 is above the budget of 0.08, though by no more than"),
        (Goal(max_fpr=0.01), "FPR of 0.100 is above the budget of 0.01. "),
        (Goal(min_tpr=0.95), "TPR of 0.800 is below the goal of 0.95. "),
        (Goal(max_alerts_per_day=5), "alerts a day of 10.0 is above the budget of 5. "),
    ],
)
def test_a_missed_limit_is_chance_within_the_interval(goal, words):
    assert words in said(goal)["limit_missed"]


def test_a_computed_limit_counts_as_its_decimal():
    for k in range(11):
        counts = Confusion(k, k, 10, 10)
        for limit in (1 - (10 - k) / 10, k * 0.1):
            for goal in (Goal(max_fpr=limit), Goal(min_tpr=limit)):
                assert "limit_missed" not in said(goal, counts, counts)


def test_a_saved_point_that_is_unlike_the_folds():
    found = said(Goal(max_fpr=0.1), own=Confusion(62, 80, 200, 100))
    assert "its FPR is 0.310 by its own estimate" in found["unlike_the_folds"]
