"""Network measures on the same-class neighbour graph, a bit matrix: Density, ClsCoef and Hubs."""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel, popcount, trailing_zeros
from rocfront.synthesis.complexity.distances import fill_distances
from rocfront.synthesis.complexity.preprocessing import ScaledDataset

Bits = NDArray[np.uint64]

_NEIGHBOUR_PERCENT = 15
_LANCZOS_STEPS = 300
_TOLERANCE = 1e-10


def network(dataset: ScaledDataset) -> dict[str, float]:
    """Return Density, ClsCoef and Hubs."""
    n = len(dataset.y)
    graph = neighbour_graph(dataset)
    degrees = np.bitwise_count(graph).sum(axis=1, dtype=np.int64)
    wedges = int((degrees * (degrees - 1) // 2).sum())
    return {
        "Density": 1 - degrees.sum() / (n * (n - 1)),
        "ClsCoef": 1 - 3 * _triangles(graph) / wedges if wedges else 1.0,
        "Hubs": 1 - _hub_scores(graph).mean() if degrees.any() else 1.0,
    }


def neighbour_graph(dataset: ScaledDataset) -> Bits:
    """Link each row to the rows of its class that are among its nearest 15% by Gower distance."""
    n = len(dataset.y)
    count = max(1, n * _NEIGHBOUR_PERCENT // 100)
    columns = np.ascontiguousarray(dataset.X.T)
    graph, distance = np.zeros((n, -(-n // 64)), np.uint64), np.empty(n)
    for row in range(n):
        fill_distances(columns, dataset.X[row], False, distance)
        distance[row] = np.inf
        _add_edges(
            graph, dataset.y, row, distance, np.partition(distance, count - 1)[count - 1], count
        )
    return graph


def _hub_scores(graph: Bits) -> Floats:
    """Return the principal eigenvector, scaled to a maximum of 1, by Lanczos iteration.

    Where components tie for the largest eigenvalue, this is the projection of equal scores on
    their eigenvectors. ARPACK would return an arbitrary mixture.
    """
    n = len(graph)
    steps = min(n, _LANCZOS_STEPS)
    basis, projected = np.zeros((steps + 1, n)), np.zeros((steps + 1, steps + 1))
    basis[0] = n**-0.5
    for step in range(steps):
        krylov_basis = basis[: step + 1]
        vector = _neighbour_sums(graph, basis[step])
        projected[step, step] = vector @ basis[step]
        for _ in range(2):
            vector -= (krylov_basis @ vector) @ krylov_basis
        norm = np.sqrt(vector @ vector)
        if step % 8 == 7 or step == steps - 1 or norm < _TOLERANCE:
            values, vectors = np.linalg.eigh(projected[: step + 1, : step + 1])
            top = vectors[:, values >= values[-1] * (1 - _TOLERANCE)]
            weights = top @ top[0]
            if norm * abs(weights[-1]) <= _TOLERANCE * np.linalg.norm(weights):
                break
        projected[step + 1, step] = norm
        basis[step + 1] = vector / norm
    scores = np.abs(weights @ krylov_basis)
    return scores / scores.max()


@kernel
def _add_edges(
    graph: Bits, y: Counts, row: int, distance: Floats, limit: float, count: int
) -> None:
    """Link `row` to its class among the `count` nearest rows, the last of which is at `limit`."""
    ties = count
    for j in range(len(y)):
        ties -= distance[j] < limit
    for j in range(len(y)):
        if distance[j] == limit:
            ties -= 1
        if (distance[j] < limit or (distance[j] == limit and ties >= 0)) and y[j] == y[row]:
            graph[row, j >> 6] |= np.uint64(1) << np.uint64(j & 63)
            graph[j, row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@kernel
def _neighbour_sums(graph: Bits, values: Floats) -> Floats:
    sums, one = np.zeros(len(graph)), np.uint64(1)
    for i in range(len(graph)):
        total = 0.0
        for w in range(graph.shape[1]):
            word = graph[i, w]
            while word:
                total += values[64 * w + trailing_zeros(word)]
                word &= word - one
        sums[i] = total
    return sums


@kernel
def _triangles(graph: Bits) -> int:
    """Count each triangle once, as rows i > j > k."""
    total, one = np.int64(0), np.uint64(1)
    for i in range(len(graph)):
        for w in range((i >> 6) + 1):
            word = graph[i, w]
            while word:
                below = ~word & (word - one)
                j = 64 * w + trailing_zeros(word)
                if j > i:
                    break
                total += popcount(graph[i, w] & graph[j, w] & below)
                for v in range(w):
                    total += popcount(graph[i, v] & graph[j, v])
                word &= word - one
    return int(total)
