"""Bagging of boosted chains, with out-of-bag early stopping.

A bag is the training set of one fold of a stratified 5-fold partition, so it is drawn without
replacement, and every row is out of bag once per partition. A group's rows are out of bag together.
All bags are boosted in lockstep, and stop together.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.binning import BaggedBins
from rocfront.ensemble.boosting import (
    AT_LEAST,
    GAIN,
    MEMBER,
    N_FIELDS,
    THRESHOLD,
    WEIGHT,
    boost_chains,
    log_loss,
)
from rocfront.ensemble.sampling import MemberSampling

Map = Callable[..., Iterable[Any]]

FOLDS = 5
_CHAINS_PER_ROUND = 10
_MAX_ROWS_PER_CHAIN = 50_000
_GAIN_WEIGHT = 0.7
"""The share of the adaptive members' probability that is proportional to their gain so far."""


class BoostingParameters(NamedTuple):
    """The hyperparameters of one booster.

    Attributes
    ----------
    max_depth : int
        The maximum number of splits in a chain.
    thresholds_per_split : int
        About how many of a member's thresholds a split search tries.
    learning_rate : float
        The shrinkage of each Newton step.
    l2_penalty : float
        The L2 regularisation of the leaf values, which is added to their Hessians.
    """

    max_depth: int
    thresholds_per_split: int
    learning_rate: float
    l2_penalty: float


class Booster(NamedTuple):
    """Each bag's model, each row's out-of-bag log-odds, and gains by bag and member.

    `by_bag` has each bag's own log-odds of all rows.
    """

    bags: list[AdditiveRuleModel]
    out_of_bag: Floats
    gains: Floats
    by_bag: Floats


def draw_bags(training: TrainingSet, partitions: int, rng: np.random.Generator) -> Booleans:
    """Return which rows are out of each bag, in shape (bags, rows)."""
    drawn = [training.folds(FOLDS, rng) for _ in range(partitions)]
    return np.array([folds == fold for folds in drawn for fold in range(FOLDS)])


def fit_bagged_booster(
    binned: BaggedBins,
    training: TrainingSet,
    out_of_bag: Booleans,
    sampling: MemberSampling,
    parameters: BoostingParameters,
    max_chains: int,
    rng: np.random.Generator,
    map_: Map = map,
    resolution: float = 0.0,
) -> Booster:
    """Boost each bag of `draw_bags`, until the out-of-bag log loss stops falling."""
    y, row_weights, adaptive = training.y, training.weights, sampling.is_adaptive
    prior = float(np.log(row_weights[y].sum() / row_weights[~y].sum()))
    if resolution:
        prior = round(prior / resolution) * resolution
    log_odds = np.full(out_of_bag.shape, prior)
    bags = [np.flatnonzero(~out).astype(np.uint32) for out in out_of_bag]
    rng_states = rng.integers(2**63, size=(len(bags), 1), dtype=np.uint64)
    gains = np.zeros(sampling.probabilities.shape)
    n_adaptive = np.count_nonzero(sampling.probabilities[0, adaptive])
    members_per_split = int(np.clip(round(2 * np.sqrt(n_adaptive)), 1, 60))
    subsample = min(0.5, _MAX_ROWS_PER_CHAIN / len(y))
    min_leaf_rows = 3 if row_weights.sum() >= 50 else 1

    def boost_bag(bag: int, n_chains: int) -> tuple[float, Floats]:
        weights, gained = sampling.probabilities[bag].copy(), gains[bag, adaptive]
        if gained.any():
            mean = np.average(gained, weights=weights[adaptive])
            weights[adaptive] *= 1 - _GAIN_WEIGHT + _GAIN_WEIGHT * gained / mean
        chains = np.zeros((n_chains, parameters.max_depth, N_FIELDS))
        intercept = boost_chains(
            binned.bins,
            binned.places[bag],
            binned.n_thresholds,
            sampling.constraints,
            y,
            row_weights,
            bags[bag],
            np.cumsum(weights),
            members_per_split,
            parameters.thresholds_per_split,
            subsample,
            parameters.learning_rate,
            parameters.l2_penalty,
            min_leaf_rows,
            rng_states[bag],
            log_odds[bag],
            chains,
            resolution,
        )
        splits = chains[chains[..., MEMBER] >= 0]
        np.add.at(gains[bag], splits[:, MEMBER].astype(int), splits[:, GAIN])
        return intercept, chains

    rounds: list[list[tuple[float, Floats]]] = []
    best_loss, best_rounds, best_log_odds = np.inf, 0, log_odds[0]
    by_bag = log_odds
    for done in range(0, max_chains, _CHAINS_PER_ROUND):
        n_chains = min(_CHAINS_PER_ROUND, max_chains - done)
        rounds.append(list(map_(boost_bag, range(len(bags)), [n_chains] * len(bags))))
        out_of_bag_log_odds = log_odds.sum(axis=0, where=out_of_bag) / (len(bags) // FOLDS)
        if (loss := log_loss(out_of_bag_log_odds, y, row_weights)) < best_loss:
            best_loss, best_rounds, best_log_odds = loss, len(rounds), out_of_bag_log_odds
            by_bag = log_odds.copy()
        # Early stopping, with a patience that grows with the best number of rounds.
        if len(rounds) >= 1.3 * best_rounds + 3:
            break

    models = []
    for results in zip(*rounds[:best_rounds], strict=True):
        intercepts, batches = zip(*results, strict=True)
        chains = np.concatenate(batches)
        used = chains[..., MEMBER] >= 0
        member, threshold = (chains[used, field].astype(np.int64) for field in (MEMBER, THRESHOLD))
        model = AdditiveRuleModel(
            prior + sum(intercepts),
            used.sum(axis=1, dtype=np.int64),
            member,
            binned.thresholds[member, threshold],
            chains[used, AT_LEAST] > 0,
            chains[used, WEIGHT],
        )
        models.append(model)
    return Booster(models, best_log_odds, gains, by_bag)
