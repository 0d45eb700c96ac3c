"""Plain versions of the compiled kernels, from DEAP, scikit-learn and the definitions."""

import operator
import random
from functools import cache, partial
from types import SimpleNamespace
from unittest import mock

import numpy as np
from deap import base, gp, tools
from sklearn.metrics import roc_curve

_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_DRAW_CONSTANT = partial(random.uniform, -1, 1)


def individuals(objectives):
    """Wrap each row as DEAP's selection wants it."""
    fitness = type("Fitness", (base.Fitness,), {"weights": (1.0,) * objectives.shape[1]})
    rows = enumerate(objectives.tolist())
    return [SimpleNamespace(row=i, fitness=fitness(tuple(values))) for i, values in rows]


def select(objectives, count):
    """Return the rows that DEAP chooses, and their crowding distances."""
    chosen = tools.selNSGA2(individuals(objectives), count)
    return [one.row for one in chosen], [one.fitness.crowding_dist for one in chosen]


def fronts(objectives, count):
    layers = tools.sortNondominated(individuals(objectives), count)
    return [[one.row for one in front] for front in layers]


def ranks(objectives):
    """Peel off the rows that no remaining row dominates, again and again."""
    a, b = objectives[:, None], objectives[None]
    dominates = (a >= b).all(axis=2) & (a > b).any(axis=2)
    rank = np.full(len(objectives), -1)
    while (rank < 0).any():
        rank[(rank < 0) & ~dominates[rank < 0].any(axis=0)] = rank.max() + 1
    return rank


def bins(scores, y):
    """Count the positives strictly above each negative, from the highest negative down."""
    return np.array([(scores[y] > negative).sum() for negative in np.sort(scores[~y])[::-1]])


def bins_from_roc_curve(scores, y):
    """Read the most true positives at up to k false positives off scikit-learn's curve."""
    fpr, tpr, _ = roc_curve(y, scores, drop_intermediate=False)
    fp, tp = np.rint(fpr * (~y).sum()), np.rint(tpr * y.sum()).astype(int)
    return tp[np.searchsorted(fp, np.arange((~y).sum()), side="right") - 1]


def linear_scores(weights, intercept, rows):
    total = np.full(len(rows), intercept)
    with np.errstate(all="ignore"):
        for weight, column in zip(weights, rows.T, strict=True):
            total = total + weight * column
    return np.where(np.isfinite(total), total, 0.0)


def divide(a, b):
    with np.errstate(all="ignore"):
        return np.where(np.equal(b, 0), 0.0, np.divide(a, b))


@cache
def primitives(n_features):
    """Return a DEAP primitive set whose trees run on NumPy columns."""
    found = gp.PrimitiveSet("score", n_features, prefix="x")
    for function in (operator.add, operator.sub, operator.mul):
        found.addPrimitive(function, 2)
    found.addPrimitive(divide, 2, name="div")
    found.addEphemeralConstant("uniform", _DRAW_CONSTANT)
    return found


def deap_tree(text, n_features):
    words = " ".join(_NAMES.get(word, word) for word in text.split())
    return gp.PrimitiveTree.from_string(words, primitives(n_features))


def tree_scores(text, rows):
    function = gp.compile(deap_tree(text, rows.shape[1]), primitives(rows.shape[1]))
    with np.errstate(all="ignore"):
        scores = np.broadcast_to(function(*rows.T), len(rows))
    return np.where(np.isfinite(scores), scores, 0.0)


def vary_trees(texts, n_features, crossover, mutation, max_height, rng):
    """Apply DEAP's subtree crossover and mutation, seeded as `TreeGenome.vary` seeds them."""
    parents, children = ([deap_tree(text, n_features) for text in texts] for _ in range(2))
    mated = np.flatnonzero(rng.random(len(texts) // 2) < crossover)
    mutated = np.flatnonzero(rng.random(len(texts)) < mutation)
    known = primitives(n_features)
    random.seed(int(rng.integers(2**63)))
    for pair in mated:
        gp.cxOnePoint(children[2 * pair], children[2 * pair + 1])
    for i in mutated:
        # A parsed constant has the type float, so the type that DEAP passes is ignored.
        gp.mutUniform(children[i], lambda pset, type_: gp.genFull(pset, 0, 2), known)
    pairs = zip(children, parents, strict=True)
    return [child if child.height <= max_height else parent for child, parent in pairs]


def cross(a, b, draws, low, high, eta):
    """Run DEAP's bounded SBX gene by gene, with the given three random numbers for each."""
    children = []
    for j, numbers in enumerate(draws.tolist()):
        with mock.patch("random.random", side_effect=numbers):
            children.append(tools.cxSimulatedBinaryBounded([a[j]], [b[j]], eta, low[j], high[j]))
    return np.array(children)[:, :, 0].T
