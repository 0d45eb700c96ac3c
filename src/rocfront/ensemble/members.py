"""The first level of the stack: the columns and base models whose scores the rules test."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.distances import squared_distances
from rocfront.ensemble.discriminants import Discriminant, DiscriminantScorer
from rocfront.ensemble.formulas import Formula, evaluate_all, formula_from_json
from rocfront.ensemble.landmarks import average_landmarks
from rocfront.ensemble.preprocessing import Preprocessor
from rocfront.ensemble.ridge import RidgeFit, ridge
from rocfront.ensemble.target_encoding import Cross, encoded, target_encode
from rocfront.evolution.pool import Pool
from rocfront.schema.schema import Schema
from rocfront.seeds import stratified_sample

_RIDGE_ROWS, _PROBE_ROWS = 6000, 256
_GAMMA_FACTORS = (0.5, 2.0)
_TARGET_ENCODE_ABOVE = 8
_BLOCK_CELLS = 1 << 21
# More groups than this are left out several at a time.
_MAX_HELD_OUT_BLOCKS = 100


class _RidgeRows(NamedTuple):
    """The labels, weights and held-out blocks of the rows that discriminants are fitted on."""

    y: Booleans
    weights: Floats
    blocks: Counts | None

    def fit(self, features: Floats, penalties: Floats, to_inputs: Floats | None = None) -> RidgeFit:
        """Fit a ridge on `features`, which are a discriminant's inputs times `to_inputs`."""
        fit = ridge(features, self.y, penalties, self.weights, self.blocks)
        if to_inputs is None:
            return fit
        if (without := fit.without_block) is not None:
            without = np.column_stack([without[:, :-1] @ to_inputs.T, without[:, -1]])
        return fit._replace(weights=to_inputs @ fit.weights, without_block=without)


@dataclass(frozen=True, eq=False)
class Members:
    """The members, in order: the unscaled features, then the fields from the encodings on."""

    preprocessor: Preprocessor
    landmarks: Floats
    """The centres of the kernels, in shape (scalings, features, landmarks)."""
    target_encodings: list[tuple[int, Floats]]
    """Per high-cardinality column, each category's mean label, and last the prevalence."""
    discriminants: list[Discriminant]
    trees: list[tuple[Pool, Counts]] = field(default_factory=list)
    """Pools of expression trees, and the indices of those in use. Only format 1 has any."""
    crosses: list[Cross] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    probes: Floats | None = None
    """The training rows on which importances are measured. They are never saved."""

    def families(self) -> NDArray[np.str_]:
        """Return the name of each member's family."""
        sizes = {
            "columns": len(self.preprocessor),
            "encodings": len(self.target_encodings),
            "linear": sum(one.gamma is None for one in self.discriminants),
            "kernels": sum(one.gamma is not None for one in self.discriminants),
            "trees": sum(len(chosen) for _, chosen in self.trees),
            "crosses": len(self.crosses),
            "formulas": len(self.formulas),
        }
        return np.repeat(list(sizes), list(sizes.values()))

    def scores(self, matrix: Floats) -> Floats:
        """Return every member's score, in shape (rows, members)."""
        return np.column_stack(
            [
                *self.preprocessor.unscaled(matrix),
                self.base_model_scores(matrix),
                *(cross.scores(matrix) for cross in self.crosses),
                *evaluate_all(self.formulas, matrix),
            ]
        )

    def base_model_scores(self, matrix: Floats) -> Floats:
        """Return the scores of the target encodings, the discriminants and the trees."""
        parts, step = [], max(256, _BLOCK_CELLS // len(self.preprocessor))
        for start in range(0, len(matrix), step):
            columns = np.array(matrix[start : start + step].T, float, order="C")
            scaled = self.preprocessor.scale(columns)
            scores = [encoded(means, columns[j]) for j, means in self.target_encodings]
            scores.append(self.discriminant_scorer.scores(scaled))
            scores += [pool.scores(scaled[0].T, chosen).T for pool, chosen in self.trees]
            parts.append(np.vstack(scores).T)
        return np.concatenate(parts)

    @cached_property
    def discriminant_scorer(self) -> DiscriminantScorer:
        """The discriminants, compiled for prediction."""
        return DiscriminantScorer(self.discriminants, self.landmarks)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        optional = {
            "crosses": [cross.to_dict() for cross in self.crosses],
            "formulas": json.loads(json.dumps(self.formulas)),
        }
        return {
            "views": self.preprocessor.to_dict(),
            "landmarks": self.landmarks.tolist(),
            "rates": [[j, encoding.tolist()] for j, encoding in self.target_encodings],
            "discriminants": [
                {"view": scaling, "gamma": gamma, "weights": w.tolist(), "intercept": intercept}
                for scaling, gamma, w, intercept in self.discriminants
            ],
            "trees": [{"pool": pool.to_dict(), "chosen": c.tolist()} for pool, c in self.trees],
        } | {key: entries for key, entries in optional.items() if entries}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild the members from the output of `to_dict`."""
        preprocessor = Preprocessor.from_dict(saved["views"])
        landmarks = np.array(saved["landmarks"], dtype=float)
        probes = np.array(saved["probes"], dtype=float) if "probes" in saved else None
        if landmarks.shape[:-1] != (2, len(preprocessor.scaled_sources)):
            raise ValueError("The landmarks of its kernels do not match its features.")
        return cls(
            preprocessor,
            landmarks,
            [(j, np.array(encoding, dtype=float)) for j, encoding in saved["rates"]],
            [
                Discriminant(d["view"], d["gamma"], np.array(d["weights"], float), d["intercept"])
                for d in saved["discriminants"]
            ],
            [(Pool.from_dict(one["pool"]), np.array(one["chosen"])) for one in saved["trees"]],
            [Cross.from_dict(one) for one in saved.get("crosses", ())],
            [formula_from_json(one) for one in saved.get("formulas", ())],
            probes,
        )


def fit_members(
    training: TrainingSet,
    columns: Schema,
    is_free: Booleans,
    rng: np.random.Generator,
    resolution: float = 0.0,
) -> tuple[Members, Iterator[Floats]]:
    """Return the members without interactions, and the scores of each on the training rows.

    The scores leave out the row, or its group, so that boosting sees each base model's
    generalisation and not its fit. The discriminants' are rounded to `resolution`, unless that is
    0. Base models see only the columns that are free of a monotonic constraint.
    """
    matrix, y, groups = training.matrix, training.y, training.groups
    preprocessor = Preprocessor.fit(matrix, columns, is_free)
    sample = stratified_sample(y, _RIDGE_ROWS // (1 if len(preprocessor) <= 1000 else 3), rng)
    scaled, labels = preprocessor.scaled(matrix[sample]), y[sample]
    landmarks = average_landmarks(scaled, labels, None if groups is None else groups[sample], rng)
    blocks = None if groups is None else training.folds(_MAX_HELD_OUT_BLOCKS, rng)
    rows = _RidgeRows(labels, training.weights[sample], None if blocks is None else blocks[sample])
    fits = [*_fit_linear(scaled, rows), *_fit_kernel(scaled, rows, landmarks)]
    target_encodings = [
        (j, *target_encode(matrix[:, j], training, len(categories or ())))
        for j, categories in enumerate(columns.categories)
        if is_free[j] and len(categories or ()) > _TARGET_ENCODE_ABOVE
    ]
    members = Members(
        preprocessor,
        landmarks,
        [(j, encoding) for j, encoding, _ in target_encodings],
        [Discriminant(scaling, gamma, fit.weights, fit.intercept) for scaling, gamma, fit in fits],
        probes=matrix[stratified_sample(y, _PROBE_ROWS, rng)],
    )
    scores = members.base_model_scores(matrix)
    if blocks is not None and len(sample) < len(y):
        # A row outside the sample may have its group in it.
        for block in np.unique(blocks[sample]):
            without = [
                Discriminant(scaling, gamma, models[block, :-1], models[block, -1])
                for scaling, gamma, (*_, models) in fits
                if models is not None
            ]
            others = replace(members, discriminants=without)
            scores[blocks == block] = others.base_model_scores(matrix[blocks == block])
    for member, (_, _, held_out) in enumerate(target_encodings):
        scores[:, member] = held_out
    for member, (_, _, fit) in enumerate(fits, len(target_encodings)):
        scores[sample, member] = fit.held_out
        if resolution:
            scores[:, member] = np.rint(scores[:, member] / resolution) * resolution
    return members, chain(preprocessor.unscaled(matrix), scores.T)


def _fit_linear(
    scaled: tuple[Floats, Floats], rows: _RidgeRows
) -> Iterator[tuple[int, float | None, RidgeFit]]:
    """Yield each scaling, no gamma, and a ridge fit on all features."""
    for scaling, features in enumerate(scaled):
        yield scaling, None, rows.fit(features, rows.weights.sum() * np.logspace(-4, 1, 11))


def _fit_kernel(
    scaled: tuple[Floats, Floats], rows: _RidgeRows, landmarks: Floats
) -> Iterator[tuple[int, float | None, RidgeFit]]:
    """Yield the scaling, gamma and ridge fit of each Gaussian-kernel discriminant."""
    for scaling, features in enumerate(scaled):
        centres = landmarks[scaling].T
        distances = squared_distances(features, centres)
        between = squared_distances(centres, centres)
        for factor in _GAMMA_FACTORS:
            gamma = factor / max(float(features.var(axis=0).sum()), 1e-12)
            kernels = np.exp(-gamma * distances)
            # Ridge regression on the Nyström features approximates kernel ridge regression.
            eigenvalues, eigenvectors = np.linalg.eigh(np.exp(-gamma * between))
            kept = eigenvalues > 1e-6 * eigenvalues[-1]
            whiten = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
            yield scaling, gamma, rows.fit(kernels @ whiten, np.logspace(-2, 1.5, 8), whiten)
