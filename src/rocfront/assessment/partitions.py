"""Which rows fit, calibrate and test each model of a cross-validation."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans
from rocfront.base.selection import Request
from rocfront.errors import RocfrontError
from rocfront.roc.guarantee import rows_needed
from rocfront.seeds import deal_groups

Rows = NDArray[np.intp]

# Calibration takes a share between these two, aiming at several times the fewest rows that can
# show the guarantee: at the fewest, not one error is allowed.
_LEAST_SHARE, _MOST_SHARE, _AMPLE = 0.25, 0.5, 4
_MANY_ROWS, _MANY_OF_A_CLASS = 20_000, 1_000


class Partition(NamedTuple):
    """The rows of one fit. The final model has no `test`; only a guarantee has `calibration`."""

    fit: Rows
    calibration: Rows | None
    test: Rows | None


class TooFewError(RocfrontError):
    """One class has too few rows, or lies in too few groups, for the folds or the guarantee."""

    def __init__(self, positive: bool, found: int, needed: int, *, guarantee: bool) -> None:
        self.positive, self.found, self.needed, self.guarantee = positive, found, needed, guarantee
        super().__init__(f"A class has {found:,} rows or groups, and needs {needed:,}.")


def default_folds(y: Booleans) -> int:
    """Return 5, or 3 where two thirds of the rows teach a model nearly as much as all of them."""
    ample = len(y) >= _MANY_ROWS and min(y.sum(), (~y).sum()) >= _MANY_OF_A_CLASS
    return 3 if ample else 5


def partition(y: Booleans, groups: Any, folds: int, request: Request, seed: int) -> list[Partition]:
    """Return the final model's partition, then one for each stratified fold.

    The rows of a group are never on two sides of a partition. A row without a group is its own.
    """
    rng, units = np.random.default_rng(seed), _units(groups, len(y))
    for positive in (True, False):
        found = len(np.unique(units[y == positive]))
        # Two folds need four, so that each fit sees more than one example of the class.
        if found < (needed := max(folds, 4 if folds == 2 else 3)):
            raise TooFewError(positive, found, needed, guarantee=False)
    fold_of = deal_groups(y, units, folds, rng)
    sides: list[tuple[Rows, Rows | None]] = [(np.arange(len(y)), None)]
    sides += [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]
    if request.confidence is None:
        return [Partition(train, None, test) for train, test in sides]

    limited = request.max_fpr is None
    limit = 1 - (request.min_tpr or 0) if request.max_fpr is None else request.max_fpr
    fewest = rows_needed(limit, request.confidence)
    for positive, least in ((limited, math.ceil(fewest / _MOST_SHARE)), (not limited, 4)):
        if min(len(np.unique(units[train][y[train] == positive])) for train, _ in sides) < least:
            found = len(np.unique(units[y == positive]))
            needed = max(found + 1, math.ceil(least * folds / (folds - 1)))
            raise TooFewError(positive, found, needed, guarantee=True)
    return [
        Partition(*_hold_out(train, y, units, limited, fewest, rng), test) for train, test in sides
    ]


def _units(groups: Any, rows: int) -> Rows:
    """Return a number per row, from 0 up, that the rows of one group share."""
    if groups is None:
        return np.arange(rows)
    units, known = pd.factorize(pd.Series(groups))
    units[units < 0] = len(known) + np.arange(np.count_nonzero(units < 0))
    return units


def _hold_out(
    train: Rows, y: Booleans, units: Rows, limited: bool, fewest: int, rng: np.random.Generator
) -> tuple[Rows, Rows]:
    """Split training rows into those to fit and those to calibrate on.

    The guarantee needs independent rows, so a held-out group gives one row of each class.
    """
    train = rng.permutation(train)
    mine, other = (pd.unique(units[train][y[train] == side]) for side in (limited, not limited))
    share = float(np.clip(_AMPLE * fewest / len(mine), _LEAST_SHARE, _MOST_SHARE))
    both = np.intersect1d(mine, other)
    shared = rng.permutation(both)[: round(share * len(both))]
    held = [shared]
    for side in (mine, other):
        alone = rng.permutation(np.setdiff1d(side, both))
        held.append(alone[: max(0, math.ceil(share * len(side)) - len(shared))])
    inside = np.isin(units[train], np.concatenate(held))
    rows = train[inside]
    first = np.unique(2 * units[rows] + y[rows], return_index=True)[1]
    return np.sort(train[~inside]), np.sort(rows[first])
