"""Fitting a vote of Boolean chains in bags, whose left-out rows say when to stop."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.boosting import CUT, GAIN, MEMBER, PLAIN, WEIGHT, grow_chains
from rocfront.ensemble.votes import Votes
from rocfront.ibc.quantisation import quantise
from rocfront.seeds import deal

Map = Callable[..., Iterable[Any]]

_FOLDS = 5
_CHAINS_AT_ONCE = 10
_ROWS_PER_CHAIN = 50_000
_EXPLOITATION = 0.7
"""The share of the draws among columns that goes by their gains so far."""


class Grid(NamedTuple):
    """Each member's thresholds, and the number of them that each row reaches."""

    thresholds: Floats
    sizes: Counts
    levels: NDArray[np.uint8]

    @classmethod
    def of(cls, blocks: Iterable[Floats], y: Booleans, limit: int) -> "Grid":
        """Quantise blocks of members. A threshold lies halfway to the next lower score."""
        parts = []
        for scores in blocks:
            thresholds, sizes, codes = quantise(scores, y, limit)
            for cuts, size, column in zip(thresholds, sizes, scores.T, strict=True):
                ordered = np.sort(column)
                lower = ordered[np.searchsorted(ordered, cuts[1:size]) - 1]
                middle = lower / 2 + cuts[1:size] / 2
                cuts[1:size] = np.where(middle > lower, middle, cuts[1:size])
                # The lowest threshold only asks whether there is a score.
                cuts[0] = np.finfo(np.float64).min
            parts.append((thresholds, sizes, (codes >> 1).astype(np.uint8)))
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


class Recipe(NamedTuple):
    """How chains are grown: see `grow_chains`."""

    bags: int
    length: int
    cuts: int
    rate: float
    penalty: float


def fit_votes(
    grid: Grid,
    y: Booleans,
    odds: Floats,
    columns: int,
    recipe: Recipe,
    max_chains: int,
    rng: np.random.Generator,
    map_: Map = map,
) -> tuple[Votes, Floats]:
    """Return the mean vote of the bags, and each row's total from the bags that left it out.

    Members are drawn by their `odds`. The first `columns` are plain columns, among which the odds
    follow each bag's gains. The others were fitted to these labels, and may only be used as
    rising: a row's left-out score falls as its own label rises, and a free test would learn that.
    """
    rising = np.arange(len(odds)) >= columns
    partitions = [deal(y, _FOLDS, rng) for _ in range(recipe.bags // _FOLDS)]
    left_out = np.array([folds == fold for folds in partitions for fold in range(_FOLDS)])
    prior = float(np.log(y.sum() / (~y).sum()))
    totals = np.full(left_out.shape, prior)
    bags = [np.flatnonzero(~out).astype(np.uint32) for out in left_out]
    states = rng.integers(2**63, size=(len(bags), 1), dtype=np.uint64)
    gains = np.zeros((len(bags), len(odds)))
    tries = int(np.clip(round(2 * np.sqrt(columns)), 2, 60)) if odds[:columns].any() else 1
    share = min(0.5, _ROWS_PER_CHAIN / len(y))
    least = 3 if len(y) >= 50 else 1

    def grow(index: int, count: int) -> tuple[float, Floats]:
        now, earned = odds.copy(), gains[index, :columns]
        if earned.any():
            now[:columns] *= 1 - _EXPLOITATION + _EXPLOITATION * earned / earned.mean()
        steps = np.zeros((count, recipe.length, 5))
        base = grow_chains(
            grid.levels, grid.sizes, rising, y, bags[index], np.cumsum(now), tries, recipe.cuts,
            share, recipe.rate, recipe.penalty, least, states[index], totals[index], steps,
        )  # fmt: skip
        taken = steps[steps[..., MEMBER] >= 0]
        np.add.at(gains[index], taken[:, MEMBER].astype(int), taken[:, GAIN])
        return base, steps

    grown: list[list[tuple[float, Floats]]] = []
    best_loss, best_rounds, best_totals = np.inf, 0, totals[0]
    for done in range(0, max_chains, _CHAINS_AT_ONCE):
        count = min(_CHAINS_AT_ONCE, max_chains - done)
        grown.append(list(map_(grow, range(len(bags)), [count] * len(bags))))
        unseen = totals.sum(axis=0, where=left_out) / len(partitions)
        if (loss := log_loss(unseen, y)) < best_loss:
            best_loss, best_rounds, best_totals = loss, len(grown), unseen
        if len(grown) >= 1.3 * best_rounds + 3:
            break

    bases, chains = zip(*(part for parts in grown[:best_rounds] for part in parts), strict=True)
    steps = np.concatenate(chains)
    used = steps[..., MEMBER] >= 0
    member, cut = (steps[used, column].astype(np.int64) for column in (MEMBER, CUT))
    votes = Votes(
        prior + sum(bases) / len(bags),
        used.sum(axis=1, dtype=np.int64),
        member,
        grid.thresholds[member, cut],
        steps[used, PLAIN] > 0,
        steps[used, WEIGHT] / len(bags),
    )
    return votes, best_totals


def log_loss(totals: Floats, y: Booleans) -> float:
    """Return the summed log loss of log-odds."""
    return float(np.logaddexp(0, np.where(y, -totals, totals)).sum())
