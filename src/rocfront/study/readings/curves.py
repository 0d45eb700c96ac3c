"""Areas under other curves through test points. Each takes what `measures.points` returns."""

import numpy as np

from rocfront.arrays import Counts


def step_area(fp: list[int], tp: list[int], negatives: int, positives: int) -> float:
    """Sort the points and both corners, and add up rectangles as high as their left ends."""
    x, y = _sorted([0, *fp, negatives], [0, *tp, positives])
    return int(np.diff(x) @ y[:-1]) / (negatives * positives)


def unsorted_area(fp: list[int], tp: list[int], negatives: int, positives: int) -> float:
    """Join the points in the order given. A step to the left subtracts its trapezoid."""
    return _trapezoids([0, *fp, negatives], [0, *tp, positives]) / (negatives * positives)


def open_area(fp: list[int], tp: list[int], negatives: int, positives: int) -> float:
    """Sort the points and join them to (1, 1), but not to (0, 0)."""
    return _trapezoids(*_sorted([*fp, negatives], [*tp, positives])) / (negatives * positives)


def cornerless_area(fp: list[int], tp: list[int], negatives: int, positives: int) -> float:
    """Sort the points and join them to each other only."""
    return _trapezoids(*_sorted(fp, tp)) / (negatives * positives)


def _sorted(fp: list[int], tp: list[int]) -> tuple[Counts, Counts]:
    order = np.lexsort((tp, fp))
    return np.array(fp, dtype=np.int64)[order], np.array(tp, dtype=np.int64)[order]


def _trapezoids(x: Counts | list[int], y: Counts | list[int]) -> float:
    return int((np.diff(x) * np.add(y[1:], y[:-1])).sum()) / 2
