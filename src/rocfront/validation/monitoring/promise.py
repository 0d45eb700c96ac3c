"""What a saved point remembers for a later check: its goal, its rates and its columns' roles.

The keys of the record are part of the saved-model format.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.operating_point import OperatingPoint, with_calibration_rows
from rocfront.core.overlap import checksum
from rocfront.core.profile import Profile, profile_from_state
from rocfront.core.transitional import (
    point_counts,
    point_internals,
    point_record,
    point_request,
    with_record,
)
from rocfront.roc.counts import Confusion
from rocfront.validation.goal import Goal


@dataclass(frozen=True)
class Promise:
    """The rates that a point should have on new rows.

    Attributes
    ----------
    confusion : Confusion
    estimated_on : str
        The rows that it counts.
    optimistic : bool
        Whether those rows chose the point, because no others were at hand.
    own : Confusion
        The saved point's own counts. Held-out ones are those of the folds' points.
    guaranteed : bool
        Whether the point was chosen with a confidence.
    folds : tuple of Confusion
        The parts of `confusion`, if it was cross-validated.
    """

    confusion: Confusion
    estimated_on: str
    optimistic: bool
    own: Confusion
    guaranteed: bool = False
    folds: tuple[Confusion, ...] = ()

    def instability(self, name: str) -> float:
        """Return how far one fit's true rate strays from the mean, as a standard deviation.

        It is the spread between the folds beyond their sampling error, by the method of moments.
        """
        folds = [fold.at(None) for fold in self.folds]
        if len(folds := [fold for fold in folds if not math.isnan(fold.rate(name))]) < 2:
            return 0.0
        sizes = [(fold.sizes or {}).get(name, fold.fraction(name)[1]) for fold in folds]
        rates = np.array([fold.rate(name) for fold in folds])
        sampling = rates.mean() * (1 - rates.mean()) * np.mean(1 / np.maximum(sizes, 1))
        return math.sqrt(max(0.0, rates.var(ddof=1) - sampling) * (1 + 1 / len(folds)))


def with_promise(
    point: OperatingPoint,
    goal: Goal,
    roles: dict[str, Any],
    held_out: Confusion | None,
    folds: Sequence[Confusion],
    estimated_on: str,
) -> OperatingPoint:
    """Return `point` with what `saved_goal`, `saved_roles` and `promise_of` read."""
    promise = held_out and {
        "counts": held_out.to_dict(),
        "folds": [fold.to_dict() for fold in folds],
        "estimated_on": estimated_on,
    }
    stated = {name: value for name, value in goal._asdict().items() if value is not None}
    return with_record(point, goal=stated, roles=roles, promise=promise)


def with_rows(
    point: OperatingPoint, matrix: Floats, y: Booleans, chose: Any, profile: Profile | None = None
) -> OperatingPoint:
    """Return `point` with what recognises an encoded file, and those of its rows that `chose` it.

    A `profile` replaces the model's as the reference for drift.
    """
    return with_record(
        with_calibration_rows(point, matrix[chose], y[chose]),
        checksum=checksum(matrix),
        profile=None if profile is None else [column.to_dict() for column in profile],
    )


def with_hours(point: OperatingPoint, hourly: Floats | None, step: float = 1) -> OperatingPoint:
    """Return `point` with the share of a day's rows in each hour, and the days of one stamp."""
    return with_record(point, hours=None if hourly is None else hourly.tolist(), stamp_days=step)


def saved_hours(point: OperatingPoint) -> Floats | None:
    """Return the shares that `with_hours` saved."""
    saved = point_record(point).get("hours")
    return None if saved is None else np.array(saved, dtype=float)


def saved_stamp_days(point: OperatingPoint) -> float:
    """Return the days of one stamp that `with_hours` saved."""
    return float(point_record(point).get("stamp_days", 1))


def saved_profile(point: OperatingPoint) -> Profile | None:
    """Return the reference for drift: the later rows that chose `point`, or the training rows."""
    encoding = point_internals(point).model.encoding
    own = profile_from_state(point_record(point).get("profile"), encoding.columns)
    return own or encoding.profile


def saved_goal(point: OperatingPoint) -> Goal:
    """Return the goal that `point` was chosen for, which is empty if that is not known."""
    request = point_request(point)
    return Goal(**point_record(point).get("goal", {} if request is None else request.to_dict()))


def saved_roles(point: OperatingPoint) -> dict[str, Any]:
    """Return the names of the target, group, time, weight and amount columns, where known.

    Under "positive" may be the target's labels for the positive class, if they are not the model's.
    """
    layout = point_internals(point).model.encoding.columns.layout
    roles: dict[str, Any] = (
        {} if layout is None else {"target": layout.target, "group": layout.group}
    )
    return roles | point_record(point).get("roles", {})


def promise_of(point: OperatingPoint) -> Promise:
    """Return the held-out rates that were saved with `point`, or else the best that it has."""
    own, guaranteed = point_counts(point), point.guarantee is not None
    if saved := point_record(point).get("promise"):
        counts, *folds = map(Confusion.from_dict, (saved["counts"], *saved["folds"]))
        return Promise(counts, str(saved["estimated_on"]), False, own, guaranteed, tuple(folds))
    return Promise(own, point.estimated_on, point.optimistic, own, guaranteed)
