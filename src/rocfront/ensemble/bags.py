"""The bags, and the members as each of them sees them: their bins, and how often they are drawn.

A bag is the training set of one fold of a stratified 5-fold partition, so it is drawn without
replacement, and every row is out of bag once per partition. A group's rows are out of bag together.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.members import Members
from rocfront.trees.binning import Bytes, NumberBins, bin_indices, even_quantiles

Map = Callable[..., Iterable[Any]]
"""The built-in `map`, or that of a pool of threads."""

FOLDS = 5
RISING_STEP = 2
"""The constraint that a split's upper child has the larger score, whatever follows."""

_LARGE_TABLE_ROWS = 3000
# Only so many members' scores are held at once.
_BATCH = 16


class Settings(NamedTuple):
    """What every step of a fit takes beside its data.

    Attributes
    ----------
    monotonic : ndarray of shape (columns,)
        1 where the score may only rise with the column, -1 where it may only fall, and else 0.
    map : callable
        Runs the bags. Each has its own random state, so threads change no result.
    resolution : float
        Unless it is 0, the results of BLAS and of ``exp`` are rounded to multiples of it.
    """

    max_chains: int
    monotonic: Counts
    rng: np.random.Generator
    map: Map = map
    resolution: float = 0.0


def is_small(training: TrainingSet) -> bool:
    """Say whether the table gets the settings for few rows."""
    return bool(training.weights.sum() < _LARGE_TABLE_ROWS)


def draw_bags(training: TrainingSet, partitions: int, rng: np.random.Generator) -> Booleans:
    """Return which rows are out of each bag, in shape (bags, rows)."""
    drawn = [training.folds(FOLDS, rng) for _ in range(partitions)]
    return np.array([folds == fold for folds in drawn for fold in range(FOLDS)])


class BaggedBins(NamedTuple):
    """The members' training scores in bins. In bag `b`, member `m` has ``bins[places[b, m]]``.

    A member that is fitted to labels can so have other scores in each bag, on shared thresholds. A
    row's bin is the number of its member's `thresholds` that it reaches, and 0 for NaN. `n_bins`
    has an entry for each row of `bins`.
    """

    thresholds: Floats
    bins: Bytes
    n_bins: Counts
    places: Counts

    @classmethod
    def fit(
        cls,
        members: Iterable[Floats],
        max_thresholds: int,
        n_bags: int,
        map_: Map = map,
        earlier: Self | None = None,
    ) -> Self:
        """Bin each member's scores at their quantiles for all bags, after the `earlier` members."""

        def bin_one(scores: Floats) -> tuple[Floats, Bytes, Counts]:
            bins = NumberBins.fit(scores, partial(even_quantiles, limit=max_thresholds))
            thresholds = np.zeros((1, max_thresholds))
            thresholds[0, : len(bins.lowest)] = bins.thresholds()
            return thresholds, bins.indices(scores)[None], np.array([len(bins.lowest) + 1])

        parts = [] if earlier is None else [earlier[:3]]
        pending = iter(members)
        while batch := list(islice(pending, _BATCH)):
            parts += map_(bin_one, batch)
        thresholds, bins, n_bins = map(np.concatenate, zip(*parts, strict=True))
        return cls(thresholds, bins, n_bins, np.tile(np.arange(len(bins)), (n_bags, 1)))

    def refitted(
        self, refit: Callable[[int], Iterable[tuple[int, Floats]]], map_: Map = map
    ) -> Self:
        """Give each bag its own scores of some members, which ``refit(bag)`` yields."""

        def bin_own(bag: int) -> dict[int, Bytes]:
            return {
                member: bin_indices(self.thresholds[member, : self.n_bins[member] - 1], scores)
                for member, scores in refit(bag)
            }

        places = self.places.copy()
        n_bins = self.n_bins
        added: list[Bytes] = []
        for bag, own in enumerate(map_(bin_own, range(len(places)))):
            places[bag, list(own)] = len(n_bins) + np.arange(len(own))
            n_bins = np.append(n_bins, self.n_bins[list(own)])
            added += own.values()
        if not added:
            return self
        return self._replace(bins=np.vstack([self.bins, *added]), n_bins=n_bins, places=places)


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


class MemberSampling(NamedTuple):
    """How one booster, or the forest, treats each member.

    Attributes
    ----------
    probabilities : ndarray of shape (bags, members)
        The relative probability that a split search in each bag draws it.
    is_adaptive : ndarray of shape (members,)
        Whether that probability follows its split gains.
    constraints : ndarray of shape (members,)
        0 for none, `RISING_STEP`, or the monotonic constraint 1 or -1.
    """

    probabilities: Floats
    is_adaptive: Booleans
    constraints: Counts


class BagView(NamedTuple):
    """The members as a kernel sees them in one bag. Member `m` has the bins ``bins[places[m]]``."""

    bins: Bytes
    n_bins: Counts
    places: Counts
    constraints: Counts
    cumulative_probabilities: Floats


class Bags(NamedTuple):
    """The training rows in their bags. `out_of_bag` has the shape (bags, rows)."""

    training: TrainingSet
    out_of_bag: Booleans
    binned: BaggedBins

    @property
    def partitions(self) -> int:
        """The number of bags that each row is out of."""
        return len(self.out_of_bag) // FOLDS

    def view(self, bag: int, constraints: Counts, probabilities: Floats) -> BagView:
        """Return the members of one bag, which are drawn by their relative `probabilities`."""
        _, bins, n_bins, places = self.binned
        return BagView(bins, n_bins, places[bag], constraints, np.cumsum(probabilities))

    def random_states(self, rng: np.random.Generator) -> NDArray[np.uint64]:
        """Return a state of `uniform` for each bag."""
        return rng.integers(2**63, size=(len(self.out_of_bag), 1), dtype=np.uint64)


class Stack(NamedTuple):
    """The members and the bags. A bag may use only the interactions that it found itself.

    `is_usable` and `pilot_gains` have the shape (bags, members). The gains are those of a pilot
    booster, and cover only the members before the interactions.
    """

    members: Members
    bags: Bags
    is_usable: Booleans
    pilot_gains: Floats


def member_sampling(
    members: Members, mix: Mix, is_usable: Booleans, monotonic: Counts
) -> MemberSampling:
    """Return the sampling for a `mix`. `monotonic` has the user's constraint on each column."""
    families = members.families
    tabular = mix._asdict() | {"columns": 1.0, "linear": 0.0, "kernels": 0.0}
    weights = np.array([tabular[family] for family in families])
    probabilities = weights * is_usable
    tabular_share = round(1 - mix.linear - mix.kernels, 9)
    probabilities *= tabular_share / probabilities.sum(axis=1, keepdims=True)
    for family, share in (("linear", mix.linear), ("kernels", mix.kernels)):
        probabilities[:, families == family] = share / np.count_nonzero(families == family)

    # A held-out score is lower where the row's own label is positive. Without a constraint, splits
    # on the members that were fitted to labels would learn that target leakage.
    constraints = np.where(np.isin(families, ("columns", "formulas")), 0, RISING_STEP)
    constraints[families == "columns"] = monotonic[members.preprocessor.unscaled_sources]
    return MemberSampling(probabilities, weights > 0, constraints)


@inner_kernel
def draw_member(cumulative_probabilities: Floats, state: NDArray[np.uint64]) -> int:
    """Draw a member by its relative probability."""
    draw = uniform(state) * cumulative_probabilities[-1]
    # This binary search has no branch, and compiles far sooner than `numpy.searchsorted`.
    reached, remaining = 0, len(cumulative_probabilities)
    while remaining:
        step = max(remaining // 2, 1)
        reached += step * (cumulative_probabilities[reached + step - 1] <= draw)
        remaining -= step
    return reached


@inner_kernel
def uniform(state: NDArray[np.uint64]) -> float:
    """Draw from [0, 1) by SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
