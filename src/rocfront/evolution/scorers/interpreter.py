"""Score a saved pool in plain NumPy, with the same bits as `Pool.scores`.

Importing numba and loading a kernel takes longer than this does on a few thousand rows, so the
study's short jobs use it. It trusts its input: `Pool.from_dict` is for files from elsewhere.
"""

from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.evolution.scorers.scaling import Scaling

# Linear members are summed in blocks of about this many scores, which fit in the CPU cache.
_BLOCK_SCORES = 2**15


def saved_scores(saved: dict[str, Any], X: Floats) -> Floats:
    """Return the scores of the pool behind ``saved = pool.to_dict()``, as (rows, members)."""
    columns = np.ascontiguousarray(Scaling.from_dict(saved["scaling"]).transform(X).T)
    with np.errstate(all="ignore"):
        if "trees" in saved:
            scores = _tree_scores(saved["trees"], columns)
        else:
            scores = _linear_scores(np.array(saved["weights"]), saved["intercepts"], columns)
    scores[~np.isfinite(scores)] = 0.0
    return scores.T


def _linear_scores(weights: Floats, intercepts: list[float], columns: Floats) -> Floats:
    scores = np.repeat(np.array(intercepts)[:, None], columns.shape[1], axis=1)
    step = max(1, _BLOCK_SCORES // columns.shape[1])
    for first in range(0, len(scores), step):
        block = scores[first : first + step]
        for factors, column in zip(weights[first : first + step].T, columns, strict=True):
            block += factors[:, None] * column
    return scores


def _tree_scores(trees: list[str], columns: Floats) -> Floats:
    operators: dict[str, Any] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": _divide}
    variables = {f"x{j}": column for j, column in enumerate(columns)}
    scores = np.empty((len(trees), columns.shape[1]))
    for member, text in enumerate(trees):
        stack: list[Any] = []
        for token in reversed(text.split()):
            if token in operators:
                stack.append(operators[token](stack.pop(), stack.pop()))
            else:
                stack.append(variables[token] if token in variables else float(token))
        scores[member] = stack[0]
    return scores


def _divide(a: Floats, b: Floats) -> Floats:
    return np.where(b != 0, np.divide(a, b), 0.0)
