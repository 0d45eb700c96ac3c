"""From out-of-bag scores to the operating points of the whole ensemble.

A row is out of one bag in five, and a new row gets the mean of all the bags. Where the bags
disagree, that mean has thinner tails than the out-of-bag scores, which are then carried over to its
scale by rank. The training rows cannot show that scale, since the forest overfits them, so the
ranks are taken among synthetic rows.
"""

from dataclasses import replace

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.cross_fitting import (
    match_quantiles,
    score_candidates,
    snapped_to_ties,
    tied_rows,
)
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.algorithm import OUT_OF_BAG, EnsembleFit, is_small
from rocfront.ensemble.bagging import FOLDS
from rocfront.ensemble.model import EnsembleModel
from rocfront.ensemble.predictor import EnsemblePredictor

# On a large table, the bags disagree if the variance between them is this share of the scores'.
_NOISY_SHARE = 0.15
_SYNTHETIC_ROWS, _MIN_SYNTHETIC_ROWS, _SYNTHETIC_CELLS = 6000, 1000, 1_000_000
_SYNTHETIC_PREVALENCE = 0.3


def with_operating_points(
    fit: EnsembleFit, training: TrainingSet, rng: np.random.Generator
) -> EnsembleModel:
    """Return the fitted model, with its thresholds counted on its own scale."""
    model, scores = fit.model, fit.out_of_bag.copy()
    if bags_disagree(fit, training):
        rows = synthetic_rows(training, rng)
        parts = zip(fit.by_fold, np.array_split(rows, FOLDS), strict=True)
        own = [EnsemblePredictor(model.members, *fold).log_odds(part) for fold, part in parts]
        scores = match_quantiles(scores, np.concatenate(own), model.scores(rows), rng)
    tied = tied_rows(training.matrix)
    if tied.any():
        scores[tied] = snapped_to_ties(scores[tied], model.scores(training.matrix[tied]))
    return replace(model, candidates=score_candidates(scores, training.sample, OUT_OF_BAG))


def bags_disagree(fit: EnsembleFit, training: TrainingSet) -> bool:
    """Say whether the table is small, or has so little to learn that the bags mostly fit noise."""
    y, scores = training.y, fit.out_of_bag
    between = fit.by_bag.var(axis=0, where=~fit.stack.out_of_bag, ddof=1).mean()
    within_class = np.average([scores[~y].var(), scores[y].var()], weights=np.bincount(y))
    return is_small(training) or bool(between > _NOISY_SHARE * within_class)


def synthetic_rows(training: TrainingSet, rng: np.random.Generator) -> Floats:
    """Return rows that no model has seen. Each takes every cell from some row of one class."""
    matrix, y = training.matrix, training.y
    count = np.clip(_SYNTHETIC_CELLS // matrix.shape[1], _MIN_SYNTHETIC_ROWS, _SYNTHETIC_ROWS)
    shape = count, matrix.shape[1]
    negatives, positives = (rng.choice(np.flatnonzero(rows), shape) for rows in (~y, y))
    is_positive = rng.random((count, 1)) < _SYNTHETIC_PREVALENCE
    return np.take_along_axis(matrix, np.where(is_positive, positives, negatives), axis=0)
