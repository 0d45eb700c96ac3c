"""Algorithm 2 by brute force on Boolean vectors: what `rocfront.ibc.algorithm` means."""

from typing import NamedTuple

import numpy as np

FUNCTIONS = {
    "a and b": lambda a, b: a & b,
    "not a and b": lambda a, b: ~a & b,
    "a and not b": lambda a, b: a & ~b,
    "not (a and b)": lambda a, b: ~(a & b),
    "a or b": lambda a, b: a | b,
    "not a or b": lambda a, b: ~a | b,
    "a or not b": lambda a, b: a | ~b,
    "not (a or b)": lambda a, b: ~(a | b),
    "a xor b": lambda a, b: a ^ b,
    "not (a xor b)": lambda a, b: a == b,
}


class Point(NamedTuple):
    fp: int
    tp: int
    steps: list
    response: np.ndarray


class Result(NamedTuple):
    vertices: list
    stored: list
    history: list


def plain_thresholds(column, limit):
    known = np.sort(column[~np.isnan(column)])
    if len(np.unique(known)) > limit:
        known = known[np.arange(limit) * (len(known) - 1) // (limit - 1)]
    return np.unique(known)


def plain_hull(fp, tp):
    """Wrap the points from (0, 0): steepest next, then farthest, then first. Return indices."""
    fp, tp = np.asarray(fp), np.asarray(tp)
    chain = [int(np.argmax((fp == 0) & (tp == 0)))]
    while True:
        dx, dy = fp - fp[chain[-1]], tp - tp[chain[-1]]
        ahead = np.flatnonzero((dx >= 0) & (dy >= 0) & (dx + dy > 0))
        if len(ahead) == 0:
            return chain
        length = (dx + dy)[ahead]
        steepness = dy[ahead] / length
        chain.append(int(ahead[np.argmax(length * (steepness == steepness.max()))]))


def plain_count(fired):
    return fired.sum(axis=1)


def reference_ibc(
    scores,
    y,
    *,
    thresholds=100,
    tolerance=0.001,
    max_passes=10,
    max_steps=None,
    hull=plain_hull,
    count=plain_count,
):
    negatives, positives = int((~y).sum()), int(y.sum())
    never = Point(0, 0, [], np.zeros(len(y), dtype=bool))
    always = Point(negatives, positives, [], np.ones(len(y), dtype=bool))
    member_thresholds = [plain_thresholds(column, thresholds) for column in scores.T]
    vertices, stored, history = [never, always], [never, always], [0.5]

    def first_tests():
        for threshold in member_thresholds[0][::-1].tolist():
            yield Point(-1, -1, [("a and b", 0, threshold)], scores[:, 0] >= threshold)

    def combine(parents, member):
        parents = [p for p in parents if max_steps is None or len(p.steps) < max_steps]
        parents.sort(key=lambda p: len(p.steps))
        a = np.array([p.response for p in parents])[:, None, :]
        b = np.ascontiguousarray(scores[:, member]) >= member_thresholds[member][:, None]
        for name, function in FUNCTIONS.items():
            fired = function(a, b).reshape(-1, len(y))
            tp = count(fired & y)
            fp = count(fired) - tp
            old = list(vertices)
            vertices.clear()
            all_fp, all_tp = np.append([p.fp for p in old], fp), np.append([p.tp for p in old], tp)
            for index in hull(all_fp, all_tp):
                if index < len(old):
                    vertices.append(old[index])
                    continue
                row = index - len(old)
                parent, threshold = divmod(row, len(b))
                steps = [
                    *parents[parent].steps,
                    (name, member, float(member_thresholds[member][threshold])),
                ]
                vertices.append(Point(int(fp[row]), int(tp[row]), steps, fired[row].copy()))
                stored.append(vertices[-1])

    for number in range(max_passes):
        for member in range(scores.shape[1]):
            first_pair = (number, member) == (0, 1)
            combine([never, *first_tests(), always] if first_pair else vertices, member)
        area = np.trapezoid([p.tp for p in vertices], [p.fp for p in vertices])
        history.append(float(area) / (negatives * positives))
        if history[-1] - history[-2] < tolerance or history[-1] == history[-2]:
            break
    return Result(vertices, stored, history[1:])
