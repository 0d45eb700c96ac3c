"""Seeds that derive from named coordinates, so that no result depends on the order of jobs."""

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
