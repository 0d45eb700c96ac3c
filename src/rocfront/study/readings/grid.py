"""The declared grid of readings.

A reading takes some pools, and turns each trial into one AUC. The report adds the study's own
measures (`rocfront.study.measures`), whose values it already has.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocfront.ibc.chains import pool_hull
from rocfront.roc.curves import area, auc
from rocfront.study.measures import MEASURES, points
from rocfront.study.readings import curves
from rocfront.study.readings.pools import MIN_MAX, STORED
from rocfront.study.readings.trial import Trial, member_aucs

Area = Callable[[Trial], float]

ALONE, COMBINED = ("L", "GP"), ("L-IBC", "GP-IBC", "LRS-IBC")


class Reading(NamedTuple):
    label: str
    optimistic: bool
    """Whether test labels pick the points."""
    area: Area
    methods: tuple[str, ...] = ALONE + COMBINED
    pools: str = STORED
    """Or a key of `pools.EVOLUTIONS`."""


def _measure(name: str) -> Area:
    measure = MEASURES[name]
    return lambda trial: measure.area(**trial.point_sets[measure.points])


def _toolbox(name: str) -> Reading:
    measure = MEASURES[name]
    return Reading(
        f"Toolbox passes, {measure.label.lower()}",
        measure.optimistic,
        lambda trial: measure.area(**trial.toolbox_point_sets[measure.points]),
        COMBINED,
    )


def _through_vertices(area: Callable[..., float]) -> Area:
    return lambda trial: area(**trial.vertices)


def _front(trial: Trial) -> float:
    members, thresholds = trial.front_tests()
    return area(**points(trial.test[:, members] >= thresholds, trial.truth))


def _both_sides(trial: Trial) -> float:
    """Join the test points of the training hull's upper and lower vertices, as Qhull gives them."""
    upper = trial.forest.responses(trial.test, trial.forest.vertices)
    # The lower side is the upper side of the negated scores, with every decision reversed.
    negated = pool_hull(-trial.train, trial.y)
    lower = ~negated.responses(-trial.test, negated.vertices)
    return area(**points(np.hstack([upper, lower]), trial.truth))


def _strict(trial: Trial) -> float:
    members, thresholds = trial.hull_tests()
    return area(**points(trial.test[:, members] > thresholds, trial.truth))


def _next_member(trial: Trial) -> float:
    members, thresholds = trial.hull_tests()
    others = (members + 1) % trial.test.shape[1]
    return area(**points(trial.test[:, others] >= thresholds, trial.truth))


def _at_zero(trial: Trial) -> float:
    members, _ = trial.hull_tests()
    return area(**points(trial.test[:, members] >= 0, trial.truth))


def _leftmost_member(trial: Trial) -> float:
    members, _ = trial.hull_tests()
    return auc(trial.test[:, members[0]], trial.truth) if len(members) else 0.5


def _mean_member(trial: Trial) -> float:
    return float(member_aucs(trial.test, trial.truth).mean())


def _first_member(trial: Trial) -> float:
    return auc(trial.test[:, 0], trial.truth)


def _best_in_training(trial: Trial) -> float:
    return auc(trial.test[:, member_aucs(trial.train, trial.y).argmax()], trial.truth)


def _best_in_test(trial: Trial) -> float:
    return float(member_aucs(trial.test, trial.truth).max())


def _evolved(pools: str, label: str) -> dict[str, Reading]:
    """Return the readings of pools that were evolved in another way."""
    fused = ("L-IBC", "GP-IBC")
    found = {
        f"{pools}/{name}": Reading(
            f"{label}, {MEASURES[name].label.lower()}",
            MEASURES[name].optimistic,
            _measure(name),
            methods,
            pools,
        )
        # Only IBC stores points beside its final ones.
        for name, methods in [("auc", ALONE + fused), ("auc_stored_hull", fused)]
    }
    mean = Reading(f"{label}, mean member AUC", False, _mean_member, ALONE, pools)
    return found | {f"{pools}/mean_member": mean}


GRID = {
    "step": Reading("Final points, as steps", False, _through_vertices(curves.step_area)),
    "unsorted": Reading(
        "Final points, in training order", False, _through_vertices(curves.unsorted_area)
    ),
    "open": Reading("Final points, without (0, 0)", False, _through_vertices(curves.open_area)),
    "cornerless": Reading(
        "Final points, without both corners", False, _through_vertices(curves.cornerless_area)
    ),
    "front": Reading("Training front in place of the hull", False, _front, ALONE),
    "strict": Reading("Thresholds applied with > for ≥", False, _strict, ALONE),
    "next_member": Reading("Thresholds applied to the next member", False, _next_member, ALONE),
    "at_zero": Reading("Thresholds left at 0", False, _at_zero, ALONE),
    "mean_member": Reading("Mean member AUC", False, _mean_member, ALONE),
    "first_member": Reading("First member's own curve", False, _first_member, ALONE),
    "leftmost_member": Reading("Leftmost hull member's own curve", False, _leftmost_member, ALONE),
    "best_in_training": Reading("No IBC: best member in training", False, _best_in_training),
    "best_in_test": Reading("No IBC: best member on the test rows", True, _best_in_test),
    **{
        f"toolbox/{name}": _toolbox(name)
        for name in ("auc", "auc_stored", "auc_stored_hull", "auc_members_hull")
    },
    **_evolved("algorithm1", "Algorithm 1 as printed"),
    **_evolved("averaged", "Ties averaged in a bin"),
    **_evolved("unscaled", "No scaling"),
    **_evolved("unevolved", "No evolution"),
    "both_sides": Reading(
        "Min-max scaling, both sides of the hull", False, _both_sides, ALONE, MIN_MAX
    ),
}
CONTROLS = {
    *("next_member", "at_zero", "first_member", "leftmost_member"),
    *("best_in_training", "best_in_test"),
    *(name for name, reading in GRID.items() if reading.pools == "unevolved"),
}
"""Slips and controls. They contradict the paper, so none counts as the closest reading."""
