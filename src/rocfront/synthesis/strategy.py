"""The (mu + lambda) evolution strategy, with one step size under the one-fifth success rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocfront.errors import RocfrontError
from rocfront.synthesis.cross_validation import draw_seed
from rocfront.synthesis.fitness import FailedEvaluation, GapEvaluation
from rocfront.synthesis.variation import CandidateDataset, SearchSpace, recombine

BatchEvaluator = Callable[
    [list[tuple[CandidateDataset, int]], bool], list[GapEvaluation | FailedEvaluation]
]

_SIGMA_FACTOR = 1.1
_REEVALUATION_REPEATS = 6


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
