"""The members that are sought in a pilot model's residuals: feature crosses and formulas."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.bagging import Map
from rocfront.ensemble.formula_evolution import evolve_formulas
from rocfront.ensemble.formulas import Formula
from rocfront.ensemble.sampling import Owners
from rocfront.ensemble.target_encoding import score_crosses
from rocfront.schema.schema import Schema

_MAX_FORMULA_COLUMNS, MAX_CROSS_COLUMNS = 64, 32
_CROSSES_PER_BAG, _MIN_Z = 16, 1.5
_MAX_DISCRETE_VALUES = 12
# The pilot's probabilities are rounded, so that no search depends on the last digit of ``exp``.
_RESOLUTION = 2.0**-20


class Interactions(NamedTuple):
    """Sets of columns to cross, formulas, and the bags that may use each."""

    crosses: list[tuple[int, ...]]
    formulas: list[Formula]
    owners: Owners


def find_interactions(
    training: TrainingSet,
    columns: Schema,
    out_of_bag: Booleans,
    log_odds: Floats,
    gains: Floats,
    is_free: Booleans,
    families: Collection[str],
    rng: np.random.Generator,
    map_: Map,
) -> Interactions:
    """Search the residuals of the pilot's out-of-bag `log_odds`.

    Each bag searches its own rows and uses only what it found, so that its out-of-bag rows judge
    that fairly. `gains`, of shape (bags, columns), is what each column earned in the pilot. It
    chooses among the columns of a wide table that are free of a constraint.
    """
    matrix, p = training.matrix, np.rint(expit(log_odds) / _RESOLUTION) * _RESOLUTION
    residuals, hessian = training.weights * (training.y - p), training.weights * p * (1 - p)
    distinct = np.array([len(pd.unique(column)) for column in matrix.T])
    is_numeric = np.array([known is None for known in columns.categories])
    is_free = is_free & (distinct > 1)

    discrete = (
        is_free & (~is_numeric | (distinct <= _MAX_DISCRETE_VALUES)) & ("crosses" in families)
    )
    operands = is_free & is_numeric & (distinct > 2) & ("formulas" in families)

    def cross(rows: Counts, gains: Floats, rng: np.random.Generator) -> dict[Any, float]:
        chosen = _most_useful(discrete, gains, MAX_CROSS_COLUMNS, rng)
        return score_crosses(training, rows, chosen, residuals, hessian, rng)

    # Most tables have no cross that beats what the best of so many reaches by chance.
    z = cross(np.arange(len(matrix)), gains.sum(axis=0), rng)
    has_crosses = max(z.values(), default=0) > np.sqrt(2 * np.log(len(z) + 10))

    def search(bag: int, rng: np.random.Generator) -> tuple[list[Any], list[Formula]]:
        rows, own_gains = np.flatnonzero(~out_of_bag[bag]), gains[bag]
        z = cross(rows, own_gains, rng) if has_crosses and len(rows) else {}
        best = sorted((one for one in z if z[one] > _MIN_Z), key=lambda one: -z[one])
        chosen = _most_useful(operands, own_gains, _MAX_FORMULA_COLUMNS, rng)
        return best[:_CROSSES_PER_BAG], evolve_formulas(matrix, chosen, rows, residuals[rows], rng)

    seeds = map(np.random.default_rng, rng.integers(2**63, size=len(out_of_bag)))
    by_bag = zip(*map_(search, range(len(out_of_bag)), seeds), strict=True)
    (crosses, cross_owners), (formulas, formula_owners) = map(_union, by_bag)
    return Interactions(crosses, formulas, Owners(cross_owners, formula_owners))


def _union(by_bag: Sequence[list[Any]]) -> tuple[list[Any], Booleans]:
    """Return the distinct members, and which of them each bag has."""
    members = list(dict.fromkeys(member for own in by_bag for member in own))
    return members, np.array([[member in own for member in members] for own in by_bag], dtype=bool)


def _most_useful(
    eligible: Booleans, gains: Floats, count: int, rng: np.random.Generator
) -> list[int]:
    """Return up to `count` of the eligible columns, by gain, with ties in random order."""
    shuffled = rng.permutation(np.flatnonzero(eligible))
    return sorted(shuffled[np.argsort(-gains[shuffled], kind="stable")[:count]].tolist())
