"""An external archive, selected on validation rows, as a guard against overfitting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts
from rocfront.errors import RocfrontError
from rocfront.evolution.nsga2 import Genome, Population
from rocfront.evolution.pareto import Objectives, select
from rocfront.seeds import assign_stratified_group_folds

# Groups are dealt into this many parts, of which a share is held out.
_MAX_PARTS = 20


def validation_mask(
    y: Booleans, share: float, rng: np.random.Generator, groups: Counts | None = None
) -> Booleans:
    """Draw a stratified validation split by whole groups, with each class on both sides of it."""
    if groups is not None and len(np.unique(groups)) < len(y):
        parts = min(_MAX_PARTS, *(len(np.unique(groups[rows])) for rows in (y, ~y)))
        if parts < 2:
            raise RocfrontError("Validation needs 2 groups of each class. Add groups.")
        held = min(max(round(share * parts), 1), parts - 1)
        return assign_stratified_group_folds(y, groups, parts, rng) < held
    mask = np.zeros(len(y), np.bool_)
    for name, rows in (("negative", np.flatnonzero(~y)), ("positive", np.flatnonzero(y))):
        if len(rows) < 2:
            raise RocfrontError(
                f"Validation needs 2 rows of each class, and the {name} class has {len(rows)}. "
                "Add rows, or set validation to 0."
            )
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        mask[rng.choice(rows, count, replace=False)] = True
    return mask


class ArchivingGenome:
    """Wraps a genome, and submits each new individual to an external archive.

    The archive has the size of the initial population, and never affects the search. NSGA-II
    selects it on the objectives that `validate` returns.
    """

    archive: Population

    def __init__(self, genome: Genome, validate: Callable[[NDArray[Any]], Objectives]) -> None:
        self._genome = genome
        self._validate = validate

    def initial(self, size: int, rng: np.random.Generator) -> Population:
        """Return random individuals, and initialise the archive with them."""
        population = self._genome.initial(size, rng)
        self._update(
            Population(population.individuals, self._validate(population.individuals)), size
        )
        return population

    def vary(self, offspring: Population, rng: np.random.Generator) -> Counts:
        """Vary the offspring, and update the archive with those that changed."""
        changed = self._genome.vary(offspring, rng)
        if len(changed):
            children = offspring.individuals[changed]
            candidates = Population(
                np.concatenate([self.archive.individuals, children]),
                np.concatenate([self.archive.objectives, self._validate(children)]),
            )
            self._update(candidates, len(self.archive.individuals))
        return changed

    def _update(self, candidates: Population, size: int) -> None:
        self.archive = candidates.take(select(candidates.objectives, size).chosen)
