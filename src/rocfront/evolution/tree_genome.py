"""Genetic programming: DEAP generates expression trees, which are varied and scored as arrays.

An individual is a `bytes` object of packed nodes in prefix order, so a splice is a concatenation.
The operators draw the same random numbers as DEAP's ``cxOnePoint`` and ``mutUniform``, and give the
same trees, without a Python step per node.
"""

import random
import struct
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from deap import gp

from rocfront.arrays import Counts
from rocfront.compiled import kernel
from rocfront.evolution.members import CONSTANT, OPERATORS, TreeScorers
from rocfront.evolution.nsga2 import Population
from rocfront.evolution.roc_bins import RocBins

_RANDOM_LOCK = threading.Lock()
_DRAW_CONSTANT = partial(random.uniform, -1, 1)
# A node's code, and its value if it is a constant.
_NODE = struct.Struct("qd")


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
        codes = OPERATORS | {name: j for j, name in enumerate(self._primitives.arguments)}
        self._packed = {name: _NODE.pack(code, 0.0) for name, code in codes.items()}

    def initial(self, size: int, rng: np.random.Generator) -> Population:
        """Grow full trees, with heights drawn uniformly from 1 to the limit."""
        with _seeded(rng):
            trees = [self._full_tree(1, self._max_height) for _ in range(size)]
        return Population(np.array(trees, dtype=object), self._bins.evaluate(self.encode(trees)))

    def vary(self, offspring: Population, rng: np.random.Generator) -> Counts:
        """Apply crossover, then mutation. A child above the height limit reverts to its parent."""
        mated = np.flatnonzero(rng.random(len(offspring.individuals) // 2) < self._crossover)
        mutated = np.flatnonzero(rng.random(len(offspring.individuals)) < self._mutation)
        changed = np.unique(np.concatenate([2 * mated, 2 * mated + 1, mutated]))
        trees = offspring.individuals.tolist()
        with _seeded(rng):
            _cross(trees, mated.tolist())
            self._mutate(trees, mutated.tolist())
        children = np.array(trees, dtype=object)[changed]
        scorers = self.encode(children)
        allowed = np.flatnonzero(scorers.heights <= self._max_height)
        offspring.individuals[changed[allowed]] = children[allowed]
        offspring.objectives[changed[allowed]] = self._bins.evaluate(scorers, allowed)
        return changed[allowed]

    @staticmethod
    def encode(trees: Iterable[bytes]) -> TreeScorers:
        """Unpack individuals into arrays."""
        trees = list(trees)
        nodes = np.frombuffer(b"".join(trees), np.int64)
        starts = np.cumsum([0, *map(len, trees)]) // _NODE.size
        return TreeScorers(nodes[::2].copy(), nodes[1::2].view(np.float64).copy(), starts)

    def _full_tree(self, min_height: int, max_height: int) -> bytes:
        nodes = gp.genFull(self._primitives, min_height, max_height)
        return b"".join([self._packed.get(n.name) or _NODE.pack(CONSTANT, n.value) for n in nodes])

    def _mutate(self, trees: list[bytes], chosen: list[int]) -> None:
        """Replace a random subtree of each chosen tree by a new one."""
        roots, subtrees = [], []
        for i in chosen:
            roots.append(random.randrange(len(trees[i]) // _NODE.size))
            subtrees.append(self._full_tree(0, 2))
        spans = _subtree_spans([trees[i] for i in chosen], roots)
        for i, (start, end), subtree in zip(chosen, spans, subtrees, strict=True):
            trees[i] = trees[i][:start] + subtree + trees[i][end:]


def _cross(trees: list[bytes], pairs: list[int]) -> None:
    """Swap a random proper subtree between the trees ``2 * pair`` and ``2 * pair + 1``."""
    crossed: list[int] = []
    roots: list[int] = []
    for pair in pairs:
        a, b = len(trees[2 * pair]) // _NODE.size, len(trees[2 * pair + 1]) // _NODE.size
        if a > 1 and b > 1:
            # DEAP draws the subtrees' type first, even when there is only one.
            _random_below(1)
            crossed += 2 * pair, 2 * pair + 1
            roots += 1 + _random_below(a - 1), 1 + _random_below(b - 1)
    spans = _subtree_spans([trees[i] for i in crossed], roots)
    for i, (p, q), (r, s) in zip(crossed[::2], spans[::2], spans[1::2], strict=True):
        one, other = trees[i], trees[i + 1]
        trees[i], trees[i + 1] = one[:p] + other[r:s] + one[q:], other[:r] + one[p:q] + other[s:]


def _random_below(n: int) -> int:
    """Return ``random.randrange(n)``, from the same bits, without its checks."""
    bits = n.bit_length()
    while (drawn := random.getrandbits(bits)) >= n:
        pass
    return drawn


def _subtree_spans(trees: list[bytes], roots: list[int]) -> list[list[int]]:
    """Return the byte offsets at which each tree's subtree starts and ends."""
    scorers = TreeGenome.encode(trees)
    spans = _node_spans(scorers.codes, scorers.starts, np.array(roots, dtype=np.int64))
    return (spans * _NODE.size).tolist()


@kernel
def _node_spans(codes: Counts, starts: Counts, roots: Counts) -> Counts:
    spans = np.empty((len(roots), 2), np.int64)
    for m in range(len(roots)):
        end, missing_operands = roots[m], 1
        while missing_operands:
            missing_operands += 1 if codes[starts[m] + end] < CONSTANT else -1
            end += 1
        spans[m, 0], spans[m, 1] = roots[m], end
    return spans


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
