"""The regularised objective by which the search prefers one rule to another.

A rule's true positives on its training rows reward luck. The out-of-bag soft labels tell which
rules were lucky, but they blur sharp effects, so they may move a count only as far as sampling
error could. None of this is stated as a rate: `rocfront.core.cross_fitting` measures those.
"""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats

# The weights of the soft labels, and of the true positives that the folds show to be luck.
_SOFT_WEIGHT, _OPTIMISM_WEIGHT = 0.6, 0.3
# The penalties of a rule's length and of its items, in standard errors of its true positives.
_LENGTH_PENALTY, _ITEM_PENALTY = 0.1, 0.003
# For the default rule: the penalty of a condition, and the share of it that an item costs.
_CONDITION_PENALTY, _ITEM_SHARE = 0.03, 0.1


class Variants(NamedTuple):
    """Rules' false and true positives by the labels and by the soft labels, in effective rows.

    An item is a listed category or an "or missing". `totals` are the negatives and the positives.
    """

    hard: Floats
    soft: Floats
    lengths: Counts
    items: Counts
    totals: Floats

    def take(self, chosen: Counts) -> Self:
        """Return some of the rules."""
        return self._replace(
            hard=self.hard[:, chosen],
            soft=self.soft[:, chosen],
            lengths=self.lengths[chosen],
            items=self.items[chosen],
        )

    def merit(self, optimism: Floats | float = 0.0) -> Floats:
        """Return the regularised true positives, given their `optimism` if it is known."""
        tp = self.hard[1]
        error = np.sqrt(tp * (1 - tp / self.totals[1]) + 1)
        reach = np.sqrt(self.lengths) * error
        luck = np.clip(tp - self.soft[1], -reach, reach)
        penalty = _LENGTH_PENALTY * np.sqrt(self.lengths - 1) + _ITEM_PENALTY * self.items
        return (tp - _SOFT_WEIGHT * luck + _OPTIMISM_WEIGHT * optimism - penalty * error).round(3)

    def best_balanced(self, allowed: Booleans | bool = True) -> int | None:
        """Return the `allowed` rule with the best regularised TPR - FPR, if any beats chance."""
        negatives, positives = self.totals.tolist()
        fp, tp = self.hard + _SOFT_WEIGHT * (self.soft - self.hard)
        # On very few rows the penalty must stay below what one condition can gain.
        error = min(1.0, (1 / negatives + 1 / positives) ** 0.5)
        size = self.lengths + _ITEM_SHARE * self.items
        merit = tp / positives - fp / negatives - _CONDITION_PENALTY * error * size
        useful = np.flatnonzero(allowed & (self.hard[1] * negatives > self.hard[0] * positives))
        return int(useful[merit[useful].argmax()]) if len(useful) else None
