"""The (mu + lambda) evolution strategy: its search space, variation and generational loop.

There is one step size, which follows the one-fifth success rule.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.errors import RocfrontError, check_count, check_number
from rocfront.synthesis.fitness import CandidateDataset, FailedEvaluation, GapEvaluation, draw_seed

# The probability that a child changes each of n_samples, n_features and balance, given a range.
_RESHAPE_PROBABILITY = 0.15

BatchEvaluator = Callable[
    [list[tuple[CandidateDataset, int]], bool], list[GapEvaluation | FailedEvaluation]
]

_SIGMA_FACTOR = 1.1
_REEVALUATION_REPEATS = 6


@dataclass(frozen=True)
class SearchSpace:
    """The constraints on a data set. Each pair is an inclusive range, (low, high)."""

    samples: tuple[int, int]
    features: tuple[int, int]
    classes: int
    balance: tuple[float, float] | None
    bounds: tuple[float, float]

    @classmethod
    def from_settings(
        cls, samples: Any, features: Any, classes: Any, balance: Any, bounds: Any, folds: int
    ) -> "SearchSpace":
        """Build a space from a user's arguments, with each class in every one of `folds`."""
        space = cls(
            _check_range("n_samples", samples, check_count, 1),
            _check_range("n_features", features, check_count, 1),
            check_count("n_classes", classes, 2),
            None if balance is None else _check_range("balance", balance, check_number, 0, 1),
            _check_range("bounds", bounds, check_number, -1e12, 1e12),
        )
        if space.bounds[0] == space.bounds[1]:
            raise RocfrontError(f"bounds is {bounds!r}. Give (low, high) with low below high.")
        for rows in range(space.samples[0], space.samples[1] + 1):
            fewest = min(space._class_sizes(rows, share).min() for share in space.balance or [0])
            if fewest < folds:
                raise RocfrontError(
                    f"With {rows} samples a class can have only {fewest}, too few for {folds} "
                    "folds. Raise n_samples, lower folds or n_classes, or even out the balance."
                )
        return space

    @property
    def width(self) -> float:
        """The length of a feature's interval, which is the unit of sigma."""
        return self.bounds[1] - self.bounds[0]

    def draw(self, rng: np.random.Generator) -> CandidateDataset:
        """Return uniformly distributed points with random labels."""
        rows = int(rng.integers(*self.samples, endpoint=True))
        columns = int(rng.integers(*self.features, endpoint=True))
        counts = self._class_sizes(rows, rng.uniform(*self.balance) if self.balance else 0)
        y = rng.permutation(np.repeat(np.arange(self.classes), counts))
        return CandidateDataset(rng.uniform(*self.bounds, size=(rows, columns)), y)

    def mutate(
        self,
        parent: CandidateDataset,
        sigma: float,
        share: float,
        mutation_weights: Floats,
        rng: np.random.Generator,
    ) -> CandidateDataset:
        """Add Gaussian noise to about `share` of the points, drawn by `mutation_weights`."""
        X = parent.X.copy()
        count = max(1, rng.binomial(len(X), share))
        rows = rng.choice(len(X), count, replace=False, p=mutation_weights / mutation_weights.sum())
        X[rows] = self._perturb(X[rows], sigma, rng)
        return self._resize(CandidateDataset(self._change_features(X, rng), parent.y), sigma, rng)

    def separate_duplicates(
        self, candidate: CandidateDataset, sigma: float, rng: np.random.Generator
    ) -> CandidateDataset:
        """Add Gaussian noise to every point that repeats an earlier one."""
        X = candidate.X.copy()
        is_repeat = np.ones(len(X), dtype=bool)
        is_repeat[np.unique(X, axis=0, return_index=True)[1]] = False
        X[is_repeat] = self._perturb(X[is_repeat], sigma, rng)
        return CandidateDataset(X, candidate.y)

    def _perturb(self, X: Floats, sigma: float, rng: np.random.Generator) -> Floats:
        """Add noise and reflect at the bounds, where clipping would accumulate points."""
        moved = X - self.bounds[0] + rng.normal(scale=sigma * self.width, size=X.shape)
        return self.bounds[1] - np.abs(moved % (2 * self.width) - self.width)

    def _change_features(self, X: Floats, rng: np.random.Generator) -> Floats:
        low, high = self.features
        if low == high or rng.random() >= _RESHAPE_PROBABILITY:
            return X
        if X.shape[1] == high or (X.shape[1] > low and rng.random() < 0.5):
            return np.delete(X, rng.integers(X.shape[1]), axis=1)
        return np.column_stack([X, rng.uniform(*self.bounds, size=len(X))])

    def _resize(
        self, candidate: CandidateDataset, sigma: float, rng: np.random.Generator
    ) -> CandidateDataset:
        """Mutate the size and the class balance, by dropping points and adding perturbed copies."""
        X, y = candidate
        before = np.bincount(y)
        rows, share = len(y), before[-1] / len(y)
        step = rng.choice([-1, 1], 2) * rng.integers(1, max(2, rows // 10), 2, endpoint=True)
        if rng.random() < _RESHAPE_PROBABILITY:
            share += step[0] / rows
        if rng.random() < _RESHAPE_PROBABILITY:
            rows = int(np.clip(rows + step[1], *self.samples))
        for label, extra in enumerate(self._class_sizes(rows, share) - before):
            members = np.flatnonzero(y == label)
            if extra > 0:
                X = np.vstack([X, self._perturb(X[rng.choice(members, extra)], sigma, rng)])
                y = np.append(y, np.full(extra, label))
            elif extra < 0:
                dropped = rng.choice(members, -extra, replace=False)
                X, y = np.delete(X, dropped, axis=0), np.delete(y, dropped)
        return CandidateDataset(X, y)

    def _class_sizes(self, rows: int, share: float) -> Counts:
        """Return the size of each class, where the last has the allowed share nearest `share`."""
        if self.balance is None:
            return _even_sizes(rows, self.classes)
        low, high = (round(limit * rows, 9) for limit in self.balance)
        if ceil(low) <= floor(high):
            low, high = ceil(low), floor(high)
        last = round(min(max(share * rows, low), high))
        return np.append(_even_sizes(rows - last, self.classes - 1), last)


def recombine(
    first: CandidateDataset, second: CandidateDataset, rng: np.random.Generator
) -> CandidateDataset:
    """Replace the points that are extreme along a random direction by those of `second`.

    The child has the labels and shape of `first`; only features that both have are copied.
    """
    shared = min(first.X.shape[1], second.X.shape[1])
    direction, section = rng.normal(size=shared), rng.uniform(0.2, 0.5)
    X = first.X.copy()
    for label in np.unique(first.y):
        ours, theirs = np.flatnonzero(first.y == label), second.X[second.y == label, :shared]
        count = ceil(section * min(len(ours), len(theirs)))
        replaced = ours[np.argsort(X[ours, :shared] @ direction)[:count]]
        X[replaced, :shared] = theirs[np.argsort(theirs @ direction)[:count]]
    return CandidateDataset(X, first.y)


def _even_sizes(rows: int, classes: int) -> Counts:
    return rows // classes + (np.arange(classes) < rows % classes)


def _check_range(
    name: str, value: Any, check: Callable[..., Any], *limits: float
) -> tuple[Any, Any]:
    """Return (low, high) from a pair, or from one number that is both."""
    ends = value if isinstance(value, tuple | list) else (value, value)
    if len(ends) == 2:
        low, high = (check(name, end, *limits) for end in ends)
        if low <= high:
            return low, high
    raise RocfrontError(f"{name} is {value!r}. Give a range as (low, high), the smaller first.")


class Individual(NamedTuple):
    """A candidate, its latest evaluation, and whether it was created in this generation."""

    candidate: CandidateDataset
    evaluation: GapEvaluation
    is_offspring: bool


class GenerationSummary(NamedTuple):
    """The best survivor, the next step size, the offspring's survival rate, and failures."""

    best: Individual
    sigma: float
    survival: float
    failures: int


@dataclass(frozen=True)
class EvolutionStrategy:
    """The settings of the search. `children` is per parent, and `sigma` is (minimum, initial)."""

    space: SearchSpace
    parents: int
    children: int
    mutation: float
    sigma: tuple[float, float]
    recombination: float
    duplicates: bool
    redraw_folds: bool

    def run(
        self, evaluate: BatchEvaluator, rng: np.random.Generator
    ) -> Iterator[GenerationSummary]:
        """Yield generation 0, whose `best` is an unselected draw, and then every later one."""
        seed, sigma = draw_seed(rng), self.sigma[1]
        drawn = [self.space.draw(rng) for _ in range(self.parents * (1 + self.children))]
        population, failures = _evaluate_population(evaluate, drawn, [], seed, validate=True)
        if not population:
            raise RocfrontError(
                f"All {len(drawn)} starting data sets failed: {failures[0].cause.rstrip('.')}. "
                "Check that the classifiers and the scorer suit n_samples, n_features, n_classes "
                "and bounds."
            )
        yield GenerationSummary(population[0], sigma, np.nan, len(failures))

        survivors = self._select(population)
        while True:
            offspring = [
                self._child(parent, survivors, sigma, rng)
                for parent in survivors
                for _ in range(self.children)
            ]
            old = [individual._replace(is_offspring=False) for individual in survivors]
            if self.redraw_folds:
                rescored = [individual.candidate for individual in old]
                population, failures = _evaluate_population(
                    evaluate, offspring, rescored, draw_seed(rng)
                )
            else:
                population, failures = _evaluate_population(evaluate, offspring, [], seed)
                population += old
            survivors = self._select(population or old)
            survival = sum(individual.is_offspring for individual in survivors) / len(offspring)
            sigma *= _SIGMA_FACTOR ** float(np.sign(survival - 1 / 5))
            sigma = float(np.clip(sigma, *self.sigma))
            yield GenerationSummary(survivors[0], sigma, survival, len(failures))

    def _select(self, population: list[Individual]) -> list[Individual]:
        """Keep the fittest. A child wins a tie, so the search drifts across plateaus."""
        ranked = sorted(population, key=lambda one: (-one.evaluation.fitness, not one.is_offspring))
        return ranked[: self.parents]

    def _child(
        self,
        parent: Individual,
        survivors: list[Individual],
        sigma: float,
        rng: np.random.Generator,
    ) -> CandidateDataset:
        candidate = parent.candidate
        mates = [individual.candidate for individual in survivors if individual is not parent]
        if mates and rng.random() < self.recombination:
            candidate = recombine(candidate, mates[rng.integers(len(mates))], rng)
            if not self.duplicates:
                candidate = self.space.separate_duplicates(candidate, sigma, rng)
        return self.space.mutate(
            candidate, sigma, self.mutation, parent.evaluation.mutation_weights, rng
        )


def select_by_reevaluation(
    best_individuals: list[Individual], evaluate: BatchEvaluator, rng: np.random.Generator
) -> Individual:
    """Return the individual with the best mean fitness over repeated cross-validation.

    Fitness on a single split is noisy, so the best individual of a generation is overrated.
    """
    finalists = list(
        {id(individual.candidate): individual for individual in best_individuals}.values()
    )
    if len(finalists) == 1:
        return finalists[0]
    seeds = [draw_seed(rng) for _ in range(_REEVALUATION_REPEATS)]
    evaluations = evaluate(
        [(individual.candidate, seed) for individual in finalists for seed in seeds], False
    )
    fitness = [
        evaluation.fitness if isinstance(evaluation, GapEvaluation) else -np.inf
        for evaluation in evaluations
    ]
    return finalists[np.reshape(fitness, (len(finalists), -1)).mean(axis=1).argmax()]


def _evaluate_population(
    evaluate: BatchEvaluator,
    offspring: list[CandidateDataset],
    parents: list[CandidateDataset],
    seed: int,
    validate: bool = False,
) -> tuple[list[Individual], list[FailedEvaluation]]:
    """Score candidates on the same folds, and separate those that fail."""
    candidates = offspring + parents
    evaluations = evaluate([(candidate, seed) for candidate in candidates], validate)
    population = [
        Individual(candidate, evaluation, index < len(offspring))
        for index, (candidate, evaluation) in enumerate(zip(candidates, evaluations, strict=True))
        if isinstance(evaluation, GapEvaluation)
    ]
    return population, [result for result in evaluations if isinstance(result, FailedEvaluation)]
