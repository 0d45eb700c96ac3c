"""Near-copies: small clusters of rows that are far closer to each other than to any other row."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rocfront.arrays import Booleans, Counts, Floats

_NEIGHBOURS, _PROBED_ROWS = 50, 200
_MIN_COLUMNS, _MIN_CLASS_ROWS, _MIN_CLUSTERS = 2, 20, 10
# A gap is a ratio of at least this between the distances to two successive neighbours, whose
# probability in a smooth density is below exp(-_SURPRISE).
_GAP, _SURPRISE = 1.25, 6.0
# This share of a class must have a clear gap. Ordinary tables reach about 0.45.
_MIN_COPIED_SHARE, _CLEAR_GAP = 0.6, 1.5
# Near-copies differ in their label at most this often, relative to two random rows.
_MAX_DISAGREEMENT = 0.85
# The distance within which rows are tied, and the quantile that is the usual distance of copies.
_TIED, _USUAL = 1e-6, 0.9


def near_copies(values: Floats, y: Booleans) -> Counts | None:
    """Return each row's cluster, if most rows of a class have near-copies that share their label.

    The rows of `values` are distinct, and its columns are standardised.
    """
    from sklearn.neighbors import NearestNeighbors

    if values.shape[1] < _MIN_COLUMNS or len(y) <= 2 * _NEIGHBOURS:
        return None
    # A sample of each class shows whether the search of all rows is worth its time.
    index = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1, algorithm="brute").fit(values)
    rng = np.random.default_rng(0)
    for members in (np.flatnonzero(y), np.flatnonzero(~y)):
        if len(members) < _MIN_CLASS_ROWS:
            continue
        probed = rng.permutation(members)[:_PROBED_ROWS]
        distances = index.kneighbors(values[probed])[0]
        is_copy = _before_gap(distances, values.shape[1], _CLEAR_GAP)
        # Rows that are tied in a few discrete measurements are no near-copies.
        is_near = is_copy & (distances[:, :-1] > _TIED)
        if is_near.any(axis=1).mean() < _MIN_COPIED_SHARE:
            continue
        clusters = _clusters(values, y)
        # A class that is a few tight clusters has subtypes, not copies.
        if clusters is not None and len(np.unique(clusters[members])) >= _MIN_CLUSTERS:
            return clusters
        break
    return None


def _clusters(values: Floats, y: Booleans) -> Counts | None:
    """Link the rows that lie before each other's gap, unless their labels are unrelated."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1).fit(values)
    distances, neighbours = index.kneighbors(values)
    is_copy = _before_gap(distances, values.shape[1], _GAP)
    links = np.nonzero(is_copy)[0], neighbours[:, :-1][is_copy]
    graph = sparse.csr_array((np.ones(is_copy.sum()), links), shape=(len(y), len(y)))
    mutual = sparse.triu(graph * graph.T, k=1, format="coo")
    by_chance = 2 * y.mean() * (1 - y.mean())
    if not mutual.nnz or np.mean(y[mutual.row] != y[mutual.col]) > _MAX_DISAGREEMENT * by_chance:
        return None
    # Where two clusters are close, there is no gap. Rows at the usual distance of copies join too.
    radius = np.quantile(np.linalg.norm(values[mutual.row] - values[mutual.col], axis=1), _USUAL)
    is_close = distances <= radius
    links = np.nonzero(is_close)[0], neighbours[is_close]
    close = sparse.csr_array((np.ones(is_close.sum()), links), shape=graph.shape)
    clusters = connected_components(mutual + close, directed=False)[1]
    if np.bincount(clusters).max() > _NEIGHBOURS:
        # The clusters ran together in a dense region.
        clusters = connected_components(mutual, directed=False)[1]
    return clusters.astype(np.int64)


def _before_gap(distances: Floats, columns: int, gap: float) -> Booleans:
    """Mark each row itself, and those of its neighbours that come before its clearest gap.

    In a smooth density of d dimensions, d k log(r[k + 1] / r[k]) is standard exponential, where
    r[k] is the distance to the k-th neighbour. The median of all of them estimates d.
    """
    ratios = distances[:, 2:] / np.maximum(distances[:, 1:-1], _TIED)
    steps = np.arange(1, ratios.shape[1] + 1) * np.log(np.maximum(ratios, 1))
    dimension = np.log(2) / max(np.median(steps), np.log(2) / columns)
    is_gap = (ratios >= gap) & (dimension * steps >= _SURPRISE)
    copies = np.where(is_gap.any(axis=1), 1 + (ratios * is_gap).argmax(axis=1), 0)
    return np.arange(distances.shape[1] - 1) <= copies[:, None]
