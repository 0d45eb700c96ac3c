"""A generation of `evolve_pool` beside DEAP's, beside a floor, and beside other tree engines."""

import random
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
import reference_evolution as plain
from deap import base, gp, tools
from measuring import Row, australian, timed

from rocfront.evolution import pareto
from rocfront.evolution.algorithm import snapshots
from rocfront.evolution.members import LinearScorers, TreeScorers
from rocfront.evolution.roc_bins import RocBins

POPULATION, WARM_UP, STRIDE, HEIGHT = 500, 100, 10, 5


class Weights(list):
    """A list that can carry a fitness."""


class Run:
    """Our evolution on Australian, stopped after `WARM_UP` generations."""

    def __init__(self, kind):
        X, self.y = australian()
        stops = range(WARM_UP, 1000, STRIDE)
        self._pools = snapshots(X, self.y, stops, kind=kind, population=POPULATION, random_state=0)
        _, self.pool = next(self._pools)
        self.rows = self.pool.scaling.transform(X)

    def generation(self):
        """Go on, and return the seconds per generation."""
        return timed(next, self._pools)[0] / STRIDE


def beside_deap(run, population, vary, score, encode):
    """Take turns with DEAP from the same population. Return the seconds per generation of each.

    DEAP's individuals are copied shallowly, and only those that changed are scored again.
    """
    fitness = type("Fitness", (base.Fitness,), {"weights": (1.0,) * int((~run.y).sum())})

    def evaluate(individuals):
        for one, scores in zip(individuals, score(individuals), strict=True):
            one.fitness = fitness(plain.bins_from_roc_curve(scores, run.y).tolist())

    def generation(survivors):
        parents = tools.selTournamentDCD(survivors, POPULATION)
        children = vary([type(parent)(parent) for parent in parents], parents)
        for child, parent in zip(children, parents, strict=True):
            child.fitness = fitness(parent.fitness.values) if child == parent else None
        evaluate([child for child in children if child.fitness is None])
        return survivors + children, tools.selNSGA2(survivors + children, POPULATION)

    random.seed(0)
    evaluate(population)
    population = tools.selNSGA2(population, POPULATION)
    ours, theirs = [], []
    for _ in range(3):
        ours += [run.generation() for _ in range(3)]
        seconds, (candidates, population) = timed(generation, population)
        theirs.append(seconds)
        bins = RocBins(run.rows, run.y).evaluate(encode(candidates))
        np.testing.assert_array_equal(bins, [one.fitness.values for one in candidates])
        chosen = pareto.select(bins, POPULATION).chosen
        np.testing.assert_array_equal([id(candidates[i]) for i in chosen], [*map(id, population)])
    return float(np.median(ours)), float(np.median(theirs))


def linear():
    run = Run("linear")

    def vary(children, _):
        for a, b in zip(children[::2], children[1::2], strict=True):
            if random.random() < 0.9:
                tools.cxSimulatedBinaryBounded(a, b, 20, -1, 1)
        for child in children:
            tools.mutGaussian(child, 0, 0.1, 1 / len(child))
            child[:] = [min(max(weight, -1.0), 1.0) for weight in child]
        return children

    times = beside_deap(
        run,
        [Weights(weights) for weights in run.pool.to_dict()["weights"]],
        vary,
        lambda individuals: np.array(individuals) @ run.rows.T,
        lambda individuals: LinearScorers(np.array(individuals), np.zeros(len(individuals))),
    )
    note = "same bins and survivors"
    yield Row("Linear generation", "DEAP with roc_curve", *times, faster=200, note=note)


def floor():
    run = Run("linear")
    weights, columns = np.array(run.pool.to_dict()["weights"]), np.ascontiguousarray(run.rows.T)
    scores = np.empty((POPULATION, len(run.y)))

    def score_and_sort():
        for _ in range(STRIDE):
            np.matmul(weights, columns, out=scores)
            scores.sort()

    turns = [(run.generation(), timed(score_and_sort)[0] / STRIDE) for _ in range(20)]
    times = np.median(turns, axis=0)
    yield Row("Linear generation", "NumPy matmul and sort, in place", *times, at_most=2.5)


def tree():
    run = Run("tree")
    width, columns = run.rows.shape[1], np.ascontiguousarray(run.rows.T)
    primitives, subtree = plain.primitives(width), partial(gp.genFull, min_=0, max_=2)
    symbols = {"add": "+", "sub": "-", "mul": "*", "div": "/"}

    def vary(children, parents):
        for a, b in zip(children[::2], children[1::2], strict=True):
            if random.random() < 0.9:
                gp.cxOnePoint(a, b)
        for child in children:
            if random.random() < 1 / width:
                gp.mutUniform(child, subtree, primitives)
        pairs = zip(children, parents, strict=True)
        return [new if new.height <= HEIGHT else gp.PrimitiveTree(old) for new, old in pairs]

    def score(trees):
        for one in trees:
            with np.errstate(all="ignore"):
                scores = np.broadcast_to(gp.compile(one, primitives)(*columns), len(run.y))
            yield np.where(np.isfinite(scores), scores, 0.0)

    def encode(trees):
        words = [[symbols.get(node.name) or str(node.value) for node in one] for one in trees]
        return TreeScorers.from_dict({"trees": list(map(" ".join, words))}, width)

    trees = [plain.deap_tree(text, width) for text in run.pool.to_dict()["trees"]]
    ours, theirs = beside_deap(run, trees, vary, score, encode)
    rates = {"rocfront": POPULATION / ours, "DEAP": POPULATION / theirs}
    absent = ""
    for name, engine in (("gplearn", gplearn_rate), ("pyoperon", operon_rate)):
        if find_spec(name):
            rates[f"{name} {version(name)}"] = engine(run.rows, run.y.astype(float))
        else:
            absent += f"; {name} is not installed"
    shown = ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items())
    note = f"same bins and survivors; trees per second: {shown}{absent}"
    yield Row("Tree generation", "DEAP with NumPy primitives", ours, theirs, faster=60, note=note)


def gplearn_rate(X, y):
    """Return the trees bred and scored per second, with squared error as the one objective."""
    from gplearn.genetic import SymbolicRegressor

    model = SymbolicRegressor(
        population_size=POPULATION,
        generations=10,
        init_depth=(1, HEIGHT),
        init_method="full",
        metric="mse",
        random_state=0,
    )
    return POPULATION * 10 / timed(model.fit, X, y)[0]


def operon_rate(X, y):
    """Like `gplearn_rate`. Operon tunes no constants here."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        population_size=POPULATION,
        generations=WARM_UP,
        max_depth=HEIGHT + 1,
        max_length=2 ** (HEIGHT + 1) - 1,
        objectives=["mse"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=0,
    )
    seconds, _ = timed(model.fit, np.asfortranarray(X), y)
    return model.stats_["evaluation_count"] / seconds
