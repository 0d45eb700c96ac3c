"""Other ways to evolve a pool, as values for `select` and `objectives`.

They use nothing that a user's own operators cannot. docs/methods.md says where each departs
from its source, and docs/evidence.md has the results.
"""

import random

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.evolution.operators import Individual
from rocfront.roc import curves


def auc(y: Booleans, scores: Floats) -> float:
    """Return the area under the ROC curve, as the only objective. A tie earns half."""
    negatives = np.sort(scores[~y])
    positives = np.sort(scores[y])
    below = negatives.searchsorted(positives, side="left").sum()
    not_above = negatives.searchsorted(positives, side="right").sum()
    return float(below + not_above) / (2 * len(negatives) * len(positives))


def select_by_hull(individuals: list[Individual], k: int) -> list[Individual]:
    """Select layers of the ROC convex hull, after CH-MOGP (Wang et al. 2015).

    A layer is the individuals that reach the vertices of the remaining ones' hull. Of several at
    one vertex, the one with the largest area under its own curve counts. The last layer keeps
    those that add most area to it. Copies of a curve come after all distinct curves.
    """
    fpr = individuals[0].fpr
    tpr = np.array([one.tpr for one in individuals])
    areas = (tpr * np.diff(fpr, append=1)).sum(axis=1)
    by_area = np.argsort(-areas, kind="stable").tolist()
    first_copies = {tpr[index].tobytes(): index for index in reversed(by_area)}
    is_first = set(first_copies.values())
    distinct = [index for index in by_area if index in is_first]
    copies = [index for index in by_area if index not in is_first]

    # A column is a curve, and it is set to -1 once it is chosen.
    remaining = np.ascontiguousarray(tpr[distinct].T)
    chosen: list[int] = []
    while len(chosen) < min(k, len(distinct)):
        layer = _hull_layer(fpr, remaining)
        if len(layer) == 0:
            break
        if len(chosen) + len(layer) > k:
            layer = layer[_largest_contributions(fpr, remaining[:, layer], k - len(chosen))]
        remaining[:, layer] = -1
        chosen += [distinct[column] for column in layer]
    below_diagonal = [distinct[column] for column in np.flatnonzero(remaining[0] >= 0)]
    return [individuals[index] for index in [*chosen, *below_diagonal, *copies][:k]]


def _hull_layer(fpr: Floats, tpr: Floats) -> Counts:
    """Return the columns of `tpr` that are the first to reach an inner vertex of their hull."""
    best = tpr.argmax(axis=1)
    envelope = tpr[np.arange(len(fpr)), best]
    vertices = curves.hull(np.append([0, 1], fpr), np.append([0, 1], envelope))
    return np.unique(best[vertices[1:-1] - 2])


def _largest_contributions(fpr: Floats, tpr: Floats, count: int) -> Counts:
    """Return the `count` columns of `tpr` without which their hull loses most area."""
    areas_without = [
        curves.hull_area(fpr, np.delete(tpr, column, axis=1).max(axis=1), 1, 1)
        for column in range(tpr.shape[1])
    ]
    return np.argsort(np.round(areas_without, 12), kind="stable")[:count]


def select_lexicase(individuals: list[Individual], k: int) -> list[Individual]:
    """Select with replacement by lexicase selection (Spector 2012), with the objectives as cases.

    It has the distribution of ``deap.tools.selLexicase``, which is too slow for hundreds of cases.
    """
    copies: dict[bytes, list[Individual]] = {}
    for one in individuals:
        copies.setdefault(one.objectives.tobytes(), []).append(one)
    groups = list(copies.values())
    cases = np.array([group[0].objectives for group in groups]).T.copy()
    rng = np.random.default_rng(random.getrandbits(64))
    orders = rng.permuted(np.tile(np.arange(len(cases)), (k, 1)), axis=1)
    return [random.choice(groups[winner]) for winner in _lexicographic_maxima(cases, orders)]


@kernel
def _lexicographic_maxima(cases: Floats, orders: Counts) -> Counts:
    """Return, for each order of the rows of `cases`, the column that is best in that order."""
    winners = np.empty(len(orders), np.int64)
    candidates = np.empty(cases.shape[1], np.int64)
    for draw in range(len(orders)):
        count = len(candidates)
        for place in range(count):
            candidates[place] = place
        for case in orders[draw]:
            best, kept = -np.inf, 0
            for place in range(count):
                value = cases[case, candidates[place]]
                if value > best:
                    best, kept = value, 0
                if value == best:
                    candidates[kept] = candidates[place]
                    kept += 1
            count = kept
            if count == 1:
                break
        winners[draw] = candidates[0]
    return winners
