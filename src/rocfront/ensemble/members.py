"""The first level of the stack: the columns and base models whose scores the rules test."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.discriminants import (
    Discriminant,
    DiscriminantScorer,
    average_landmarks,
    fit_discriminants,
)
from rocfront.ensemble.formulas import Formula, formula_from_json, formula_to_json
from rocfront.ensemble.preprocessing import Preprocessor
from rocfront.evolution.pool import Pool
from rocfront.rules.expressions import columns_of
from rocfront.saved_values import read_floats, read_integer, read_integers, require
from rocfront.schema.schema import Schema
from rocfront.seeds import stratified_sample
from rocfront.trees.target_encoding import Cross, TargetEncoding

_RIDGE_ROWS, _PROBE_ROWS = 6000, 256
_TARGET_ENCODE_ABOVE = 8
_BLOCK_CELLS = 1 << 21
# More groups than this are left out several at a time.
_MAX_HELD_OUT_BLOCKS = 100


@dataclass(frozen=True, eq=False)
class Members:
    """The members, in order: the unscaled features, then the fields from the encodings on."""

    preprocessor: Preprocessor
    landmarks: Floats
    """The centres of the kernels, in shape (scalings, features, landmarks)."""
    encodings: list[TargetEncoding]
    discriminants: list[Discriminant]
    trees: list[tuple[Pool, Counts]] = field(default_factory=list)
    """Evolved pools on the standard scores, with their members in use. A fit adds none."""
    crosses: list[Cross] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    probes: Floats | None = None
    """The training rows on which importances are measured. They are never saved."""

    @cached_property
    def families(self) -> NDArray[np.str_]:
        """The name of each member's family."""
        sizes = {
            "columns": len(self.preprocessor),
            "encodings": len(self.encodings),
            "linear": sum(one.gamma is None for one in self.discriminants),
            "kernels": sum(one.gamma is not None for one in self.discriminants),
            "trees": sum(len(chosen) for _, chosen in self.trees),
            "crosses": len(self.crosses),
            "formulas": len(self.formulas),
        }
        return np.repeat(list(sizes), list(sizes.values()))

    @property
    def sources(self) -> Counts:
        """The column of each member that reads only one: the features and the encodings."""
        encoded = np.array([encoding.column for encoding in self.encodings], dtype=np.int64)
        return np.append(self.preprocessor.unscaled_sources, encoded)

    @cached_property
    def discriminant_scorer(self) -> DiscriminantScorer:
        """The discriminants, compiled for prediction."""
        return DiscriminantScorer(self.discriminants, self.landmarks)

    def discriminant_scores(self, matrix: Floats) -> Floats:
        """Return the discriminants' scores, in shape (discriminants, rows)."""
        step = max(256, _BLOCK_CELLS // len(self.preprocessor))
        parts = []
        for start in range(0, len(matrix), step):
            columns = np.array(matrix[start : start + step].T, float, order="C")
            parts.append(self.discriminant_scorer.scores(self.preprocessor.scale(columns)))
        return np.hstack(parts)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        saved = {
            "views": self.preprocessor.to_dict(),
            "landmarks": self.landmarks.tolist(),
            "rates": [[column, means.tolist()] for column, means in self.encodings],
            "discriminants": [one.to_dict() for one in self.discriminants],
            "trees": [{"pool": pool.to_dict(), "chosen": c.tolist()} for pool, c in self.trees],
        }
        if self.crosses:
            saved["crosses"] = [_write_cross(cross) for cross in self.crosses]
        if self.formulas:
            saved["formulas"] = [formula_to_json(formula) for formula in self.formulas]
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any], columns: Schema) -> Self:
        """Rebuild the members on `columns`. The kernels trust the shapes that are checked here."""
        preprocessor = Preprocessor.from_dict(saved["views"])
        n_features = len(preprocessor.sources)
        landmarks = read_floats(saved["landmarks"], "landmarks", (2, n_features, None))
        members = cls(
            preprocessor,
            landmarks,
            [_read_encoding(entry, columns) for entry in saved["rates"]],
            [Discriminant.from_dict(entry, landmarks) for entry in saved["discriminants"]],
            [_read_pool(entry, n_features) for entry in saved["trees"]],
            [_read_cross(entry) for entry in saved.get("crosses", ())],
            [formula_from_json(entry) for entry in saved.get("formulas", ())],
            np.array(saved["probes"], dtype=float) if "probes" in saved else None,
        )
        read = preprocessor.sources.tolist()
        read += [j for cross in members.crosses for j in cross.columns]
        read += [j for formula in members.formulas for j in columns_of(formula)]
        require(max(read) < len(columns), "A member reads a column that the model does not have.")
        return members


def _read_encoding(saved: Any, columns: Schema) -> TargetEncoding:
    column, means = saved
    categories = columns.categories[read_integer(column, "rates", below=len(columns))]
    require(categories is not None, "A column of numbers has a target encoding.")
    return TargetEncoding(column, read_floats(means, "rates", (len(categories or ()) + 1,)))


def _read_pool(saved: dict[str, Any], n_features: int) -> tuple[Pool, Counts]:
    pool = Pool.from_dict(saved["pool"])
    require(pool.n_features == n_features, "A pool does not match the features.")
    return pool, read_integers(saved["chosen"], "chosen", below=len(pool))


def _write_cross(cross: Cross) -> dict[str, Any]:
    return {
        "columns": cross.columns,
        "levels": [[None if np.isinf(v) else v for v in one.tolist()] for one in cross.levels],
        "cells": cross.cells.tolist(),
        "means": cross.means.tolist(),
    }


def _read_cross(saved: dict[str, Any]) -> Cross:
    levels = []
    for own in saved["levels"]:
        missing = [-np.inf] if own[:1] == [None] else []
        levels.append(np.append(missing, read_floats(own[len(missing) :], "levels")))
    columns = read_integers(saved["columns"], "columns", (len(levels),))
    cells = read_integers(saved["cells"], "cells")
    is_sorted = all((values[1:] > values[:-1]).all() for values in [*levels, cells])
    require(is_sorted, "The cells of a feature cross are out of order.")
    means = read_floats(saved["means"], "means", (len(cells) + 1,))
    return Cross(columns.tolist(), levels, cells, means)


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
    scaled = preprocessor.scaled(matrix[sample])
    sample_groups = None if groups is None else groups[sample]
    landmarks = average_landmarks(scaled, y[sample], sample_groups, rng)
    blocks = None if groups is None else training.folds(_MAX_HELD_OUT_BLOCKS, rng)
    sample_blocks = None if blocks is None else blocks[sample]
    weights = training.weights[sample]
    fits = list(fit_discriminants(scaled, landmarks, y[sample], weights, sample_blocks))
    encoded = [
        TargetEncoding.fit(j, len(categories), training)
        for j, categories in enumerate(columns.categories)
        if is_free[j] and categories and len(categories) > _TARGET_ENCODE_ABOVE
    ]
    members = Members(
        preprocessor,
        landmarks,
        [encoding for encoding, _ in encoded],
        [fit.discriminant() for fit in fits],
        probes=matrix[stratified_sample(y, _PROBE_ROWS, rng)],
    )

    scores = np.empty((len(fits), len(y)))
    if len(sample) < len(y):
        scores = members.discriminant_scores(matrix)
        if blocks is not None:
            # A row outside the sample may have its group in it.
            for block in np.unique(blocks[sample]):
                others = replace(members, discriminants=[fit.discriminant(block) for fit in fits])
                scores[:, blocks == block] = others.discriminant_scores(matrix[blocks == block])
    scores[:, sample] = [one.fit.held_out for one in fits]
    if resolution:
        scores = np.rint(scores / resolution) * resolution
    held_out = (own for _, own in encoded)
    return members, chain(preprocessor.unscaled(matrix), held_out, scores)
