"""Target encodings of single columns, and of feature crosses: joint values of two or three.

For privacy, a category or joint value of fewer than `MIN_CELL_ROWS` rows counts as unseen.
"""

from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.core.privacy import MIN_CELL_ROWS, shared_rows
from rocfront.ensemble.searching import positions
from rocfront.seeds import stratified_sample

_PRIOR_ROWS = 3.0
# Subtracting a row from a sum leaves a rounding error that depends on its label. A threshold
# between two otherwise equal values would read it, so encodings are rounded.
_DECIMALS = 9
_EXTENDED_PAIRS = 8
_SEARCHED_ROWS = 30_000


class Cross(NamedTuple):
    """The target encoding of the joint values of some columns.

    Attributes
    ----------
    columns : list of int
    levels : list of ndarray
        Each column's distinct values, sorted, with minus infinity for a missing one.
    cells : ndarray
        The joint values of enough rows, as sorted flat indices into the product of `levels`.
    means : ndarray
        Each cell's shrunk mean label, and last the prevalence, for any other cell.
    """

    columns: list[int]
    levels: list[Floats]
    cells: Counts
    means: Floats

    @classmethod
    def fit(cls, columns: list[int], training: TrainingSet) -> tuple[Self, Floats]:
        """Return the encoding, and each row's mean without it and its group."""
        values = np.column_stack([_filled(training.matrix[:, j]) for j in columns])
        _, cells, row_cells = _joint_values(values)
        is_common = shared_rows(row_cells.astype(float), len(cells), training) >= MIN_CELL_ROWS
        kept = is_common[row_cells]
        codes = np.full(len(kept), np.nan)
        levels, cells, codes[kept] = _joint_values(values[kept])
        means, held_out = target_encode(codes, training, len(cells))
        return cls(columns, levels, cells, means), held_out

    def scores(self, matrix: Floats) -> Floats:
        """Return each row's encoding."""
        flat, is_known = np.zeros(len(matrix), np.int64), np.ones(len(matrix), dtype=bool)
        for j, levels in zip(self.columns, self.levels, strict=True):
            position = positions(levels, _filled(matrix[:, j]))
            flat, is_known = flat * len(levels) + position, is_known & (position >= 0)
        return self.means[positions(self.cells, np.where(is_known, flat, -1))]

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        return {
            "columns": self.columns,
            "levels": [[None if np.isinf(v) else v for v in one.tolist()] for one in self.levels],
            "cells": self.cells.tolist(),
            "means": self.means.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild a cross from the output of `to_dict`, or raise a ValueError."""
        levels = [_filled(np.array(one, dtype=float)) for one in saved["levels"]]
        cells, means = np.array(saved["cells"], np.int64), np.array(saved["means"], dtype=float)
        is_sorted = all(a.ndim == 1 and (a[1:] > a[:-1]).all() for a in [*levels, cells])
        if len(means) != len(cells) + 1 or not is_sorted:
            raise ValueError("The cells of a feature cross do not match its means.")
        return cls(list(saved["columns"]), levels, cells, means)


def encode_in_bag(columns: list[int], training: TrainingSet, bag: Booleans) -> Floats:
    """Return every row's encoding by the labels of the rows `bag` alone, without its own."""
    own = TrainingSet(training.matrix[bag], training.sample[bag])
    if len(np.unique(own.y)) < 2:
        return np.zeros(len(bag))
    if len(columns) == 1:
        codes = training.matrix[:, columns[0]]
        means, held_out = target_encode(codes[bag], own, int(np.fmax(codes, 0).max()) + 1)
        scores = encoded(means, codes)
    else:
        cross, held_out = Cross.fit(columns, own)
        scores = cross.scores(training.matrix)
    scores[bag] = held_out
    return scores


def target_encode(codes: Floats, training: TrainingSet, n_categories: int) -> tuple[Floats, Floats]:
    """Return the categories' shrunk mean labels, and each row's mean without it and its group.

    The last mean is the prevalence, for a missing, rare or unseen category.
    """
    is_common = np.append(shared_rows(codes, n_categories, training) >= MIN_CELL_ROWS, False)
    known, weights = encoded(is_common, codes), training.weights
    prevalence = np.average(training.y, weights=weights)
    groups = None if training.groups is None else training.groups[known]
    excess, held_out = weights * (training.y - prevalence), np.zeros(len(codes))
    effects, held_out[known] = _shrunk_means(
        codes[known].astype(np.int64), n_categories, excess[known], weights[known], groups
    )
    means = prevalence + np.append(effects, 0.0)
    return means.round(_DECIMALS), (prevalence + held_out).round(_DECIMALS)


def encoded(means: NDArray[Any], codes: Floats) -> NDArray[Any]:
    """Return each category's entry in the `means` of `target_encode`."""
    return means[np.fmax(codes, -1).astype(int)]


def score_crosses(
    training: TrainingSet,
    rows: Counts,
    columns: list[int],
    residuals: Floats,
    hessian: Floats,
    rng: np.random.Generator,
) -> dict[tuple[int, ...], float]:
    """Return z-scores for sets of discrete `columns`, by how they predict the residuals of `rows`.

    All pairs are tried, and the best are extended to triples. A cross is judged by how its held-out
    Newton steps correlate with the residuals.
    """
    if len(rows) > _SEARCHED_ROWS:
        rows = rows[stratified_sample(training.y[rows], _SEARCHED_ROWS, rng)]
    gradient, hessian = residuals[rows], hessian[rows]
    groups = None if training.groups is None else training.groups[rows]
    codes = {j: pd.factorize(_filled(training.matrix[rows, j]))[0] for j in columns}

    def z_score(cross: tuple[int, ...]) -> float:
        cells = codes[cross[0]]
        for j in cross[1:]:
            cells = cells * (codes[j].max() + 1) + codes[j]
            cells = cells if cells.max() < len(rows) else pd.factorize(cells)[0]
        gains = gradient * _shrunk_means(cells, 0, gradient, hessian, groups)[1]
        if groups is not None:
            gains = np.bincount(groups, gains).astype(float)
        # Each pair of rows in a cell counts twice, which doubles the variance of the sum.
        return round(float(gains.sum() / np.sqrt(2 * (gains**2).sum() + 1e-12)), 6)

    z = {pair: z_score(pair) for pair in map(tuple, combinations(sorted(columns), 2))}
    for pair in sorted(z, key=lambda cross: -z[cross])[:_EXTENDED_PAIRS]:
        triples = [tuple(sorted({*pair, j})) for j in columns]
        z |= {triple: z_score(triple) for triple in triples if triple not in z}
    return z


def _shrunk_means(
    cells: Counts, n_cells: int, values: Floats, weights: Floats, groups: Counts | None
) -> tuple[Floats, Floats]:
    """Return each cell's sum of `values` over its weight, and that without each row's group."""
    sums, totals = np.bincount(cells, values, n_cells), np.bincount(cells, weights, n_cells)
    if groups is not None:
        own = pd.factorize(groups * len(sums) + cells)[0]
        values, weights = np.bincount(own, values)[own], np.bincount(own, weights)[own]
    held_out = (sums[cells] - values) / (totals[cells] - weights + _PRIOR_ROWS)
    return sums / (totals + _PRIOR_ROWS), held_out


def _joint_values(values: Floats) -> tuple[list[Floats], Counts, Counts]:
    """Return the `levels` and the `cells` of a `Cross` of these columns, and each row's cell."""
    found = [np.unique(column, return_inverse=True) for column in values.T]
    levels, ranks = map(list, zip(*found, strict=True))
    flat = np.ravel_multi_index(ranks, [max(len(one), 1) for one in levels])
    cells, codes = np.unique(flat, return_inverse=True)
    return levels, cells, codes


def _filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), -np.inf, values + 0.0)
