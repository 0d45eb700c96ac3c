"""Which members each booster and the forest draw for their split searches, and how often."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.boosting import RISING_STEP
from rocfront.ensemble.members import Members

FAMILIES = ("columns", "encodings", "linear", "kernels", "crosses", "formulas")
_GAIN_SHARE = 0.5


class Mix(NamedTuple):
    """A booster's probability of drawing each family of discriminants.

    The rest goes to the tabular members, among which a target encoding of one column counts
    `encodings` times as much as a column, a cross `crosses` times, and a formula `formulas` times.
    """

    linear: float = 0.0
    kernels: float = 0.0
    encodings: float = 1.0
    crosses: float = 0.0
    formulas: float = 1.0


MIXED = Mix(linear=0.1, kernels=0.27, encodings=2.0, crosses=2.0, formulas=0.5)
TABULAR = Mix()
CROSSED = Mix(encodings=4.0, crosses=8.0)
SMOOTH = Mix(linear=0.6, kernels=0.4)
FOREST = Mix(linear=0.03, kernels=0.05, encodings=2.0, crosses=2.0, formulas=0.4)


class Owners(NamedTuple):
    """Which bags found each cross and each formula, in shape (bags, members)."""

    crosses: Booleans
    formulas: Booleans


class MemberSampling(NamedTuple):
    """How one booster treats each member.

    Attributes
    ----------
    probabilities : ndarray of shape (bags, members)
        The relative probability that a split search in each bag draws it.
    is_adaptive : ndarray of shape (members,)
        Whether that probability follows its split gains.
    constraints : ndarray of shape (members,)
        The constraint on its splits: see `boost_chains`.
    """

    probabilities: Floats
    is_adaptive: Booleans
    constraints: Counts


def member_sampling(
    members: Members,
    mix: Mix,
    owners: Owners,
    monotonic: Counts,
    families: Collection[str] = FAMILIES,
) -> MemberSampling:
    """Return the sampling for a `mix`, in which a bag draws only the interactions that it owns.

    `monotonic` has the user's constraint on each column.
    """
    family = members.families()
    tabular = {"columns": 1.0} | mix._asdict() | {"linear": 0.0, "kernels": 0.0}
    weights = np.array([tabular[name] for name in family])
    probabilities = np.tile(weights, (len(owners.formulas), 1))
    probabilities[:, family == "crosses"] *= owners.crosses
    probabilities[:, family == "formulas"] *= owners.formulas
    probabilities *= round(1 - mix.linear - mix.kernels, 9) / probabilities.sum(
        axis=1, keepdims=True
    )
    for name, mass in (("linear", mix.linear), ("kernels", mix.kernels)):
        probabilities[:, family == name] = mass / np.count_nonzero(family == name)

    # A held-out score is lower where the row's own label is positive. Without a constraint, splits
    # on the members that were fitted to labels would learn that target leakage.
    constraints = np.where(np.isin(family, ("columns", "formulas")), 0, RISING_STEP)
    constraints[family == "columns"] = monotonic[members.preprocessor.columns()]
    return MemberSampling(probabilities * np.isin(family, list(families)), weights > 0, constraints)


def forest_sampling(
    members: Members, owners: Owners, monotonic: Counts, families: Collection[str], gains: Floats
) -> MemberSampling:
    """Return the forest's sampling, which favours columns by each bag's `gains` in the pilot.

    Trees cannot keep a monotonic constraint, so they never draw a column that has one.
    """
    sampling = member_sampling(members, FOREST, owners, monotonic, families)
    is_free = monotonic[members.preprocessor.columns()] == 0
    gained = gains[:, : len(is_free)]
    means = gained.mean(axis=1, keepdims=True)
    factors = 1 - _GAIN_SHARE + _GAIN_SHARE * gained / np.where(means > 0, means, 1)
    sampling.probabilities[:, : len(is_free)] *= factors * is_free
    return sampling
