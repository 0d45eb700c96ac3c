"""Building the stack: the base models, then the feature crosses and formulas that a pilot lacks.

A quick booster on single columns leaves out-of-bag residuals. Each bag searches those of its own
rows, and uses only what it found, so that its out-of-bag rows judge that fairly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.bags import (
    FOLDS,
    BaggedBins,
    Bags,
    Mix,
    Settings,
    Stack,
    draw_bags,
    is_small,
    member_sampling,
)
from rocfront.ensemble.boosting import BoostingParameters, fit_booster
from rocfront.ensemble.formulas import Formula, evaluate, evolve_formulas
from rocfront.ensemble.members import Members, fit_members
from rocfront.schema.schema import Schema
from rocfront.seeds import stratified_sample
from rocfront.trees.target_encoding import (
    Cross,
    TargetEncoding,
    as_levels,
    scores_in_bag,
    shrunk_means,
)

Columns = tuple[int, ...]

_PILOT = BoostingParameters(max_depth=8, thresholds_per_split=16, learning_rate=0.2, l2_penalty=2.0)
_MAX_FORMULA_COLUMNS, _MAX_CROSS_COLUMNS = 64, 32
_CROSSES_PER_BAG, _MIN_Z = 16, 1.5
_MAX_DISCRETE_VALUES = 12
_EXTENDED_PAIRS = 8
_SEARCHED_ROWS = 30_000
# The pilot's probabilities are rounded, so that no search depends on the last digit of ``exp``.
_RESOLUTION = 2.0**-20


def fit_stack(training: TrainingSet, columns: Schema, settings: Settings) -> Stack:
    """Fit the members, draw the bags, and bin every member's scores for each bag."""
    is_free = settings.monotonic == 0
    members, scores = fit_members(training, columns, is_free, settings.rng, settings.resolution)
    partitions, max_thresholds = (2, 64) if is_small(training) else (1, 255)
    out_of_bag = draw_bags(training, partitions, settings.rng)
    n_bags = len(out_of_bag)

    # On a wide table the pilot's gains choose columns, so each bag needs gains from its own rows.
    n_piloted = n_bags if len(columns) > _MAX_CROSS_COLUMNS else FOLDS
    binned = BaggedBins.fit(scores, max_thresholds, n_piloted, settings.map)
    is_usable = np.ones((n_bags, len(members.families)), dtype=bool)
    sampling = member_sampling(members, Mix(), is_usable[:n_piloted], settings.monotonic)
    pilot = fit_booster(Bags(training, out_of_bag[:n_piloted], binned), sampling, _PILOT, settings)
    gains = pilot.gains[np.arange(n_bags) % n_piloted]
    sources = members.sources
    by_column = np.zeros((n_bags, len(columns)))
    np.add.at(by_column.T, sources, gains.T[: len(sources)])

    found = _search_residuals(training, columns, out_of_bag, pilot.out_of_bag, by_column, settings)
    crossed, owns_cross = _union([crosses for crosses, _ in found])
    formulas, owns_formula = _union([formulas for _, formulas in found])
    crosses = [Cross.fit(list(own), training) for own in crossed]
    members = replace(members, crosses=[cross for cross, _ in crosses], formulas=formulas)
    is_usable = np.hstack([is_usable, owns_cross, owns_formula])

    scores = chain(
        (held_out for _, held_out in crosses),
        (evaluate(formula, training.matrix) for formula in formulas),
    )
    binned = BaggedBins.fit(scores, max_thresholds, n_bags, settings.map, earlier=binned)
    bags = Bags(training, out_of_bag, binned)
    return Stack(members, _with_own_encodings(bags, members, is_usable, settings), is_usable, gains)


def _with_own_encodings(
    bags: Bags, members: Members, is_usable: Booleans, settings: Settings
) -> Bags:
    """Give each bag the target encodings that it uses, by the labels of that bag alone.

    A leave-one-out mean of all rows would carry the out-of-bag labels into the bag. In small cells,
    boosting finds them.
    """
    encodings: list[TargetEncoding | Cross] = [*members.encodings, *members.crosses]
    if not encodings:
        return bags
    positions = np.flatnonzero(np.isin(members.families, ("encodings", "crosses")))
    states = bags.random_states(settings.rng)

    def encode(bag: int) -> Iterator[tuple[int, Floats]]:
        rng = np.random.default_rng(states[bag])
        for member, encoding in zip(positions.tolist(), encodings, strict=True):
            if is_usable[bag, member]:
                yield member, scores_in_bag(encoding, bags.training, ~bags.out_of_bag[bag], rng)

    return bags._replace(binned=bags.binned.refitted(encode, settings.map))


def _search_residuals(
    training: TrainingSet,
    columns: Schema,
    out_of_bag: Booleans,
    log_odds: Floats,
    gains: Floats,
    settings: Settings,
) -> list[tuple[list[Columns], list[Formula]]]:
    """Return each bag's sets of columns to cross, and its formulas.

    `log_odds` are the pilot's. `gains`, of shape (bags, columns), is what each column earned in it,
    and chooses among the columns of a wide table. A constrained column is left out.
    """
    matrix = training.matrix
    p = np.rint(expit(log_odds) / _RESOLUTION) * _RESOLUTION
    residuals = training.weights * (training.y - p)
    hessian = training.weights * p * (1 - p)
    distinct = np.array([len(pd.unique(column)) for column in matrix.T])
    is_numeric = np.array([known is None for known in columns.categories])
    is_free = (settings.monotonic == 0) & (distinct > 1)
    is_discrete = is_free & (~is_numeric | (distinct <= _MAX_DISCRETE_VALUES))
    is_operand = is_free & is_numeric & (distinct > 2)

    def z_scores(rows: Counts, gains: Floats, rng: np.random.Generator) -> dict[Columns, float]:
        chosen = _most_useful(is_discrete, gains, _MAX_CROSS_COLUMNS, rng)
        return score_crosses(training, rows, chosen, residuals, hessian, rng)

    # Most tables have no cross that beats what the best of so many reaches by chance.
    overall = z_scores(np.arange(len(matrix)), gains.sum(axis=0), settings.rng)
    has_crosses = max(overall.values(), default=0) > np.sqrt(2 * np.log(len(overall) + 10))

    def search(bag: int, seed: int) -> tuple[list[Columns], list[Formula]]:
        rng = np.random.default_rng(seed)
        rows = np.flatnonzero(~out_of_bag[bag])
        z = z_scores(rows, gains[bag], rng) if has_crosses and len(rows) else {}
        best = sorted((one for one in z if z[one] > _MIN_Z), key=lambda one: -z[one])
        operands = _most_useful(is_operand, gains[bag], _MAX_FORMULA_COLUMNS, rng)
        formulas = evolve_formulas(matrix, operands, rows, residuals[rows], rng)
        return best[:_CROSSES_PER_BAG], formulas

    seeds = settings.rng.integers(2**63, size=len(out_of_bag))
    return list(settings.map(search, range(len(out_of_bag)), seeds))


def score_crosses(
    training: TrainingSet,
    rows: Counts,
    columns: list[int],
    residuals: Floats,
    hessian: Floats,
    rng: np.random.Generator,
) -> dict[Columns, float]:
    """Return z-scores for sets of discrete `columns`, by how they predict the residuals of `rows`.

    All pairs are tried, and the best are extended to triples. A cross is judged by how its held-out
    Newton steps correlate with the residuals.
    """
    if len(rows) > _SEARCHED_ROWS:
        rows = rows[stratified_sample(training.y[rows], _SEARCHED_ROWS, rng)]
    gradient, hessian = residuals[rows], hessian[rows]
    groups = None if training.groups is None else training.groups[rows]
    codes = {j: pd.factorize(as_levels(training.matrix[rows, j]))[0] for j in columns}

    def z_score(cross: Columns) -> float:
        cells = codes[cross[0]]
        for j in cross[1:]:
            cells = cells * (codes[j].max() + 1) + codes[j]
            cells = cells if cells.max() < len(rows) else pd.factorize(cells)[0]
        gains = gradient * shrunk_means(cells, 0, gradient, hessian, groups)[1]
        if groups is not None:
            gains = np.bincount(groups, gains).astype(float)
        # Each pair of rows in a cell counts twice, which doubles the variance of the sum.
        return round(float(gains.sum() / np.sqrt(2 * (gains**2).sum() + 1e-12)), 6)

    z = {pair: z_score(pair) for pair in map(tuple, combinations(sorted(columns), 2))}
    for pair in sorted(z, key=lambda cross: -z[cross])[:_EXTENDED_PAIRS]:
        triples = [tuple(sorted({*pair, j})) for j in columns]
        z |= {triple: z_score(triple) for triple in triples if triple not in z}
    return z


def _union(by_bag: Sequence[list[Any]]) -> tuple[list[Any], Booleans]:
    """Return the distinct members, and which of them each bag has."""
    members = list(dict.fromkeys(member for own in by_bag for member in own))
    return members, np.array([[member in own for member in members] for own in by_bag], dtype=bool)


def _most_useful(
    eligible: Booleans, gains: Floats, count: int, rng: np.random.Generator
) -> list[int]:
    """Return up to `count` of the eligible columns, by gain, with ties in random order."""
    shuffled = rng.permutation(np.flatnonzero(eligible))
    return sorted(shuffled[np.argsort(-gains[shuffled], kind="stable")[:count]].tolist())
