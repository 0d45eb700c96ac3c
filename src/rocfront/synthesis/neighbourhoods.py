"""The complexity measures of neighbourhoods (N1 to N4, T1, LSC) and of the neighbour graph.

They take one row of distances at a time, and never store the matrix. The graph has one bit for each
pair of rows. Ties in distance go to the earlier row.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel, popcount, trailing_zeros

# DCoL grows spheres in steps of this share of the smallest distance between two classes.
_SPHERE_STEP = 0.55

Bits = NDArray[np.uint64]

_NEIGHBOUR_PERCENT = 15
_LANCZOS_STEPS = 300
_TOLERANCE = 1e-10


class Neighbours:
    """Each row's nearest neighbour in its own class, and in any other class (its nearest enemy)."""

    def __init__(self, X: Floats, y: Counts, *, euclidean: bool) -> None:
        self._columns = np.ascontiguousarray(X.T)
        self._y = y
        self._euclidean = euclidean
        (
            self._nearest,
            self._enemy,
            self.intra_class_distance,
            self.enemy_distance,
            self._local_sets,
        ) = _nearest_neighbours(self._columns, self._y, euclidean)

    def borderline_fraction(self) -> float:
        """Return N1: the fraction of rows with a minimum spanning tree edge to another class."""
        return float(_borderline_rows(self._columns, self._y, self._euclidean).mean())

    def intra_extra_ratio(self) -> float:
        """Return N2: the ratio of the summed intra-class and extra-class neighbour distances."""
        intra_class = float(self.intra_class_distance.sum())
        extra_class = float(self.enemy_distance.sum())
        if extra_class == 0:
            return np.inf if intra_class else 1.0
        return intra_class / extra_class

    def leave_one_out_error(self) -> float:
        """Return N3: the leave-one-out error rate of the 1-nearest-neighbour classifier."""
        return float(np.mean(self._y[self._nearest] != self._y))

    def error_on(self, X: Floats, y: Counts) -> float:
        """Return the error rate of the 1-nearest-neighbour classifier on other rows, for N4."""
        nearest = _nearest_rows(self._columns, np.ascontiguousarray(X), self._euclidean)
        return float(np.mean(self._y[nearest] != y))

    def local_set_cardinality(self) -> float:
        """Return the mean fraction of rows that are nearer to a row than its nearest enemy is."""
        return float(self._local_sets.mean() / len(self._y))

    def maximal_spheres(self) -> float:
        """Return Ho and Basu's T1: the fraction of adherence subsets contained in no other."""
        nonzero = self.enemy_distance[self.enemy_distance > 0]
        if not len(nonzero):
            return 1.0
        step = _SPHERE_STEP * nonzero.min()
        steps = np.maximum(np.floor(self.enemy_distance / step) - 1, 0)
        return float(_maximal_spheres(self._columns, self._y, self._euclidean, steps, step).mean())

    def covering_spheres(self) -> float:
        """Return Lorena et al.'s T1: the hyperspheres per row in a greedy cover."""
        radii = _touching_radii(self._enemy, self.enemy_distance)
        return _greedy_cover(self._columns, self._euclidean, radii) / len(radii)


@kernel
def _nearest_neighbours(
    columns: Floats, y: Counts, euclidean: bool
) -> tuple[Counts, Counts, Floats, Floats, Counts]:
    n = len(y)
    nearest, enemy, local_sets = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    intra_class_distance, enemy_distance, distance = np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(n):
        fill_distances(columns, columns[:, i], euclidean, distance)
        best = same = other = np.inf
        for j in range(n):
            if j == i or distance[j] >= max(same, other):
                continue
            if distance[j] < best:
                nearest[i], best = j, distance[j]
            if y[j] == y[i]:
                same = min(same, distance[j])
            elif distance[j] < other:
                enemy[i], other = j, distance[j]
        intra_class_distance[i], enemy_distance[i] = same if same < np.inf else 0.0, other
        inside = 0
        for j in range(n):
            inside += distance[j] < other
        local_sets[i] = inside
    return nearest, enemy, intra_class_distance, enemy_distance, local_sets


@kernel
def _borderline_rows(columns: Floats, y: Counts, euclidean: bool) -> Booleans:
    """Run Prim's algorithm from row 0, and mark both ends of each edge between classes."""
    n = len(y)
    marked, in_tree = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    parent, distance_to_tree, distance = np.zeros(n, np.int64), np.full(n, np.inf), np.zeros(n)
    row = 0
    for _ in range(n - 1):
        in_tree[row] = True
        fill_distances(columns, columns[:, row], euclidean, distance)
        closest, best = 0, np.inf
        for j in range(n):
            if not in_tree[j]:
                if distance[j] < distance_to_tree[j]:
                    parent[j], distance_to_tree[j] = row, distance[j]
                if distance_to_tree[j] < best:
                    closest, best = j, distance_to_tree[j]
        row = closest
        if y[row] != y[parent[row]]:
            marked[row] = marked[parent[row]] = True
    return marked


@kernel
def _nearest_rows(columns: Floats, points: Floats, euclidean: bool) -> Counts:
    nearest, distance = np.zeros(len(points), np.int64), np.zeros(columns.shape[1])
    for i in range(len(points)):
        fill_distances(columns, points[i], euclidean, distance)
        best = np.inf
        for j in range(len(distance)):
            if distance[j] < best:
                nearest[i], best = j, distance[j]
    return nearest


@kernel
def _maximal_spheres(
    columns: Floats, y: Counts, euclidean: bool, steps: Floats, step: float
) -> Booleans:
    n = len(y)
    maximal, distance = np.ones(n, np.bool_), np.zeros(n)
    for i in range(n):
        fill_distances(columns, columns[:, i], euclidean, distance)
        for j in range(n):
            if distance[j] < (steps[j] - steps[i]) * step and y[j] == y[i]:
                maximal[i] = False
                break
    return maximal


@kernel
def _touching_radii(enemy: Counts, enemy_distance: Floats) -> Floats:
    """Return the radii at which each hypersphere touches that of its nearest enemy."""
    n = len(enemy)
    radii, known, chain = np.zeros(n), np.zeros(n, np.bool_), np.zeros(n, np.int64)
    for start in range(n):
        row, length = start, 0
        # Ties go to the first row, so every chain of enemies ends in a mutual pair.
        while not known[row]:
            if enemy[enemy[row]] == row:
                radii[row], known[row] = enemy_distance[row] / 2, True
            else:
                chain[length] = row
                row, length = enemy[row], length + 1
        for link in range(length - 1, -1, -1):
            row = chain[link]
            radii[row], known[row] = enemy_distance[row] - radii[enemy[row]], True
    return radii


@kernel
def _greedy_cover(columns: Floats, euclidean: bool, radii: Floats) -> int:
    """Count the hyperspheres of a greedy set cover, centred on rows that are still uncovered."""
    n = len(radii)
    coverage, covered = np.zeros(n, np.int64), np.zeros(n, np.bool_)
    from_centre, distance = np.zeros(n), np.zeros(n)
    for i in range(n):
        fill_distances(columns, columns[:, i], euclidean, distance)
        for j in range(n):
            coverage[j] += distance[j] < radii[j]
    spheres, uncovered = 0, n
    while uncovered:
        centre, best_coverage = 0, -1
        for j in range(n):
            if coverage[j] > best_coverage and not covered[j]:
                centre, best_coverage = j, coverage[j]
        if best_coverage <= 1:
            break
        spheres += 1
        fill_distances(columns, columns[:, centre], euclidean, from_centre)
        for i in range(n):
            if from_centre[i] < radii[centre] and not covered[i]:
                covered[i], uncovered = True, uncovered - 1
                fill_distances(columns, columns[:, i], euclidean, distance)
                for j in range(n):
                    coverage[j] -= distance[j] < radii[j]
    return spheres + uncovered


def network(X: Floats, y: Counts) -> dict[str, float]:
    """Return Density, ClsCoef and Hubs."""
    n = len(y)
    graph = neighbour_graph(X, y)
    degrees = np.bitwise_count(graph).sum(axis=1, dtype=np.int64)
    wedges = int((degrees * (degrees - 1) // 2).sum())
    return {
        "Density": 1 - degrees.sum() / (n * (n - 1)),
        "ClsCoef": 1 - 3 * _triangles(graph) / wedges if wedges else 1.0,
        "Hubs": 1 - _hub_scores(graph).mean() if degrees.any() else 1.0,
    }


def neighbour_graph(X: Floats, y: Counts) -> Bits:
    """Link each row to the rows of its class that are among its nearest 15% by Gower distance."""
    n = len(y)
    count = max(1, n * _NEIGHBOUR_PERCENT // 100)
    columns = np.ascontiguousarray(X.T)
    graph, distance = np.zeros((n, -(-n // 64)), np.uint64), np.empty(n)
    for row in range(n):
        fill_distances(columns, X[row], False, distance)
        distance[row] = np.inf
        farthest = np.partition(distance, count - 1)[count - 1]
        _add_edges(graph, y, row, distance, farthest, count)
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


@kernel
def fill_distances(columns: Floats, point: Floats, euclidean: bool, out: Floats) -> None:
    """Write the Euclidean or Gower distance from `point` to each row, given as `X.T`, to `out`."""
    width, n = columns.shape
    for row in range(n):
        out[row] = 0.0
    for j in range(width):
        column, value = columns[j], point[j]
        if euclidean:
            for row in range(n):
                out[row] += (column[row] - value) ** 2
        else:
            for row in range(n):
                out[row] += abs(column[row] - value)
    if euclidean:
        for row in range(n):
            out[row] = np.sqrt(out[row])
    else:
        for row in range(n):
            out[row] /= width
