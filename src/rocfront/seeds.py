"""Seeds that derive from named coordinates, and the random folds that they give."""

import hashlib
import json
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.errors import RocfrontError

RandomState = int | np.random.Generator | np.random.RandomState | None


def derive_seed(seed: int, **coordinates: str | int) -> int:
    """Hash a study's seed and a job's coordinates into a 32-bit seed."""
    text = json.dumps([seed, coordinates], sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def generator(random_state: RandomState) -> np.random.Generator:
    """Turn anything that scikit-learn takes as a `random_state` into a generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator | None) or (
        isinstance(random_state, Integral) and random_state >= 0
    ):
        return np.random.default_rng(random_state)
    raise RocfrontError(
        f"random_state is {random_state!r}. Give a whole number from 0, a NumPy generator or None."
    )


def deal(y: NDArray[Any], folds: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Shuffle each class and deal its rows to the folds. Return each row's fold."""
    fold = np.empty(len(y), dtype=np.intp)
    fold[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y)) % folds
    return fold


def deal_groups(
    y: NDArray[np.bool_], groups: NDArray[np.intp], folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return each row's fold. Groups go whole, largest first, where their classes are scarcest."""
    distinct, units = np.unique(groups, return_inverse=True)
    count = len(distinct)
    if count == len(y):
        return deal(y, folds, rng)
    shares = np.column_stack([np.bincount(units, rows) / rows.sum() for rows in (~y, y)])
    order = rng.permutation(count)
    # Groups with both classes go first, so that the others can fill what a fold still lacks.
    order = order[np.lexsort((-shares[order].sum(axis=1), ~shares[order].all(axis=1)))]
    loads, fold_of = np.zeros((folds, 2)), np.empty(count, dtype=np.intp)
    for unit in order:
        fold_of[unit] = fold = (loads @ shares[unit]).argmin()
        loads[fold] += shares[unit]
    return fold_of[units]
