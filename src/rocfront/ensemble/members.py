"""The simple scorers whose thresholds the ensemble's rules test."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.encodings import Views
from rocfront.ensemble.ridge import ridge
from rocfront.evolution.bounds import sample_rows
from rocfront.evolution.pools import evolve_pool
from rocfront.evolution.scorers.pool import Pool
from rocfront.tables.schema.columns import Columns

_SUBSPACES = 8
_TREE_RUNS, _TREES_PER_RUN = 2, 8
_WIDTHS = (0.5, 2.0)
_MANY_CATEGORIES = 8
_RATE_PRIOR = 10.0
_BLOCK_CELLS = 1 << 21


class Discriminant(NamedTuple):
    """A weighted sum over one view: of its columns, or, given `gamma`, of kernels on prototypes."""

    view: int
    gamma: float | None
    weights: Floats
    intercept: float


@dataclass(frozen=True, eq=False)
class Members:
    """In order: plain columns, rates of categories, discriminants and evolved trees."""

    views: Views
    prototypes: Floats
    """Training rows, on which the kernels are centred."""
    rates: list[tuple[int, Floats]]
    """For a column with many categories, each one's share of positives, and last that of all."""
    discriminants: list[Discriminant]
    trees: list[tuple[Pool, Counts]]

    def scores(self, matrix: Floats) -> Floats:
        """Return every member's score, in shape (rows, members)."""
        return np.column_stack([*self.views.plain(matrix), self.fitted_scores(matrix)])

    def fitted_scores(self, matrix: Floats) -> Floats:
        """Return the scores of the members that were fitted to labels."""
        centres, parts = self.views.scaled(self.prototypes), []
        for rows in self.blocks(len(matrix)):
            block, scaled = matrix[rows], self.views.scaled(matrix[rows])
            distances = [_distances(*pair) for pair in zip(scaled, centres, strict=True)]
            scores = [
                rate[np.nan_to_num(block[:, j], nan=-1).astype(int)] for j, rate in self.rates
            ]
            for view, gamma, weights, intercept in self.discriminants:
                features = scaled[view] if gamma is None else np.exp(-gamma * distances[view])
                scores.append(features @ weights + intercept)
            scores += [pool.scores(scaled[0], chosen) for pool, chosen in self.trees]
            parts.append(np.column_stack(scores))
        return np.concatenate(parts)

    def blocks(self, rows: int) -> list[slice]:
        """Split rows so that no block needs much memory."""
        step = max(256, _BLOCK_CELLS // (len(self.views) + len(self.prototypes)))
        return [slice(start, start + step) for start in range(0, rows, step)]

    def odds(self) -> Floats:
        """Return how often each of three votes draws each member, in shape (3, members).

        The first draws from all members, the second from single columns, and the third from the
        discriminants on all columns. Which of them suits a table is left to its rows.
        """
        families = [
            (len(self.views) + len(self.rates), [0.55, 1, 0]),
            (2, [0.08, 0, 0.6]),
            (_SUBSPACES, [0.07, 0, 0]),
            (2 * len(_WIDTHS), [0.25, 0, 0.4]),
            (sum(len(chosen) for _, chosen in self.trees), [0.05, 0, 0]),
        ]
        return np.hstack([np.outer(shares, np.full(size, 1 / size)) for size, shares in families])

    def to_dict(self) -> dict[str, Any]:
        return {
            "views": self.views.to_dict(),
            "prototypes": np.where(np.isnan(self.prototypes), None, self.prototypes).tolist(),  # type: ignore[call-overload]
            "rates": [[j, rate.tolist()] for j, rate in self.rates],
            "discriminants": [
                d._asdict() | {"weights": d.weights.tolist()} for d in self.discriminants
            ],
            "trees": [{"pool": pool.to_dict(), "chosen": c.tolist()} for pool, c in self.trees],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls(
            Views.from_dict(saved["views"]),
            np.array(saved["prototypes"], dtype=float),
            [(j, np.array(rate, dtype=float)) for j, rate in saved["rates"]],
            [
                Discriminant(**one | {"weights": np.array(one["weights"], dtype=float)})
                for one in saved["discriminants"]
            ],
            [(Pool.from_dict(one["pool"]), np.array(one["chosen"])) for one in saved["trees"]],
        )


def fit_members(
    matrix: Floats, y: Booleans, columns: Columns, rng: np.random.Generator
) -> tuple[Members, Iterator[Floats]]:
    """Return the members, and blocks of their scores on the training rows.

    A row's scores come from fits that left it out, so that rules trust a member only as far as it
    generalises. The trees are the exception: each sees up to half the rows, and they are small.
    """
    views = Views.fit(matrix, columns)
    sample = sample_rows(y, 6000 if len(views) <= 1000 else 2000, rng)
    scaled, labels = views.scaled(matrix[sample]), y[sample]
    chosen = sample_rows(labels, 300 if len(y) < 3000 else 500, rng)
    fits = [*_linear(scaled, labels, rng), *_kernels(scaled, labels, chosen)]
    rates = [
        (j, *_rates(matrix[:, j], y))
        for j, categories in enumerate(columns.categories)
        if len(categories or ()) > _MANY_CATEGORIES
    ]
    members = Members(
        views,
        matrix[sample[chosen]],
        [(j, rate) for j, rate, _ in rates],
        [discriminant for discriminant, _ in fits],
        [_trees(scaled[0], labels, rng) for _ in range(_TREE_RUNS)],
    )
    scores = members.fitted_scores(matrix)
    for place, (_, _, left_out) in enumerate(rates):
        scores[:, place] = left_out
    for place, (_, left_out) in enumerate(fits, len(rates)):
        scores[sample, place] = left_out
    return members, (column[:, None] for column in chain(views.plain(matrix), scores.T))


def _linear(
    scaled: tuple[Floats, Floats], y: Booleans, rng: np.random.Generator
) -> Iterator[tuple[Discriminant, Floats]]:
    rows, width = scaled[0].shape
    for view, features in enumerate(scaled):
        weights, intercept, left_out = ridge(features, y, rows * np.logspace(-4, 1, 11))
        yield Discriminant(view, None, weights, intercept), left_out
    for index in range(_SUBSPACES):
        size = rng.integers(min(2, width), min(width, max(3, width // 2), 20) + 1)
        view, subspace, weights = index % 2, rng.choice(width, size, replace=False), np.zeros(width)
        weights[subspace], intercept, left_out = ridge(scaled[view][:, subspace], y, [rows / 100])
        yield Discriminant(view, None, weights, intercept), left_out


def _kernels(
    scaled: tuple[Floats, Floats], y: Booleans, chosen: Counts
) -> Iterator[tuple[Discriminant, Floats]]:
    for view, features in enumerate(scaled):
        distances = _distances(features, features[chosen])
        for width in _WIDTHS:
            gamma = width / max(float(features.var(axis=0).sum()), 1e-12)
            kernels = np.exp(-gamma * distances)
            # Nyström's features: a ridge on them penalises the function's roughness.
            values, vectors = np.linalg.eigh(kernels[chosen])
            kept = values > 1e-6 * values[-1]
            whiten = vectors[:, kept] / np.sqrt(values[kept])
            weights, intercept, left_out = ridge(kernels @ whiten, y, np.logspace(-2, 1.5, 8))
            yield Discriminant(view, gamma, whiten @ weights, intercept), left_out


def _trees(features: Floats, y: Booleans, rng: np.random.Generator) -> tuple[Pool, Counts]:
    """Evolve small trees on part of the rows, and choose some that differ."""
    rows = sample_rows(y, min(max(len(y) // 2, 10), 500), rng)
    pool = evolve_pool(features[rows], y[rows], "tree", 40, 6, rng, max_height=2, standardize=False)
    distinct = np.unique(pool.scores(features[rows]), axis=1, return_index=True)[1]
    return pool, rng.permutation(distinct)[:_TREES_PER_RUN]


def _rates(codes: Floats, y: Booleans) -> tuple[Floats, Floats]:
    """Return each category's share of positives, drawn toward that of all; and left-out shares."""
    known, overall = ~np.isnan(codes), y.mean()
    places = codes[known].astype(int)
    positives = np.bincount(places, y[known]) + _RATE_PRIOR * overall
    counts = np.bincount(places) + _RATE_PRIOR
    left_out = np.full(len(y), overall)
    left_out[known] = (positives[places] - y[known]) / (counts[places] - 1)
    return np.append(positives / counts, overall), left_out


def _distances(rows: Floats, centres: Floats) -> Floats:
    squares = (rows**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * rows @ centres.T
    return np.maximum(squares, 0, out=squares)
