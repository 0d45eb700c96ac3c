"""Genetic programming: DEAP generates and varies expression trees, and kernels score them."""

import operator
import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

import numpy as np
from deap import gp

from rocfront.arrays import Counts
from rocfront.evolution.nsga2 import Population
from rocfront.evolution.roc_bins import RocBins
from rocfront.evolution.scorers.trees import CONSTANT, OPERATORS, TreeScorers

_RANDOM_LOCK = threading.Lock()
_DRAW_CONSTANT = partial(random.uniform, -1, 1)


class _Tree(gp.PrimitiveTree):
    """DEAP's tree, without the check on each splice: its operators only swap whole subtrees."""

    __init__ = list.__init__
    __setitem__ = list.__setitem__


class TreeGenome:
    """Subtree crossover and subtree mutation, under a limit on height."""

    def __init__(self, bins: RocBins, crossover: float, mutation: float, max_height: int) -> None:
        self._bins = bins
        self._crossover = crossover
        self._mutation = mutation
        self._max_height = max_height
        self._primitives = gp.PrimitiveSet("score", bins.n_features)
        for symbol in OPERATORS:
            # DEAP never runs a tree, so an operator needs no function.
            self._primitives.addPrimitive(None, 2, name=symbol)
        self._primitives.addEphemeralConstant("constant", _DRAW_CONSTANT)
        columns = {name: j for j, name in enumerate(self._primitives.arguments)}
        self._codes = {**OPERATORS, **columns, "constant": CONSTANT}

    def initial(self, size: int, rng: np.random.Generator) -> Population:
        """Grow full trees, with heights drawn uniformly from 1 to the limit."""
        trees = np.empty(size, dtype=object)
        with _seeded(rng):
            for i in range(size):
                trees[i] = _Tree(gp.genFull(self._primitives, 1, self._max_height))
        return Population(trees, self._bins.evaluate(self.encode(trees)))

    def vary(self, offspring: Population, rng: np.random.Generator) -> Counts:
        """Apply crossover, then mutation. A child above the height limit reverts to its parent."""
        mated = np.flatnonzero(rng.random(len(offspring.individuals) // 2) < self._crossover)
        mutated = np.flatnonzero(rng.random(len(offspring.individuals)) < self._mutation)
        changed = np.unique(np.concatenate([2 * mated, 2 * mated + 1, mutated]))
        children = offspring.individuals.copy()
        for i in changed.tolist():
            # Nodes never change, so trees can share them.
            children[i] = _Tree(children[i])
        subtree = partial(gp.genFull, min_=0, max_=2)
        with _seeded(rng):
            for pair in mated.tolist():
                gp.cxOnePoint(children[2 * pair], children[2 * pair + 1])
            for i in mutated.tolist():
                gp.mutUniform(children[i], subtree, self._primitives)
        scorers = self.encode(children[changed])
        allowed = np.flatnonzero(scorers.heights <= self._max_height)
        offspring.individuals[changed[allowed]] = children[changed[allowed]]
        offspring.objectives[changed[allowed]] = self._bins.evaluate(scorers, allowed)
        return changed[allowed]

    def encode(self, trees: Iterable[gp.PrimitiveTree]) -> TreeScorers:
        """Convert DEAP's trees to arrays in prefix order."""
        trees = list(trees)
        nodes = list(chain.from_iterable(trees))
        names = map(operator.attrgetter("name"), nodes)
        codes = np.fromiter(map(self._codes.__getitem__, names), np.int64, len(nodes))
        constants = np.zeros(len(nodes))
        positions = np.flatnonzero(codes == CONSTANT)
        constants[positions] = [nodes[place].value for place in positions.tolist()]
        return TreeScorers(codes, constants, np.cumsum([0, *map(len, trees)]))


@contextmanager
def _seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global `random`, from which DEAP draws, and restore it afterwards."""
    with _RANDOM_LOCK:
        state = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            random.setstate(state)
