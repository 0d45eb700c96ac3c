"""The random subspace method, with least-squares linear discriminants."""

from typing import Any

import numpy as np

from rocfront.core.inputs import binary_labels, check_same_rows
from rocfront.errors import check_count
from rocfront.evolution.scorers.linear import LinearScorers
from rocfront.evolution.scorers.pool import Pool
from rocfront.evolution.scorers.scaling import Scaling
from rocfront.seeds import RandomState, generator

# Directions with a singular value below this share of the largest count as collinear.
_COLLINEAR = 1e-10


def subspace_pool(
    X: Any,
    y: Any,
    *,
    members: int = 500,
    impute: str = "median",
    standardize: bool = True,
    random_state: RandomState = None,
) -> Pool:
    """Regress labels of -1 and 1 on 2 to all columns, drawn anew for each member.

    Each fit has an intercept. Collinear columns share their weight.
    """
    members = check_count("members", members, 1)
    rng = generator(random_state)
    scaling = Scaling.fit(X, impute, standardize)
    rows, positive = scaling.transform(X), binary_labels(y, None)[0]
    check_same_rows(rows, positive)
    target = np.where(positive, 1.0, -1.0)
    width = scaling.n_features
    # Standardising makes the test for collinearity invariant to each column's scale, and
    # one QR decomposition reduces every member's problem to at most width + 1 rows.
    standardised = Scaling.fit(rows)
    system = np.column_stack([standardised.transform(rows), target - target.mean()])
    reduced = np.asarray(np.linalg.qr(system, mode="r"))
    weights = np.zeros((members, width))
    for member in weights:
        size = rng.integers(min(2, width), width + 1)
        chosen = np.sort(rng.choice(width, size, replace=False))
        chosen = chosen[reduced[:, chosen].any(axis=0)]
        solution = np.linalg.lstsq(reduced[:, chosen], reduced[:, -1], rcond=_COLLINEAR)[0]
        member[chosen] = solution / standardised.scale[chosen]
    intercepts = target.mean() - (weights * standardised.center).sum(axis=1)
    return Pool("subspace", scaling, LinearScorers(weights, intercepts))
