"""The scores of a saved pool, and its members' disagreement, in plain NumPy.

The scores have the same bits as `Pool.scores`. Importing numba and loading a kernel takes longer
than this does on a few thousand rows, so the study's short jobs use it. It trusts its input:
`Pool.from_dict` is for files from elsewhere.
"""

from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.evolution.preprocessing import Scaling

# Linear members are summed in blocks of about this many scores, which fit in the CPU cache.
_BLOCK_SCORES = 2**15

FALSE_POSITIVE_RATES = (0.05, 0.1, 0.2, 0.4)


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


def threshold_ranks(negatives: int) -> list[int]:
    """Return the ranks among the negatives' sorted scores that give the `FALSE_POSITIVE_RATES`."""
    return [negatives - 1 - int(rate * negatives) for rate in FALSE_POSITIVE_RATES]


def mean_disagreement(scores: Floats, y: Booleans) -> float:
    """Return the share of decisions on which two members differ at equal false positive rates.

    It is the mean over all pairs of members, all rows and the `FALSE_POSITIVE_RATES`.
    """
    members = scores.shape[1]
    negatives = np.sort(scores.T.compress(~y, axis=1))
    thresholds = negatives[:, threshold_ranks(negatives.shape[1])].T
    firing = np.array([(scores > threshold).sum(axis=1) for threshold in thresholds])
    pairs = max(members * (members - 1) // 2, 1)
    return int((firing * (members - firing)).sum()) / (pairs * firing.size)
