"""A teacher for each fold, which has seen none of that fold's labels.

The ensemble's own bags will not do. Their discriminants were fitted to all rows, so a bag's scores
on its own rows carry the labels of the others, and a student would learn them. Here each bag gets
its own linear discriminants. The kernels, which cost most, are left out.
"""

from collections.abc import Iterator

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.algorithm import Settings, Stack
from rocfront.ensemble.bagging import FOLDS, BoostingParameters, Map, fit_bagged_booster
from rocfront.ensemble.members import Members
from rocfront.ensemble.ridge import ridge
from rocfront.ensemble.sampling import Mix, member_sampling
from rocfront.seeds import stratified_sample

_MIX = Mix(linear=0.15, encodings=2.0, crosses=2.0)
_PARAMETERS = BoostingParameters(8, 32, 0.1, 2.0)
_RIDGE_ROWS, _RIDGE_CELLS = 6000, 2_000_000


def fold_teachers(
    stack: Stack, training: TrainingSet, settings: Settings, rng: np.random.Generator, map_: Map
) -> Floats:
    """Return the log-odds of all rows by a booster on each of the first bags, one row a bag."""
    members, held_out = stack.members, stack.out_of_bag[:FOLDS]
    families = set(settings.families) - {"kernels"}
    sampling = member_sampling(members, _MIX, stack.owners, settings.monotonic, families)
    linear, seeds = np.flatnonzero(members.families() == "linear"), rng.integers(2**63, size=FOLDS)

    def refit(bag: int) -> Iterator[tuple[int, Floats]]:
        scores = _linear_scores(
            members, training, ~held_out[bag], np.random.default_rng(seeds[bag])
        )
        return zip(linear.tolist(), scores, strict=True)

    binned = stack.binned._replace(places=stack.binned.places[:FOLDS]).refitted(refit)
    limits = settings.max_chains, rng, map_
    return fit_bagged_booster(binned, training, held_out, sampling, _PARAMETERS, *limits).by_bag


def _linear_scores(
    members: Members, training: TrainingSet, rows: Booleans, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield the scores of the linear discriminants, after a fit to `rows` alone."""
    matrix, bag = training.matrix, TrainingSet(training.matrix[rows], training.sample[rows])
    if len(np.unique(bag.y)) < 2:
        yield from np.zeros((2, len(matrix)))
        return
    size = np.clip(_RIDGE_CELLS // len(members.preprocessor), 1000, _RIDGE_ROWS)
    drawn = stratified_sample(bag.y, int(size), rng)
    weights, blocks = bag.weights[drawn], None if bag.groups is None else bag.folds(20, rng)[drawn]
    for features in members.preprocessor.scaled(matrix):
        penalties = weights.sum() * np.logspace(-4, 1, 6)
        own = np.flatnonzero(rows)[drawn]
        fit = ridge(features[own], bag.y[drawn], penalties, weights, blocks)
        scores = features @ fit.weights + fit.intercept
        scores[own] = fit.held_out
        yield scores
