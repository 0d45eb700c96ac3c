"""Feature overlap measures: F1 to F4. `a` and `b` are the rows of two classes."""

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.synthesis.complexity.preprocessing import ScaledDataset

_NEGLIGIBLE = 1e-8


def fisher_ratio(a: Floats, b: Floats) -> float:
    """Return the best column's squared difference of means over its sum of variances."""
    (mean_a, residuals_a), (mean_b, residuals_b) = _centre(a), _centre(b)
    variances = (residuals_a**2).mean(axis=0) + (residuals_b**2).mean(axis=0)
    return _best_ratio((mean_a - mean_b) ** 2, variances)


def scatter_ratio(dataset: ScaledDataset) -> float:
    """Return the best column's sum of squares between classes over that within them."""
    between, within = np.zeros((2, dataset.X.shape[1]))
    overall = dataset.X.mean(axis=0)
    for k in range(dataset.y.max() + 1):
        mean, residuals = _centre(dataset.X[dataset.y == k])
        between += len(residuals) * (mean - overall) ** 2
        within += (residuals**2).sum(axis=0)
    return _best_ratio(between, within)


def directional_ratio(a: Floats, b: Floats) -> float:
    """Return Fisher's ratio along the best direction, infinite if neither class varies along it."""
    (mean_a, residuals_a), (mean_b, residuals_b) = _centre(a), _centre(b)
    n = len(a) + len(b)
    # root.T @ root is the pooled covariance, which is too large to form for wide data.
    root = np.vstack(
        [r * np.sqrt(len(r) / n / max(len(r) - 1, 1)) for r in (residuals_a, residuals_b)]
    )
    _, singular_values, axes = np.linalg.svd(root, full_matrices=False)
    kept = singular_values > _NEGLIGIBLE * singular_values[0]
    difference = mean_a - mean_b
    projection = axes[kept] @ difference
    if np.linalg.norm(difference - projection @ axes[kept]) > _NEGLIGIBLE:
        return np.inf
    return float(((projection / singular_values[kept]) ** 2).sum())


def overlap_volume(a: Floats, b: Floats) -> float:
    """Return the share of the bounding box of two classes that lies in the boxes of both."""
    low, high = _overlap_interval(a, b)
    ranges = np.ptp(np.vstack([a, b]), axis=0)
    return float(np.prod(np.maximum(high - low, 0)[ranges > 0] / ranges[ranges > 0]))


def feature_efficiency(a: Floats, b: Floats) -> float:
    """Return the share of rows outside the range that the classes share, in the best column."""
    return float(np.vstack(_outside_overlap(a, b)).mean(axis=0).max())


def collective_overlap(a: Floats, b: Floats) -> float:
    """Return the share of rows left when each column, best first, removes those it separates."""
    n = len(a) + len(b)
    while len(a) and len(b) and a.shape[1]:
        outside_a, outside_b = _outside_overlap(a, b)
        separated = outside_a.sum(axis=0) + outside_b.sum(axis=0)
        best = separated.argmax()
        if not separated[best]:
            break
        a = np.delete(a[~outside_a[:, best]], best, axis=1)
        b = np.delete(b[~outside_b[:, best]], best, axis=1)
    return (len(a) + len(b)) / n


def _centre(rows: Floats) -> tuple[Floats, Floats]:
    # Measured from the first row, a constant column has exactly its value as mean and no variance.
    shifted = rows - rows[0]
    mean = shifted.mean(axis=0)
    return rows[0] + mean, shifted - mean


def _best_ratio(between: Floats, within: Floats) -> float:
    with np.errstate(divide="ignore", over="ignore"):
        return float((between[between > 0] / within[between > 0]).max(initial=0))


def _overlap_interval(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.maximum(a.min(axis=0), b.min(axis=0)), np.minimum(a.max(axis=0), b.max(axis=0))


def _outside_overlap(a: Floats, b: Floats) -> tuple[Booleans, Booleans]:
    low, high = _overlap_interval(a, b)
    return (a < low) | (a > high), (b < low) | (b > high)
