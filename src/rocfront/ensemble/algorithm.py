"""The ensemble from end to end: stacking, interactions, boosters and forest, blend, calibration."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.core.model import Encoding
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.bagging import (
    FOLDS,
    Booster,
    BoostingParameters,
    Map,
    draw_bags,
    fit_bagged_booster,
)
from rocfront.ensemble.binning import BaggedBins, bin_members
from rocfront.ensemble.blending import blend_weights, platt_scaling
from rocfront.ensemble.extra_trees import BaggedForest, fit_forest
from rocfront.ensemble.forest import Forest
from rocfront.ensemble.formulas import evaluate_all
from rocfront.ensemble.interactions import MAX_CROSS_COLUMNS, find_interactions
from rocfront.ensemble.members import Members, fit_members
from rocfront.ensemble.model import EnsembleModel
from rocfront.ensemble.sampling import (
    CROSSED,
    FAMILIES,
    MIXED,
    SMOOTH,
    TABULAR,
    Mix,
    Owners,
    forest_sampling,
    member_sampling,
)
from rocfront.ensemble.target_encoding import Cross, encode_in_bag
from rocfront.roc.candidates import Candidates
from rocfront.schema.schema import Schema
from rocfront.threads import single_threaded_blas

OUT_OF_BAG = "out-of-bag training rows"

# A small table gets twice the bags, shorter chains and coarser thresholds. The parameters are
# the depth, the thresholds per split, the learning rate and the L2 penalty.
_LARGE_TABLE_ROWS = 3000
_PILOT = BoostingParameters(8, 16, 0.2, 2.0)
_SMALL_TABLE = {
    MIXED: BoostingParameters(6, 8, 0.1, 2.0),
    TABULAR: BoostingParameters(8, 16, 0.1, 1.0),
    CROSSED: BoostingParameters(6, 16, 0.05, 2.0),
    SMOOTH: BoostingParameters(3, 8, 0.05, 2.0),
}
_LARGE_TABLE = {
    MIXED: BoostingParameters(8, 32, 0.14, 2.0),
    TABULAR: BoostingParameters(10, 255, 0.1, 1.0),
    CROSSED: BoostingParameters(8, 32, 0.1, 2.0),
    SMOOTH: BoostingParameters(4, 16, 0.1, 2.0),
}
# Only so many formulas' values are held at once.
_FORMULA_BATCH = 16


class Settings(NamedTuple):
    """What a fit takes beside its data.

    Attributes
    ----------
    max_chains, threads : int
    monotonic : ndarray of shape (columns,)
        1 where the score may only rise with the column, -1 where it may only fall, and else 0.
    resolution : float
        Unless it is 0, the results of BLAS and of ``exp`` are rounded to multiples of it.
    families : collection of str
        The families of members that rules may test. An ablation leaves some out.
    has_forest : bool
        Whether a forest joins the boosters.
    """

    max_chains: int
    threads: int
    monotonic: Counts
    resolution: float = 0.0
    families: Collection[str] = FAMILIES
    has_forest: bool = True


class Stack(NamedTuple):
    """The members, their binned training scores, the bags, and which interactions each found."""

    members: Members
    binned: BaggedBins
    out_of_bag: Booleans
    owners: Owners


class EnsembleFit(NamedTuple):
    """A fitted ensemble, and what its operating points and its compact form are made from.

    Attributes
    ----------
    model : EnsembleModel
        Its thresholds are counted on `out_of_bag` as they are.
    stack : Stack
    out_of_bag : ndarray of shape (rows,)
        Each row's log-odds by the bags that it is out of.
    by_bag : ndarray of shape (bags, rows)
        Each bag's log-odds by its rules.
    by_fold : list
        For each fold, the rules and the forest of as many bags as a row is out of.
    """

    model: EnsembleModel
    stack: Stack
    out_of_bag: Floats
    by_bag: Floats
    by_fold: list[tuple[AdditiveRuleModel, Forest]]


def fit_ensemble(
    training: TrainingSet, encoding: Encoding, settings: Settings, rng: np.random.Generator
) -> EnsembleFit:
    """Fit the ensemble."""
    with single_threaded_blas(), ThreadPoolExecutor(settings.threads) as executor:
        map_ = executor.map if settings.threads > 1 else map
        stack, gains = _fit_stack(training, encoding.columns, settings, rng, map_)
        boosters = [
            _boost(stack, mix, parameters, training, settings, rng, map_)
            for mix, parameters in (_SMALL_TABLE if is_small(training) else _LARGE_TABLE).items()
            if _has_members(mix, stack.members, settings.families)
        ]
        out_of_bag = [booster.out_of_bag for booster in boosters]
        forests: list[Forest] = []
        if settings.has_forest and not settings.monotonic.all():
            forests, votes = _grow_forest(stack, gains, training, settings, rng, map_)
            out_of_bag.append(votes)
        weights = blend_weights(np.array(out_of_bag), training)
        blended = weights @ np.array(out_of_bag)
        slope, intercept = platt_scaling(blended, training)
    of_boosters, of_forest = np.split(slope * weights, [len(boosters)])

    def mean_of(bags: range) -> tuple[AdditiveRuleModel, Forest]:
        models = [booster.bags[bag] for booster in boosters for bag in bags]
        coefficients = np.repeat(of_boosters / len(bags), len(bags))
        rules = AdditiveRuleModel.weighted_sum(models, coefficients, intercept)
        if not of_forest.any():
            return rules, Forest()
        forest = Forest.joined([forests[bag] for bag in bags])
        return rules, replace(forest, weight=float(of_forest[0]))

    every_bag = range(len(stack.out_of_bag))
    scores = slope * blended + intercept
    candidates = Candidates.from_scores(scores, training.sample, OUT_OF_BAG)
    model = EnsembleModel(encoding, candidates, stack.members, *mean_of(every_bag))
    by_bag = intercept + np.einsum("m,mbr->br", of_boosters, [b.by_bag for b in boosters])
    by_fold = [mean_of(every_bag[fold::FOLDS]) for fold in range(FOLDS)]
    return EnsembleFit(model, stack, scores, by_bag, by_fold)


def _fit_stack(
    training: TrainingSet, columns: Schema, settings: Settings, rng: np.random.Generator, map_: Map
) -> tuple[Stack, Floats]:
    """Fit the base models, then add the interactions that a pilot on single columns lacks.

    Also return the pilot's split gains, in shape (bags, members).
    """
    has_few_rows, is_free = is_small(training), settings.monotonic == 0
    members, scores = fit_members(training, columns, is_free, rng, settings.resolution)
    max_thresholds = 64 if has_few_rows else 255
    binned = bin_members(scores, training.y, max_thresholds, None, map_)
    out_of_bag = draw_bags(training, 2 if has_few_rows else 1, rng)

    # On a wide table the pilot's gains choose columns, so each bag needs gains from its own rows.
    piloted = out_of_bag if len(columns) > MAX_CROSS_COLUMNS else out_of_bag[:FOLDS]
    none = np.zeros((len(piloted), 0), dtype=bool)
    first = Stack(members, BaggedBins.shared(binned, len(piloted)), piloted, Owners(none, none))
    pilot = _boost(first, TABULAR, _PILOT, training, settings, rng, map_)
    gains = pilot.gains[np.arange(len(out_of_bag)) % len(piloted)]
    by_column = _column_gains(gains, members, len(columns))
    searched = pilot.out_of_bag, by_column, is_free, settings.families
    found = find_interactions(training, columns, out_of_bag, *searched, rng, map_)

    crosses = [Cross.fit(list(crossed), training) for crossed in found.crosses]
    members = replace(members, crosses=[cross for cross, _ in crosses], formulas=found.formulas)
    binned = bin_members((s for _, s in crosses), training.y, max_thresholds, binned, map_)
    starts = range(0, len(found.formulas), _FORMULA_BATCH)
    batches = (found.formulas[start : start + _FORMULA_BATCH] for start in starts)
    values = (one for batch in batches for one in evaluate_all(batch, training.matrix))
    binned = bin_members(values, training.y, max_thresholds, binned, map_)
    stack = Stack(members, BaggedBins.shared(binned, len(out_of_bag)), out_of_bag, found.owners)
    in_bags = stack.binned.refitted(partial(_encodings_in_bag, stack, training), map_)
    return stack._replace(binned=in_bags), gains


def _encodings_in_bag(
    stack: Stack, training: TrainingSet, bag: int
) -> Iterator[tuple[int, Floats]]:
    """Yield each target encoding that a bag uses, by the labels of that bag alone.

    A leave-one-out mean of all rows would carry the out-of-bag labels into the bag. In small cells,
    boosting finds them. New rows get the means of all rows.
    """
    members, family = stack.members, stack.members.families()
    singles = ([j] for j, _ in members.target_encodings)
    encoded = dict(zip(np.flatnonzero(family == "encodings"), singles, strict=True))
    for k in np.flatnonzero(stack.owners.crosses[bag]):
        encoded[np.flatnonzero(family == "crosses")[k]] = members.crosses[k].columns
    for member, columns in encoded.items():
        yield int(member), encode_in_bag(columns, training, ~stack.out_of_bag[bag])


def _has_members(mix: Mix, members: Members, families: Collection[str]) -> bool:
    """Say whether there are any of the members that the booster of a `mix` is for."""
    if mix == SMOOTH:
        return "linear" in families or "kernels" in families
    return mix != CROSSED or bool(members.crosses)


def _boost(
    stack: Stack,
    mix: Mix,
    parameters: BoostingParameters,
    training: TrainingSet,
    settings: Settings,
    rng: np.random.Generator,
    map_: Map,
) -> Booster:
    members, binned, out_of_bag, owners = stack
    sampling = member_sampling(members, mix, owners, settings.monotonic, settings.families)
    limits = settings.max_chains, rng, map_, settings.resolution
    return fit_bagged_booster(binned, training, out_of_bag, sampling, parameters, *limits)


def _grow_forest(
    stack: Stack,
    gains: Floats,
    training: TrainingSet,
    settings: Settings,
    rng: np.random.Generator,
    map_: Map,
) -> BaggedForest:
    members, binned, out_of_bag, owners = stack
    sampling = forest_sampling(members, owners, settings.monotonic, settings.families, gains)
    return fit_forest(binned, training, out_of_bag, sampling, rng, map_)


def _column_gains(gains: Floats, members: Members, n_columns: int) -> Floats:
    """Sum each bag's split gains over the features and the target encoding of each column."""
    sources = [*members.preprocessor.columns(), *(j for j, _ in members.target_encodings)]
    return np.array([np.bincount(sources, own[: len(sources)], n_columns) for own in gains])


def is_small(training: TrainingSet) -> bool:
    """Say whether the table gets the settings for few rows."""
    return bool(training.weights.sum() < _LARGE_TABLE_ROWS)
