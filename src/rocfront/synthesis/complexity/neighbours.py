"""What lies near each row: N1 to N4, T1 and LSC. Of equally near rows, the first counts."""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.synthesis.complexity.distances import fill_distances
from rocfront.synthesis.complexity.sample import Sample

# DCoL grows spheres in steps of this share of the smallest distance between two classes.
_SPHERE_STEP = 0.55


class Neighbours:
    """Each row's nearest row of its own class (friend) and of any other class (enemy)."""

    def __init__(self, sample: Sample, *, euclidean: bool) -> None:
        self._columns = np.ascontiguousarray(sample.X.T)
        self._y = sample.y
        self._euclidean = euclidean
        self._nearest, self._enemy, self.to_friend, self.to_enemy, self._local_sets = _scan(
            self._columns, self._y, euclidean
        )

    def boundary_share(self) -> float:
        """Return the share of rows that the minimum spanning tree links to another class."""
        return float(_boundary(self._columns, self._y, self._euclidean).mean())

    def distance_ratio(self) -> float:
        """Return the sum of distances to friends over the sum of distances to enemies."""
        friends, enemies = float(self.to_friend.sum()), float(self.to_enemy.sum())
        if enemies == 0:
            return np.inf if friends else 1.0
        return friends / enemies

    def leave_one_out_error(self) -> float:
        """Return the share of rows whose nearest other row is of another class."""
        return float(np.mean(self._y[self._nearest] != self._y))

    def error_on(self, points: Sample) -> float:
        """Return the share of `points` whose nearest row is of another class."""
        nearest = _nearest_rows(self._columns, np.ascontiguousarray(points.X), self._euclidean)
        return float(np.mean(self._y[nearest] != points.y))

    def local_set_share(self) -> float:
        """Return the mean share of rows that are nearer to a row than its enemy is."""
        return float(self._local_sets.mean() / len(self._y))

    def maximal_spheres(self) -> float:
        """Return the share of spheres, grown in steps up to the enemy, that lie in no other."""
        apart = self.to_enemy[self.to_enemy > 0]
        if not len(apart):
            return 1.0
        step = _SPHERE_STEP * apart.min()
        steps = np.maximum(np.floor(self.to_enemy / step) - 1, 0)
        return float(_maximal(self._columns, self._y, self._euclidean, steps, step).mean())

    def covering_spheres(self) -> float:
        """Return the spheres per row in a greedy cover, when each touches its enemy's sphere."""
        radii = _touching_radii(self._enemy, self.to_enemy)
        return _cover(self._columns, self._euclidean, radii) / len(radii)


@kernel
def _scan(
    columns: Floats, y: Counts, euclidean: bool
) -> tuple[Counts, Counts, Floats, Floats, Counts]:
    n = len(y)
    nearest, enemy, local_sets = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    to_friend, to_enemy, distance = np.zeros(n), np.zeros(n), np.zeros(n)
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
        to_friend[i], to_enemy[i] = same if same < np.inf else 0.0, other
        inside = 0
        for j in range(n):
            inside += distance[j] < other
        local_sets[i] = inside
    return nearest, enemy, to_friend, to_enemy, local_sets


@kernel
def _boundary(columns: Floats, y: Counts, euclidean: bool) -> Booleans:
    """Grow Prim's tree from row 0, and mark both ends of each edge between classes."""
    n = len(y)
    marked, joined = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    parent, reach, distance = np.zeros(n, np.int64), np.full(n, np.inf), np.zeros(n)
    row = 0
    for _ in range(n - 1):
        joined[row] = True
        fill_distances(columns, columns[:, row], euclidean, distance)
        closest, best = 0, np.inf
        for j in range(n):
            if not joined[j]:
                if distance[j] < reach[j]:
                    parent[j], reach[j] = row, distance[j]
                if reach[j] < best:
                    closest, best = j, reach[j]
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
def _maximal(columns: Floats, y: Counts, euclidean: bool, steps: Floats, step: float) -> Booleans:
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
def _touching_radii(enemy: Counts, to_enemy: Floats) -> Floats:
    """Mutual enemies share their distance; any other row gets what its enemy's sphere leaves."""
    n = len(enemy)
    radii, known, chain = np.zeros(n), np.zeros(n, np.bool_), np.zeros(n, np.int64)
    for start in range(n):
        row, length = start, 0
        # Ties go to the first row, so every chain of enemies ends in a mutual pair.
        while not known[row]:
            if enemy[enemy[row]] == row:
                radii[row], known[row] = to_enemy[row] / 2, True
            else:
                chain[length] = row
                row, length = enemy[row], length + 1
        for link in range(length - 1, -1, -1):
            row = chain[link]
            radii[row], known[row] = to_enemy[row] - radii[enemy[row]], True
    return radii


@kernel
def _cover(columns: Floats, euclidean: bool, radii: Floats) -> int:
    """Count spheres, each time taking the uncovered row whose sphere holds most uncovered rows."""
    n = len(radii)
    holds, covered = np.zeros(n, np.int64), np.zeros(n, np.bool_)
    from_centre, distance = np.zeros(n), np.zeros(n)
    for i in range(n):
        fill_distances(columns, columns[:, i], euclidean, distance)
        for j in range(n):
            holds[j] += distance[j] < radii[j]
    spheres, left = 0, n
    while left:
        centre, most = 0, -1
        for j in range(n):
            if holds[j] > most and not covered[j]:
                centre, most = j, holds[j]
        if most <= 1:
            break
        spheres += 1
        fill_distances(columns, columns[:, centre], euclidean, from_centre)
        for i in range(n):
            if from_centre[i] < radii[centre] and not covered[i]:
                covered[i], left = True, left - 1
                fill_distances(columns, columns[:, i], euclidean, distance)
                for j in range(n):
                    holds[j] -= distance[j] < radii[j]
    return spheres + left
