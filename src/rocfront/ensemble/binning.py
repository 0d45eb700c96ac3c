"""The members' training scores as bin indices, for the histogram split search."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ibc.quantisation import quantise
from rocfront.roc.rounding import midway

# Only so many members' scores are held at once.
_BATCH = 16


class BinnedMembers(NamedTuple):
    """Each member's split thresholds, and each training row's bin.

    Member `m` has the increasing thresholds ``thresholds[m, :n_thresholds[m]]``. ``bins[m, row]``
    is the number of them that the row's score reaches, and 0 for NaN.
    """

    thresholds: Floats
    n_thresholds: Counts
    bins: NDArray[np.uint8]


class BaggedBins(NamedTuple):
    """Binned members as each bag sees them: in bag `b`, member `m` has ``bins[places[b, m]]``.

    A member that is fitted to labels can so have other scores in each bag, on shared thresholds.
    """

    thresholds: Floats
    n_thresholds: Counts
    bins: NDArray[np.uint8]
    places: Counts

    @classmethod
    def shared(cls, binned: BinnedMembers, n_bags: int) -> Self:
        """Return the same bins for every bag."""
        return cls(*binned, np.tile(np.arange(len(binned.bins)), (n_bags, 1)))

    def refitted(
        self,
        refit: Callable[[int], Iterable[tuple[int, Floats]]],
        map_: Callable[..., Iterable[Any]] = map,
    ) -> Self:
        """Give each bag its own scores of some members, which ``refit(bag)`` yields."""

        def bin_own(bag: int) -> dict[int, NDArray[np.uint8]]:
            edges, counts = self.thresholds, self.n_thresholds
            return {
                member: edges[member, : counts[member]].searchsorted(scores, "right").astype("u1")
                for member, scores in refit(bag)
            }

        places = self.places.copy()
        added: list[NDArray[np.uint8]] = []
        for bag, own in enumerate(map_(bin_own, range(len(places)))):
            places[bag, list(own)] = len(self.bins) + len(added) + np.arange(len(own))
            added += own.values()
        return self._replace(bins=np.vstack([self.bins, *added]), places=places) if added else self


def bin_members(
    members: Iterable[Floats],
    y: Booleans,
    max_thresholds: int,
    first: BinnedMembers | None = None,
    map_: Callable[..., Iterable[Any]] = map,
) -> BinnedMembers:
    """Bin each member's scores at their quantiles, and append them to `first`.

    A threshold lies midway to the next lower score.
    """

    def bin_one(scores: Floats) -> BinnedMembers:
        thresholds, n_thresholds, labelled_bins = quantise(scores[:, None], y, max_thresholds)
        edges, sorted_scores = thresholds[0, 1 : n_thresholds[0]], np.sort(scores)
        edges[:] = midway(sorted_scores[np.searchsorted(sorted_scores, edges) - 1], edges)
        # The lowest threshold separates the missing scores from all others.
        thresholds[0, 0] = np.finfo(np.float64).min
        return BinnedMembers(thresholds, n_thresholds, (labelled_bins >> 1).astype(np.uint8))

    parts, pending = [] if first is None else [first], iter(members)
    while batch := list(islice(pending, _BATCH)):
        parts += map_(bin_one, batch)
    return BinnedMembers(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
